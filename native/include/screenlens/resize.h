// Bilinear resize on the GPU. The output is byte-identical to OpenCV's, which the CPU path uses.
#pragma once

#include <cstddef>
#include <cstdint>

#include "screenlens/device.h"

namespace screenlens {

inline constexpr size_t kMaxResizedPixels = size_t{1} << 29;

// A non-owning RGB image of 1 to kMaxResizedPixels pixels.
struct RgbImage {
  uint8_t* bytes;  // (height, width, 3), without padding.
  size_t width, height;
};

// Enqueues the resize on `stream`. Both images must be in device-accessible memory.
void resize(const RgbImage& source, const RgbImage& destination, Stream stream);

namespace cuda {
void resize(const RgbImage& source, const RgbImage& destination, Stream stream);
}

}  // namespace screenlens
