#include "screenlens/raster.h"

#include <algorithm>

#include "screenlens/ranking.h"
#include "simd/loops.h"

namespace screenlens::cpu {
namespace {

// Returns the non-empty boxes as pixel rectangles, in descending order of area.
std::vector<PixelRect> sort_rects(const Layout& layout, int side) {
  std::vector<uint64_t> order;
  order.reserve(layout.count);
  for (uint32_t i = 0; i < layout.count; ++i) {
    if (compute_area(layout.boxes[i]) > 0) {
      order.push_back(make_ranking_key(compute_area(layout.boxes[i]), i));
    }
  }
  sort_by_high_32_bits(order);
  std::vector<PixelRect> rects(order.size());
  for (size_t rank = 0; rank < order.size(); ++rank) {
    const uint32_t i = uint32_t(order[rank]);
    rects[rank] = make_pixel_rect(layout.boxes[i], layout.colours[i], side);
  }
  return rects;
}

}  // namespace

// Single-threaded: rasterising a screen takes less time than starting a thread.
void rasterise(const Layout& layout, int side, uint32_t* pixels) {
  const std::vector<PixelRect> rects = sort_rects(layout, side);
  std::fill_n(pixels, side * side, 0);
  get_simd_kernels().fill_rects(rects.data(), rects.size(), side, pixels);
}

}  // namespace screenlens::cpu
