// Rasterises a screen's boxes into a segmented layout and a box-attention map, in one pass.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "screenlens/box.h"
#include "screenlens/device.h"

namespace screenlens {

inline constexpr int kMaxRasterSide = 1024;
inline constexpr size_t kMaxRasterBoxes = 32768;

struct Rgba {
  uint8_t red, green, blue, alpha;
};

// One screen's boxes.
struct Layout {
  const Box* boxes;     // (count), as fractions of the screen size.
  const Rgba* colours;  // (count); alpha is the box's opacity.
  size_t count;
};

// Rasterises `layout` into `pixels`, (side, side), in host memory. RGB is the layout on a black
// background. Alpha is the attention map: 255 inside an opaque box, 0 outside every box.
//
// A box covers every pixel that it intersects. Boxes are painted in descending order of area, so
// that nested boxes stay visible; equal areas are painted in input order.
void rasterise(const Layout& layout, int side, Rgba* pixels, Device device);

// A batch of `count` layouts in device memory, each padded to `capacity` boxes.
struct LayoutBatch {
  size_t count, capacity;
  const int32_t* counts;  // (count): the number of valid boxes in each layout.
  const Box* boxes;       // (count, capacity)
  // (count, capacity) if `kinds` is null. Otherwise (colour_count), indexed by kind; a box whose
  // kind is out of range is not painted.
  const Rgba* colours;
  size_t colour_count;
  const int32_t* kinds = nullptr;  // (count, capacity), or null.
  // The screen size, in the units of `boxes`.
  float width = 1, height = 1;
};

// Enqueues rasterisation into `pixels`, (layouts.count, side, side), one packed Rgba per element.
void rasterise(const LayoutBatch& layouts, size_t side, uint32_t* pixels, Stream stream);

// A box in integer pixel coordinates. `right` and `bottom` are exclusive.
struct PixelRect {
  int32_t left, top, right, bottom;
  uint32_t colour;  // The bytes of an opaque Rgba.
  uint32_t weight;  // Opacity, from 0 to 256.
};

// Clamps `box` to [0, 1], scales it by `side` and rounds it outwards.
SCREENLENS_HOST_DEVICE static inline PixelRect make_pixel_rect(const Box& box, Rgba colour,
                                                               int side) {
  const auto scale_edge = [side](float edge) {
    return (edge > 1 ? 1 : edge > 0 ? edge : 0) * side;
  };
  const auto floor_pixel = [&](float edge) { return int32_t(scale_edge(edge)); };
  const auto ceil_pixel = [&](float edge) {
    return floor_pixel(edge) + (float(floor_pixel(edge)) < scale_edge(edge));
  };
  PixelRect rect{floor_pixel(box.left),
                 floor_pixel(box.top),
                 ceil_pixel(box.right),
                 ceil_pixel(box.bottom),
                 0,
                 0};
  rect.weight = colour.alpha + (colour.alpha >> 7);
  colour.alpha = 255;
  memcpy(&rect.colour, &colour, sizeof colour);
  return rect;
}

// Alpha-blends `rect` over `background`, two bytes per multiplication. Each byte becomes
//   round(background + (colour - background) * weight / 256)
// Static, so that a copy compiled for one instruction set is never linked into another's code.
SCREENLENS_HOST_DEVICE static inline uint32_t blend(uint32_t background, const PixelRect& rect) {
  constexpr uint32_t kEvenBytes = 0x00ff00ff, kRoundingBias = 0x00800080;
  const uint32_t background_weight = 256 - rect.weight;
  const uint32_t even = (background & kEvenBytes) * background_weight +
                        ((rect.colour & kEvenBytes) * rect.weight + kRoundingBias);
  const uint32_t odd = (background >> 8 & kEvenBytes) * background_weight +
                       ((rect.colour >> 8 & kEvenBytes) * rect.weight + kRoundingBias);
  return (even >> 8 & kEvenBytes) | (odd & ~kEvenBytes);
}

namespace cpu {
void rasterise(const Layout& layout, int side, uint32_t* pixels);
}

namespace cuda {
void rasterise(const Layout& layout, int side, uint32_t* pixels);
void rasterise(const LayoutBatch& layouts, int side, uint32_t* pixels, Stream stream);
}  // namespace cuda

}  // namespace screenlens
