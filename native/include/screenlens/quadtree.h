// Quadtree decomposition of an image by the entropy of its hue and saturation. CPU only.
#pragma once

#include <vector>

#include "screenlens/plane.h"

namespace screenlens {

// A leaf's rectangle, in pixels. If a side is odd, all four quadrants report the rounded-down half.
struct Leaf {
  int32_t left, top, width, height;
};

// Splits `image` recursively until each block is nearly uniform, and returns the leaves. The
// minimum depth is 2, but no split produces a side of 8 pixels or less.
std::vector<Leaf> compute_quadtree_leaves(const Plane<Rgb>& image);

}  // namespace screenlens
