#include "screenlens/edges.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "../src/require.h"

namespace screenlens {
namespace {

// Calls visit(x) for each non-zero byte of `row`. Most bytes are zero, so it tests eight at a time.
template <class Visit>
void for_each_nonzero(const uint8_t* row, size_t width, const Visit& visit) {
  for (size_t start = 0; start < width; start += 8) {
    uint64_t word = 1;
    if (start + 8 <= width) memcpy(&word, row + start, 8);
    if (!word) continue;
    for (size_t x = start; x < std::min(start + 8, width); ++x) {
      if (row[x]) visit(x);
    }
  }
}

// One row of Sobel gradients. `magnitude` is padded with a zero at each end.
struct GradientRow {
  std::vector<int16_t> gradient_x, gradient_y, magnitude, vertical_sum, vertical_difference;

  explicit GradientRow(size_t width)
      : gradient_x(width),
        gradient_y(width),
        magnitude(width + 2),
        vertical_sum(width + 2),
        vertical_difference(width + 2) {}

  // Computes row `y` with replicated borders. Row `grey.height` has zero magnitude.
  void compute_row(const Plane<uint8_t>& grey, size_t y) {
    if (y == grey.height) return std::fill(magnitude.begin(), magnitude.end(), int16_t{0});
    const size_t width = grey.width;
    const uint8_t *above = grey.row(y ? y - 1 : 0), *current = grey.row(y),
                  *below = grey.row(std::min(y + 1, grey.height - 1));
    int16_t *sum = vertical_sum.data(), *difference = vertical_difference.data();
    for (size_t x = 0; x < width; ++x) sum[x + 1] = int16_t(above[x] + 2 * current[x] + below[x]);
    for (size_t x = 0; x < width; ++x) difference[x + 1] = int16_t(below[x] - above[x]);
    sum[0] = sum[1], sum[width + 1] = sum[width];
    difference[0] = difference[1], difference[width + 1] = difference[width];
    int16_t *dx = gradient_x.data(), *dy = gradient_y.data(), *l1_norm = magnitude.data() + 1;
    for (size_t x = 0; x < width; ++x) dx[x] = int16_t(sum[x + 2] - sum[x]);
    for (size_t x = 0; x < width; ++x) {
      dy[x] = int16_t(difference[x] + 2 * difference[x + 1] + difference[x + 2]);
    }
    for (size_t x = 0; x < width; ++x) l1_norm[x] = int16_t(std::abs(dx[x]) + std::abs(dy[x]));
  }
};

// Canny's non-maximum suppression: flags the pixels above `low` that are local maxima along their
// gradient. Branchless, so that the compiler can vectorise it.
void flag_local_maxima(const GradientRow& above, const GradientRow& current,
                       const GradientRow& below, int16_t low, size_t width,
                       uint8_t* __restrict flags) {
  constexpr int kTan22 = 13573;  // tan(22.5 degrees) * 2^15.
  const int16_t *upper_row = above.magnitude.data() + 1,
                *current_row = current.magnitude.data() + 1,
                *lower_row = below.magnitude.data() + 1, *dx = current.gradient_x.data(),
                *dy = current.gradient_y.data();
  for (ptrdiff_t x = 0; x < ptrdiff_t(width); ++x) {
    const int16_t abs_dx = int16_t(std::abs(dx[x])), abs_dy = int16_t(std::abs(dy[x])),
                  magnitude = current_row[x];
    const int16_t horizontal_limit = int16_t(int16_t(2 * abs_dx) * kTan22 >> 16);
    const bool horizontal = abs_dy <= horizontal_limit,
               vertical = abs_dy > int16_t(horizontal_limit + 2 * abs_dx);
    const bool diagonal = !horizontal & !vertical, opposite_signs = int16_t(dx[x] ^ dy[x]) < 0;
    flags[x] =
        (magnitude > low) &
        ((horizontal & (magnitude > current_row[x - 1]) & (magnitude >= current_row[x + 1])) |
         (vertical & (magnitude > upper_row[x]) & (magnitude >= lower_row[x])) |
         (diagonal & opposite_signs & (magnitude > upper_row[x + 1]) &
          (magnitude > lower_row[x - 1])) |
         (diagonal & !opposite_signs & (magnitude > upper_row[x - 1]) &
          (magnitude > lower_row[x + 1])));
  }
}

// The half-open square [x - radius, x + radius) x [y - radius, y + radius), clipped to `plane`.
struct Window {
  size_t left, top, right, bottom;

