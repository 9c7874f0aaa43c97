#include "screenlens/colours.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "../src/require.h"

namespace screenlens {
namespace {

uint32_t get_count(const ColourHistogram& histogram, size_t i) {
  return histogram.counts ? histogram.counts[i] : 1;
}

// Calls visit(colour, count) for each run of equal colours, split so that counts fit in 16 bits.
template <class Visit>
void for_each_run(const ColourHistogram& histogram, const Visit& visit) {
  for (size_t i = 0; i < histogram.size;) {
    const Rgb colour = histogram.colours[i];
    uint64_t count = get_count(histogram, i);
    while (++i < histogram.size && histogram.colours[i].packed() == colour.packed()) {
      count += get_count(histogram, i);
    }
    for (; count > UINT16_MAX; count -= UINT16_MAX) visit(colour, uint16_t{UINT16_MAX});
    if (count) visit(colour, uint16_t(count));
  }
}

// Lookup tables for sRGB to CIELAB: the inverse gamma, and CIELAB's cube-root response.
struct LabTables {
  static constexpr size_t kSteps = 16384;
  double linear[256];
  float response[kSteps + 16];  // White slightly exceeds 1.

  LabTables() {
    for (int level = 0; level < 256; ++level) {
      const double encoded = level / 255.0;
      linear[level] =
          encoded > 0.04045 ? std::pow((encoded + 0.055) / 1.055, 2.4) : encoded / 12.92;
    }
    for (size_t step = 0; step < std::size(response); ++step) {
      const double intensity = double(step) / kSteps;
      response[step] =
          float(intensity > 0.008856 ? std::cbrt(intensity) : 7.787 * intensity + 16.0 / 116);
    }
  }

  double interpolate_response(double intensity) const {
    const int step = int(intensity * kSteps);
    return response[step] + (intensity * kSteps - step) * (response[step + 1] - response[step]);
  }
};

// Returns the six channels of `compute_colour_stats` for one colour.
std::array<double, 6> compute_channels(Rgb colour, const LabTables& lab) {
  const double r = lab.linear[colour.red], g = lab.linear[colour.green],
               b = lab.linear[colour.blue];
  const double x =
      lab.interpolate_response((0.412453 * r + 0.357580 * g + 0.180423 * b) * (1 / 0.95047));
  const double y = lab.interpolate_response(0.212671 * r + 0.715160 * g + 0.072169 * b);
  const double z =
      lab.interpolate_response((0.019334 * r + 0.119193 * g + 0.950227 * b) * (1 / 1.08883));
  return {116 * y - 16,
          500 * (x - y),
          200 * (y - z),
          double(colour.red - colour.green),
          0.5 * (colour.red + colour.green) - colour.blue,
          0.2126 * colour.red + 0.7152 * colour.green + 0.0722 * colour.blue};
}

int compute_squared_distance(Rgb a, Rgb b) {
  const int red = a.red - b.red, green = a.green - b.green, blue = a.blue - b.blue;
  return red * red + green * green + blue * blue;
}

// Clusters, indexed by centre in a 32 x 32 x 32 grid whose cells span 8 levels per channel.
class ColourClusters {
 public:
  std::vector<uint32_t> sizes;

  void create_cluster(const ColourCount& first) {
    get_cell(first.colour).push_back({first.colour, uint32_t(sizes.size())});
    sizes.push_back(1);
    pixel_counts_.push_back(first.count);
  }

  void assign_colour(const ColourCount& entry) {
    const Rgb colour = entry.colour;
    Centre* oldest = nullptr;
    for (int r = get_first_cell(colour.red); r <= get_last_cell(colour.red); ++r) {
      for (int g = get_first_cell(colour.green); g <= get_last_cell(colour.green); ++g) {
        for (int b = get_first_cell(colour.blue); b <= get_last_cell(colour.blue); ++b) {
          for (Centre& centre : cells_[size_t(r << 10 | g << 5 | b)]) {
            if (compute_squared_distance(centre.colour, colour) > kRadius * kRadius) continue;
            if (!oldest || centre.cluster < oldest->cluster) oldest = &centre;
          }
        }
      }
    }
    if (!oldest) return create_cluster(entry);

    const auto [old_centre, cluster] = *oldest;
    const uint64_t old_count = pixel_counts_[cluster], total = old_count + entry.count;
    const auto get_weighted_mean = [&](uint64_t old_level, uint64_t new_level) {
      return uint8_t((old_level * old_count + new_level * entry.count) / total);
    };
    const Rgb new_centre{get_weighted_mean(old_centre.red, colour.red),
                         get_weighted_mean(old_centre.green, colour.green),
                         get_weighted_mean(old_centre.blue, colour.blue)};
    *oldest = get_cell(old_centre).back();
    get_cell(old_centre).pop_back();
    get_cell(new_centre).push_back({new_centre, cluster});
    pixel_counts_[cluster] = total;
    ++sizes[cluster];
  }

 private:
  static constexpr int kRadius = 3;
  struct Centre {
    Rgb colour;
    uint32_t cluster;
  };

