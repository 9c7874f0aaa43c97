// Colour statistics. `count_colours` reduces an image to a histogram of its distinct colours, which
// the other functions take as input. CPU only.
#pragma once

#include <array>
#include <vector>

#include "screenlens/plane.h"

namespace screenlens {

// A non-owning list of colours with their pixel counts.
struct ColourHistogram {
  const Rgb* colours;      // (size)
  const uint32_t* counts;  // (size), or null if every count is 1.
  size_t size;
};

struct ColourCount {
  Rgb colour;
  uint32_t count;
};

// Merges duplicate colours and sums their counts, saturating at UINT32_MAX. The result is ordered
// by red, then by first occurrence.
std::vector<ColourCount> count_colours(const ColourHistogram& histogram);

struct ChannelStats {
  double mean, stddev;
};

// Returns the mean and standard deviation, over all pixels, of these channels:
//   CIELAB L, a and b; red - green; yellow - blue; Rec. 709 luma
// `histogram` must hold at least one pixel.
std::array<ChannelStats, 6> compute_colour_stats(const ColourHistogram& histogram);

// Assigns each pixel to the nearest colour of `palette`, (palette_size) with 1 to 256 entries, and
// returns the pixel count of each entry. Ties go to the lower index.
std::vector<uint64_t> count_pixels_per_palette_colour(const ColourHistogram& histogram,
                                                      const Rgb* palette, size_t palette_size);

// Clusters the colours and returns the number of colours in each cluster. Counts must be positive.
//
// In descending order of count, each colour joins the oldest cluster whose centre is within
// distance 3, and moves that centre to the weighted mean, rounded down. As in Aalto Interface
// Metrics (AIM), the rarest colour seeds the first cluster and is also assigned like any other.
std::vector<uint32_t> cluster_colours(const ColourHistogram& histogram);

}  // namespace screenlens