  Window(size_t x, size_t y, size_t radius, const Plane<uint8_t>& plane)
      : left(x - std::min(x, radius)),
        top(y - std::min(y, radius)),
        right(std::min(x + radius, plane.width)),
        bottom(std::min(y + radius, plane.height)) {}
};

// Sets flags[i] where pixels[i] and neighbours[i] differ by more than 50 in any channel. `bytes`,
// (3 * count), is scratch space.
void flag_contour_pixels(const Rgb* pixels, const Rgb* neighbours, size_t count,
                         uint8_t* __restrict bytes, uint8_t* __restrict flags) {
  const uint8_t *a = &pixels->red, *b = &neighbours->red;
  for (size_t i = 0; i < 3 * count; ++i) {
    bytes[i] = uint8_t(std::max(a[i], b[i]) - std::min(a[i], b[i])) > 50;
  }
  for_each_nonzero(bytes, 3 * count, [&](size_t i) { flags[i / 3] = 1; });
}

}  // namespace

std::vector<size_t> detect_edge_levels(const Plane<uint8_t>& grey,
                                       const std::vector<CannyThresholds>& thresholds,
                                       uint8_t* edge_levels) {
  constexpr int kMaxMagnitude = 2040;
  require_in_range(thresholds.size(), 1, 255, "the number of thresholds");
  // For each magnitude, the number of pairs whose low (weak) and high (strong) threshold it
  // exceeds.
  std::vector<uint8_t> weak_levels(kMaxMagnitude + 1), strong_levels(kMaxMagnitude + 1);
  CannyThresholds previous{0, 0};
  for (const CannyThresholds& pair : thresholds) {
    require(previous.low <= pair.low && pair.low <= pair.high && previous.high <= pair.high &&
                pair.high <= kMaxMagnitude,
            "thresholds must be non-decreasing pairs with 0 <= low <= high <= 2040");
    for (int m = pair.low + 1; m <= kMaxMagnitude; ++m) ++weak_levels[size_t(m)];
    for (int m = pair.high + 1; m <= kMaxMagnitude; ++m) ++strong_levels[size_t(m)];
    previous = pair;
  }

  const size_t width = grey.width, stride = width + 2;
  std::vector<uint8_t> max_levels(stride * (grey.height + 2)), current_levels(max_levels.size()),
      flags(width);
  std::vector<std::vector<uint32_t>> worklists(thresholds.size() + 1);
  const auto raise_level = [&](size_t offset, uint8_t level) {
    if (level <= current_levels[offset]) return;
    current_levels[offset] = level;
    worklists[level].push_back(uint32_t(offset));
  };
  GradientRow above(width), current(width), below(width);
  current.compute_row(grey, 0);
  for (size_t y = 0; y < grey.height; ++y) {
    below.compute_row(grey, y + 1);
    flag_local_maxima(above, current, below, int16_t(thresholds[0].low), width, flags.data());
    for_each_nonzero(flags.data(), width, [&](size_t x) {
      const size_t offset = (y + 1) * stride + x + 1, magnitude = size_t(current.magnitude[x + 1]);
      max_levels[offset] = weak_levels[magnitude];
      raise_level(offset, strong_levels[magnitude]);
    });
    std::swap(above, current);
    std::swap(current, below);
  }

  // Hysteresis, from the highest thresholds down: an edge at one pair is an edge at all lower
  // pairs, so each pixel is traced once.
  std::vector<size_t> counts(thresholds.size());
  size_t count = 0;
  for (uint8_t level = uint8_t(thresholds.size()); level > 0; --level) {
    while (!worklists[level].empty()) {
      const size_t offset = worklists[level].back();
      worklists[level].pop_back();
      if (current_levels[offset] != level) continue;
      ++count;
      for (const size_t middle : {offset - stride, offset, offset + stride}) {
        for (size_t next = middle - 1; next <= middle + 1; ++next) {
          raise_level(next, std::min(level, max_levels[next]));
        }
      }
    }
    counts[level - 1u] = count;
  }
  for (size_t y = 0; y < grey.height; ++y) {
    memcpy(edge_levels + y * width, &current_levels[(y + 1) * stride + 1], width);
  }
  return counts;
}

Ratio count_symmetric_keypoints(const Plane<uint8_t>& edge_levels, uint8_t min_level) {
  const size_t width = edge_levels.width, height = edge_levels.height;
  std::vector<uint8_t> keypoints(edge_levels.size());
  std::transform(edge_levels.samples, edge_levels.samples + edge_levels.size(), keypoints.begin(),
                 [min_level](uint8_t level) { return level >= min_level; });
  Ratio ratio{0, 0};
  for (size_t y = 0; y < height; ++y) {
    for_each_nonzero(&keypoints[y * width], width, [&](size_t x) {
      const Window window(x, y, 3, edge_levels);
      for (size_t row = window.top; row < window.bottom; ++row) {
        memset(&keypoints[row * width + window.left], 0, window.right - window.left);
      }
      keypoints[y * width + x] = 1;
      ++ratio.denominator;
    });
  }
  // As in AIM, a keypoint exactly at the reflected position does not count.
  const auto has_match = [&](size_t x, size_t y) {
    const Window window(x, y, 4, edge_levels);
    for (size_t row = window.top; row < window.bottom; ++row) {
      for (size_t column = window.left; column < window.right; ++column) {
        if (keypoints[row * width + column] && (row != y || column != x)) return size_t{1};
      }
    }
    return size_t{0};
  };
  for (size_t y = 0; y < height; ++y) {
    for_each_nonzero(&keypoints[y * width], width / 2, [&](size_t x) {
      ratio.numerator += has_match(width - x, y) + has_match(x, height - y);
    });
  }
  return ratio;
}

Ratio count_congested_contours(const Plane<Rgb>& image) {
  constexpr size_t kCongestionRadius = 20;
  const size_t width = image.width, height = image.height;
  std::vector<uint8_t> contours(image.size()), bytes(3 * width);
  for (size_t y = 0; y < height; ++y) {
    const Rgb* row = image.row(y);
    uint8_t* flags = &contours[y * width];
    flag_contour_pixels(row, row + 1, width - 1, bytes.data(), flags);
    if (y + 1 < height) flag_contour_pixels(row, row + width, width, bytes.data(), flags);
  }

  Ratio ratio{0, 0};
  for (size_t y = 0; y < height; ++y) {
    const uint8_t* row = &contours[y * width];
    for_each_nonzero(row, width, [&](size_t x) {
      const auto is_blocked = [&](size_t border_distance, ptrdiff_t stride) {
        if (border_distance < kCongestionRadius) return true;
        for (ptrdiff_t steps = 1; steps <= ptrdiff_t(kCongestionRadius); ++steps) {
          if ((row + x)[steps * stride]) return true;
        }
        return false;
      };
      ++ratio.denominator;
      ratio.numerator += is_blocked(x, -1) && is_blocked(width - 1 - x, 1) &&
                         is_blocked(y, -ptrdiff_t(width)) &&
                         is_blocked(height - 1 - y, ptrdiff_t(width));
    });
  }
  return ratio;
}

}  // namespace screenlens
