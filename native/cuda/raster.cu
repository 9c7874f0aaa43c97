// Rasterisation in two kernels: sort each layout's boxes by area, then paint 32 x 32 tiles. A block
// skips the boxes outside its tile, and writes each pixel once. blockIdx.y is the layout index.
#include "ranking.cuh"
#include "screenlens/ranking.h"
#include "screenlens/raster.h"

namespace screenlens::cuda {
namespace {

constexpr unsigned kThreads = 256, kWarps = kThreads / kWarpSize;
constexpr int kTileSize = kWarpSize, kRowsPerThread = kTileSize / kWarps;
static_assert(kMaxRasterBoxes < kMaxRankedKeys);

__device__ unsigned get_box_count(const LayoutBatch& layouts) {
  return min(unsigned(max(layouts.counts[blockIdx.y], 0)), unsigned(layouts.capacity));
}

__global__ void __launch_bounds__(kRankingThreads, 2)
    sort_rects(LayoutBatch layouts, int side, PixelRect* rects) {
  const size_t start = blockIdx.y * layouts.capacity;
  const auto get_box = [&](unsigned i) {
    const Box& unscaled = layouts.boxes[start + i];
    return Box{unscaled.left / layouts.width, unscaled.top / layouts.height,
               unscaled.right / layouts.width, unscaled.bottom / layouts.height};
  };
  rank_keys(
      get_box_count(layouts),
      [&](unsigned i) { return make_ranking_key(compute_area(get_box(i)), i); },
      [&](uint64_t key, unsigned rank) {
        const unsigned i = uint32_t(key);
        const size_t colour_index = layouts.kinds ? size_t(layouts.kinds[start + i]) : start + i;
        const bool visible = compute_area(get_box(i)) > 0 && colour_index < layouts.colour_count;
        rects[start + rank] = visible
                                  ? make_pixel_rect(get_box(i), layouts.colours[colour_index], side)
                                  : PixelRect{};
      });
}

__global__ void __launch_bounds__(kThreads)
    paint_tiles(LayoutBatch layouts, const PixelRect* rects, int side, uint32_t* pixels) {
  __shared__ PixelRect staged[kThreads];
  __shared__ unsigned overlap_masks[kWarps];
  rects += blockIdx.y * layouts.capacity;
  pixels += size_t{blockIdx.y} * side * side;
  const unsigned count = get_box_count(layouts), tiles_per_side = ceil_div(side, kTileSize);
  const int left = blockIdx.x % tiles_per_side * kTileSize,
            top = blockIdx.x / tiles_per_side * kTileSize;
  const int x = left + threadIdx.x % kWarpSize, y = top + threadIdx.x / kWarpSize * kRowsPerThread;

  uint32_t column[kRowsPerThread] = {};
  for (unsigned first = 0; first < count; first += kThreads) {
    const PixelRect loaded = first + threadIdx.x < count ? rects[first + threadIdx.x] : PixelRect{};
    const bool overlaps = loaded.left < left + kTileSize && loaded.right > left &&
                          loaded.top < top + kTileSize && loaded.bottom > top;
    const unsigned votes = __ballot_sync(kFullWarpMask, overlaps);
    staged[threadIdx.x] = loaded;
    if (x == left) overlap_masks[threadIdx.x / kWarpSize] = votes;
    __syncthreads();
    for (unsigned word = 0; word < kWarps; ++word) {
      for (unsigned bits = overlap_masks[word]; bits; bits &= bits - 1) {
        const PixelRect rect = staged[word * kWarpSize + __ffs(bits) - 1];
        if (x < rect.left || x >= rect.right) continue;
#pragma unroll
        for (int row = 0; row < kRowsPerThread; ++row) {
          if (y + row >= rect.top && y + row < rect.bottom) {
            column[row] = blend(column[row], rect);
          }
        }
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int row = 0; row < kRowsPerThread; ++row) {
    if (x < side && y + row < side) pixels[(y + row) * side + x] = column[row];
  }
}

}  // namespace

void rasterise(const LayoutBatch& layouts, int side, uint32_t* pixels, Stream stream) {
  const ScratchBuffer<PixelRect> rects(layouts.count * layouts.capacity, stream);
  const unsigned tiles_per_side = ceil_div(side, kTileSize);
  launch_kernel(sort_rects, get_ranking_grid(layouts.capacity, layouts.count), kRankingThreads,
                stream, layouts, side, rects.data());
  launch_kernel(paint_tiles, {tiles_per_side * tiles_per_side, unsigned(layouts.count)}, kThreads,
                stream, layouts, rects.data(), side, pixels);
}

void rasterise(const Layout& layout, int side, uint32_t* pixels) {
  const Stream stream = get_thread_stream();
  const int32_t count = int32_t(layout.count);
  const ScratchBuffer<int32_t> counts(&count, 1, stream);
  const ScratchBuffer<Box> boxes(layout.boxes, layout.count, stream);
  const ScratchBuffer<Rgba> colours(layout.colours, layout.count, stream);
  const ScratchBuffer<uint32_t> device_pixels(size_t(side) * side, stream);
  rasterise({1, layout.count, counts.data(), boxes.data(), colours.data(), layout.count}, side,
            device_pixels.data(), stream);
  device_pixels.download(pixels, size_t(side) * side);
}

}  // namespace screenlens::cuda
