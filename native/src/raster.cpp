#include "screenlens/raster.h"

#include "require.h"

namespace screenlens {
namespace {

void validate_sizes(size_t side, size_t box_count) {
  require_in_range(side, 1, kMaxRasterSide, "side");
  require_in_range(box_count, 0, kMaxRasterBoxes, "the number of boxes");
}

}  // namespace

void rasterise(const Layout& layout, int side, Rgba* pixels, Device device) {
  validate_sizes(size_t(side), layout.count);
  require_bounded_floats(layout.boxes, 4 * layout.count, "boxes");
  require_device(device);
  uint32_t* packed_pixels = reinterpret_cast<uint32_t*>(pixels);
  if constexpr (kBuiltWithCuda) {
    if (device == Device::cuda) return cuda::rasterise(layout, side, packed_pixels);
  }
  cpu::rasterise(layout, side, packed_pixels);
}

void rasterise(const LayoutBatch& layouts, size_t side, uint32_t* pixels, Stream stream) {
  validate_sizes(side, layouts.capacity);
  require_in_range(layouts.count, 1, kMaxGpuBatch, "the number of layouts");
  require(layouts.width > 0 && layouts.height > 0, "the width and height in size must be positive");
  require_device(Device::cuda);
  if constexpr (kBuiltWithCuda) cuda::rasterise(layouts, int(side), pixels, stream);
}

}  // namespace screenlens
