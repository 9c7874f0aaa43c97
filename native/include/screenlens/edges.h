// Edge detection and contour statistics. CPU only.
#pragma once

#include <vector>

#include "screenlens/plane.h"

namespace screenlens {

struct CannyThresholds {
  int32_t low, high;
};

// Runs Canny edge detection at several threshold pairs in one pass. The edges are identical to
// OpenCV's with a 3 x 3 Sobel operator and the L1 norm. Returns the edge pixel count of each pair.
//
//   grey         (height, width)
//   thresholds   1 to 255 pairs within [0, 2040]; `low` and `high` must both be non-decreasing
//   edge_levels  output, (height, width): the number of pairs at which each pixel is an edge
std::vector<size_t> detect_edge_levels(const Plane<uint8_t>& grey,
                                       const std::vector<CannyThresholds>& thresholds,
                                       uint8_t* edge_levels);

struct Ratio {
  size_t numerator, denominator;
};

// Measures pixel symmetry. Thins the pixels with a level of at least `min_level` to keypoints 3
// pixels apart. Each keypoint in the left half is reflected across each axis, and matches if a
// keypoint lies within 4 pixels of the reflection. Returns {match count, keypoint count}.
Ratio count_symmetric_keypoints(const Plane<uint8_t>& edge_levels, uint8_t min_level);

// Measures contour congestion. A contour pixel differs by more than 50, in any channel, from its
// right or lower neighbour. It is congested if another contour pixel, or the border, lies within 20
// pixels in all four directions. Returns {congested pixel count, contour pixel count}.
Ratio count_congested_contours(const Plane<Rgb>& image);

}  // namespace screenlens
