#include "screenlens/quadtree.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace screenlens {
namespace {

constexpr int kHueBins = 30, kSaturationBins = 32;
constexpr int kMinDepth = 2, kMinSide = 8;
constexpr double kUniformityThreshold = 55;

using Histograms = std::array<uint32_t, kHueBins + kSaturationBins>;

// Adds `length` pixels of `colour` to the hue and saturation histograms.
void add_run(Rgb colour, uint32_t length, Histograms& counts) {
  const int r = colour.red, g = colour.green, b = colour.blue;
  const int max_channel = std::max(r, std::max(g, b)),
            chroma = max_channel - std::min(r, std::min(g, b));
  // Hue in units of 60 degrees, times `chroma`. Branchless, because these branches predict poorly.
  const int red = g - b + 6 * chroma * (g < b), green = 2 * chroma + b - r,
            blue = 4 * chroma + r - g;
  const int sixths = red + (g == max_channel) * (green - red);
  const int hue = 5 * (sixths + (b == max_channel) * (blue - sixths)) / (chroma + !chroma);
  const int saturation =
      std::min(kSaturationBins * chroma / (max_channel + !max_channel), kSaturationBins - 1);
  counts[size_t(hue)] += length;
  counts[size_t(kHueBins + saturation)] += length;
}

Histograms compute_histograms(const Plane<Rgb>& image, const Leaf& block) {
  Histograms counts{};
  Rgb colour{};
  uint32_t length = 0;
  for (int32_t y = block.top; y < block.top + block.height; ++y) {
    const Rgb* row = image.row(size_t(y)) + block.left;
    for (int32_t x = 0; x < block.width; ++x, ++length) {
      if (row[x].packed() == colour.packed()) continue;
      add_run(colour, length, counts);
      colour = row[x], length = 0;
    }
  }
  add_run(colour, length, counts);
  return counts;
}

// Returns AIM's uniformity measure: the sum of p log p over densities in per cent. A single colour
// gives 64.
double compute_uniformity(const Histograms& counts, double pixel_count) {
  double sum = 0;
  for (size_t bin = 0; bin < counts.size(); ++bin) {
    if (!counts[bin]) continue;
    const double bin_width = bin < kHueBins ? 360.0 / kHueBins : 100.0 / kSaturationBins;
    const double density = 100 * (counts[bin] / pixel_count) / bin_width;
    sum += density * std::log(density);
  }
  return std::abs(sum) / 2;
}

// Appends the leaves of `block` and returns its histograms. Recurses to the smallest blocks, then
// merges those that did not need splitting, so each pixel is read once. `block_leaf` is the
// rectangle to report if `block` is a leaf.
Histograms split_block(const Plane<Rgb>& image, const Leaf& block, const Leaf& block_leaf,
                       int depth, std::vector<Leaf>& leaves) {
  const int32_t width = block.width / 2, height = block.height / 2;
  if (width <= kMinSide || height <= kMinSide) {
    leaves.push_back(block_leaf);
    return compute_histograms(image, block);
  }
  const size_t leaf_count = leaves.size();
  Histograms counts{};
  for (const int right : {0, 1}) {
    for (const int lower : {0, 1}) {
      const Leaf leaf{block.left + right * width, block.top + lower * height, width, height};
      const Leaf quadrant{leaf.left, leaf.top, right ? block.width - width : width,
                          lower ? block.height - height : height};
      const Histograms quadrant_counts = split_block(image, quadrant, leaf, depth + 1, leaves);
      for (size_t bin = 0; bin < counts.size(); ++bin) counts[bin] += quadrant_counts[bin];
    }
  }
  const double pixel_count = double(block.width) * block.height;
  if (depth >= kMinDepth && compute_uniformity(counts, pixel_count) >= kUniformityThreshold) {
    leaves.resize(leaf_count);
    leaves.push_back(block_leaf);
  }
  return counts;
}

}  // namespace

std::vector<Leaf> compute_quadtree_leaves(const Plane<Rgb>& image) {
  const Leaf root{0, 0, int32_t(image.width), int32_t(image.height)};
  std::vector<Leaf> leaves;
  split_block(image, root, root, 0, leaves);
  return leaves;
}

}  // namespace screenlens