  static int get_first_cell(int level) { return std::max(level - kRadius, 0) >> 3; }
  static int get_last_cell(int level) { return std::min(level + kRadius, 255) >> 3; }
  std::vector<Centre>& get_cell(Rgb colour) {
    return cells_[size_t(colour.red >> 3 << 10 | colour.green >> 3 << 5 | colour.blue >> 3)];
  }

  std::vector<std::vector<Centre>> cells_{32 * 32 * 32};
  std::vector<uint64_t> pixel_counts_;
};

}  // namespace

// A table of all 2^24 colours would take 64 MB. Bucketing the runs by red needs one of 256 kB.
std::vector<ColourCount> count_colours(const ColourHistogram& histogram) {
  struct Run {
    uint16_t green_blue, count;
  };
  size_t bucket_ends[257] = {};
  for_each_run(histogram, [&](Rgb colour, uint16_t) { ++bucket_ends[colour.red + 1]; });
  std::partial_sum(bucket_ends, bucket_ends + 257, bucket_ends);
  const std::unique_ptr<Run[]> runs(new Run[bucket_ends[256]]);
  for_each_run(histogram, [&](Rgb colour, uint16_t count) {
    runs[bucket_ends[colour.red]++] = {uint16_t(colour.packed()), count};
  });

  std::vector<ColourCount> colour_counts;
  std::vector<uint32_t> totals(65536);
  std::vector<uint16_t> distinct_keys(65536 + 1);
  for (size_t red = 0, run = 0; red < 256; ++red) {
    size_t distinct_count = 0;
    for (; run < bucket_ends[red]; ++run) {
      const auto [green_blue, count] = runs[run];
      distinct_keys[distinct_count] = green_blue;
      distinct_count += !totals[green_blue];
      totals[green_blue] += std::min<uint32_t>(count, UINT32_MAX - totals[green_blue]);
    }
    for (size_t i = 0; i < distinct_count; ++i) {
      const uint16_t green_blue = distinct_keys[i];
      colour_counts.push_back(
          {{uint8_t(red), uint8_t(green_blue >> 8), uint8_t(green_blue)}, totals[green_blue]});
      totals[green_blue] = 0;
    }
  }
  return colour_counts;
}

std::array<ChannelStats, 6> compute_colour_stats(const ColourHistogram& histogram) {
  require(histogram.size > 0, "colours must not be empty");
  static const LabTables lab;
  // Accumulates offsets from the first colour, so that a uniform image's stddev is exactly 0.
  const auto origin = compute_channels(histogram.colours[0], lab);
  double pixel_count = 0, sums[6] = {}, squares[6] = {};
  for (size_t i = 0; i < histogram.size; ++i) {
    const auto channels = compute_channels(histogram.colours[i], lab);
    const double count = get_count(histogram, i);
    pixel_count += count;
    for (size_t c = 0; c < 6; ++c) {
      const double offset = channels[c] - origin[c];
      sums[c] += count * offset;
      squares[c] += count * offset * offset;
    }
  }
  require(pixel_count > 0, "counts must not all be zero");
  std::array<ChannelStats, 6> stats;
  for (size_t c = 0; c < 6; ++c) {
    const double mean = sums[c] / pixel_count;
    stats[c] = {origin[c] + mean, std::sqrt(std::max(squares[c] / pixel_count - mean * mean, 0.0))};
  }
  return stats;
}

std::vector<uint64_t> count_pixels_per_palette_colour(const ColourHistogram& histogram,
                                                      const Rgb* palette, size_t palette_size) {
  require_in_range(palette_size, 1, 256, "the number of colours in palette");
  std::vector<uint64_t> totals(palette_size);
  for (size_t i = 0; i < histogram.size; ++i) {
    int nearest_key = INT32_MAX;
    for (size_t entry = 0; entry < palette_size; ++entry) {
      nearest_key = std::min(
          nearest_key,
          compute_squared_distance(histogram.colours[i], palette[entry]) << 8 | int(entry));
    }
    totals[nearest_key & 255] += get_count(histogram, i);
  }
  return totals;
}

std::vector<uint32_t> cluster_colours(const ColourHistogram& histogram) {
  std::vector<uint64_t> sort_keys;
  for (size_t i = 0; i < histogram.size; ++i) {
    const Rgb colour = histogram.colours[i];
    require(get_count(histogram, i) > 0, "counts must be positive");
    sort_keys.push_back(uint64_t{get_count(histogram, i)} << 32 |
                        Rgb{colour.blue, colour.green, colour.red}.packed());
  }
  std::sort(sort_keys.rbegin(), sort_keys.rend());
  const auto unpack_key = [](uint64_t key) {
    return ColourCount{{uint8_t(key), uint8_t(key >> 8), uint8_t(key >> 16)}, uint32_t(key >> 32)};
  };
  ColourClusters clusters;
  if (!sort_keys.empty()) clusters.create_cluster(unpack_key(sort_keys.back()));
  for (const uint64_t key : sort_keys) clusters.assign_colour(unpack_key(key));
  return std::move(clusters.sizes);
}

}  // namespace screenlens
