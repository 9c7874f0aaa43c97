// Image types of the CPU kernels.
#pragma once

#include <cstddef>
#include <cstdint>

namespace screenlens {

struct Rgb {
  uint8_t red, green, blue;

  uint32_t packed() const { return uint32_t(red) << 16 | uint32_t(green) << 8 | blue; }
};

// A non-owning, row-major image without padding, of 1 to kMaxPlaneSize samples.
template <class Sample>
struct Plane {
  const Sample* samples;  // (height, width)
  size_t width, height;

  size_t size() const { return width * height; }
  const Sample* row(size_t y) const { return samples + y * width; }
};

// Keeps pixel offsets within 32 bits, even for a single-row image with a one-pixel border.
inline constexpr size_t kMaxPlaneSize = size_t{1} << 28;

}  // namespace screenlens
