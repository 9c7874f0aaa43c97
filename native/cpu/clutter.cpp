#include "screenlens/clutter.h"

#include <algorithm>
#include <cmath>

#include "../src/require.h"
#include "simd/loops.h"

namespace screenlens {
namespace {

// Columns per strip, chosen so that the rows under the window stay in cache.
constexpr size_t kStripWidth = 192;

// Returns, for each position in a line of `length`, the reciprocal of the sum of the taps that fall
// inside the line.
std::vector<double> compute_border_scales(const std::vector<double>& window, size_t length) {
  const size_t radius = window.size() / 2;
  std::vector<double> scales(length);
  for (size_t position = 0; position < length; ++position) {
    double sum = 0;
    for (size_t tap = 0; tap < window.size(); ++tap) {
      if (position + tap >= radius && position + tap - radius < length) sum += window[tap];
    }
    scales[position] = 1 / sum;
  }
  return scales;
}

// Filters each feature and each pairwise product horizontally into a ring buffer of rows, then
// vertically. Uses doubles, because a variance is the small difference of two large sums.
template <size_t kFeatureCount>
void compute_determinants(const std::vector<Feature>& features, const std::vector<double>& window,
                          float* out) {
  constexpr size_t kMomentCount =
      kFeatureCount + kFeatureCount * (kFeatureCount + 1) / 2;  // Means and products.
  const size_t width = features[0].plane.width, height = features[0].plane.height;
  const size_t strip_width = std::min(kStripWidth, width);
  const size_t tap_count = window.size(), radius = tap_count / 2,
               padded_width = strip_width + 2 * radius;
  // Not a power of two, which would map all rows to the same cache sets.
  const size_t pitch = kMomentCount * strip_width + 8;
  const auto x_scales = compute_border_scales(window, width),
             y_scales = compute_border_scales(window, height);
  const auto sum_weighted_rows = cpu::get_simd_kernels().sum_weighted_rows;
  std::vector<double> values(kFeatureCount * padded_width), product(padded_width),
      ring_buffer(tap_count * pitch), sums(pitch);
  std::vector<const double*> rows(tap_count);
  double noise[kFeatureCount];
  for (size_t a = 0; a < kFeatureCount; ++a) noise[a] = features[a].noise;

  const auto filter_row = [&](size_t left, size_t y) {
    const size_t first = left - std::min(left, radius);
    const size_t end = std::min(left + strip_width + radius, width);
    double* destination = &ring_buffer[y % tap_count * pitch];
    const auto filter_line = [&](const double* line) {
      for (size_t tap = 0; tap < tap_count; ++tap) rows[tap] = line + tap;
      sum_weighted_rows(rows.data(), window.data(), tap_count, strip_width, destination);
      destination += strip_width;
    };
    for (size_t a = 0; a < kFeatureCount; ++a) {
      const float* row = features[a].plane.row(y);
      std::copy(row + first, row + end, &values[a * padded_width + first + radius - left]);
      filter_line(&values[a * padded_width]);
    }
    for (size_t a = 0; a < kFeatureCount; ++a) {
      for (size_t b = a; b < kFeatureCount; ++b) {
        const double *values_a = &values[a * padded_width], *values_b = &values[b * padded_width];
        for (size_t x = 0; x < padded_width; ++x) product[x] = values_a[x] * values_b[x];
        filter_line(product.data());
      }
    }
  };

  for (size_t left = 0; left < width; left += strip_width) {
    std::fill(values.begin(), values.end(), 0.0);
    for (size_t y = 0, next_row = 0; y < height; ++y) {
      const size_t first = y - std::min(y, radius), end = std::min(y + radius + 1, height);
      for (; next_row < end; ++next_row) filter_row(left, next_row);
      for (size_t row = first; row < end; ++row) {
        rows[row - first] = &ring_buffer[row % tap_count * pitch];
      }
      sum_weighted_rows(rows.data(), &window[first + radius - y], end - first,
                        kMomentCount * strip_width, sums.data());
      const size_t columns = std::min(strip_width, width - left);
      for (size_t x = 0; x < columns; ++x) {
        const double scale = x_scales[left + x] * y_scales[y];
        const auto get_mean = [&](size_t moment) { return sums[moment * strip_width + x] * scale; };
        double covariance[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
        for (size_t a = 0, moment = kFeatureCount; a < kFeatureCount; ++a) {
          for (size_t b = a; b < kFeatureCount; ++b) {
            covariance[a][b] = get_mean(moment++) - get_mean(a) * get_mean(b);
          }
          covariance[a][a] += noise[a];
        }
        out[y * width + left + x] =
            float(std::abs(covariance[0][0] * (covariance[1][1] * covariance[2][2] -
                                               covariance[1][2] * covariance[1][2]) -
                           covariance[0][1] * (covariance[0][1] * covariance[2][2] -
                                               covariance[1][2] * covariance[0][2]) +
                           covariance[0][2] * (covariance[0][1] * covariance[1][2] -
                                               covariance[1][1] * covariance[0][2])));
      }
    }
  }
}

}  // namespace

void compute_covariance_determinants(const std::vector<Feature>& features,
                                     const std::vector<double>& window, float* determinants) {
  require_in_range(features.size(), 1, 3, "the number of features");
  require(window.size() % 2 == 1 && window.size() < 1024,
          "window must have an odd length below 1024");
  for (const double tap : window) require(tap > 0, "every tap of window must be positive");
  for (const Feature& feature : features) {
    const Plane<float>&plane = feature.plane, &first = features[0].plane;
    require(plane.width == first.width && plane.height == first.height,
            "features must all have the same shape");
  }
  constexpr decltype(&compute_determinants<1>) kByFeatureCount[] = {
      compute_determinants<1>, compute_determinants<2>, compute_determinants<3>};
  kByFeatureCount[features.size() - 1](features, window, determinants);
}

double compute_histogram_entropy(const Plane<float>& values, size_t bins, float noise) {
  require_in_range(bins, 1, 1 << 20, "bins");
  require(noise >= 1e-15f, "noise must be at least 1e-15");
  const size_t size = values.size();
  require_bounded_floats(values.samples, size, "values");
  float min_value, max_value;
  cpu::get_simd_kernels().find_min_max(values.samples, size, &min_value, &max_value);
  if (max_value - min_value <= noise) return 0;
  // Four counters per bin: adjacent values often share a bin, and one counter would serialise their
  // increments.
  std::vector<uint32_t> counts(4 * bins);
  const float scale = float(bins) / (max_value - min_value);
  for (size_t i = 0; i < size; ++i) {
    ++counts[4 * std::min(size_t(int32_t((values.samples[i] - min_value) * scale)), bins - 1) +
             i % 4];
  }
  double entropy = 0;
  for (size_t bin = 0; bin < counts.size(); bin += 4) {
    const double count = counts[bin] + counts[bin + 1] + counts[bin + 2] + counts[bin + 3];
    if (count) entropy -= count / double(size) * std::log(count / double(size));
  }
  return entropy;
}

}  // namespace screenlens
