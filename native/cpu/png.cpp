#include "screenlens/png.h"

#include <cstdlib>
#include <cstring>
#include <vector>

#include "simd/loops.h"

namespace screenlens::cpu {
namespace {

enum Filter { kNone, kSub, kUp, kAverage, kPaeth };

// A pixel's channels, one per byte.
using Pixel = uint32_t;

// Adds each pair of bytes modulo 256.
Pixel add_bytes(Pixel a, Pixel b) {
  return ((a & 0x7f7f7f7f) + (b & 0x7f7f7f7f)) ^ ((a ^ b) & 0x80808080);
}

Pixel predict_average(Pixel left, Pixel up, Pixel) {
  return (left & up) + ((left ^ up) >> 1 & 0x7f7f7f7f);
}

Pixel predict_paeth(Pixel left, Pixel up, Pixel upper_left) {
  // Fast path for uniform colour, which covers most of a user interface.
  if (up == upper_left) return left;
  if (left == upper_left) return up;
  Pixel predicted = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    const int a = left >> shift & 255, b = up >> shift & 255, c = upper_left >> shift & 255;
    const int distance_a = std::abs(b - c), distance_b = std::abs(a - c),
              distance_c = std::abs(a + b - 2 * c);
    const int other = distance_b <= distance_c ? b : c,
              distance_other = distance_b <= distance_c ? distance_b : distance_c;
    predicted |= Pixel(distance_a <= distance_other ? a : other) << shift;
  }
  return predicted;
}

// Reconstructs `row`, (size), from its residuals. `above` and `row` have one byte of padding, so
// that three-byte pixels are also copied as 32-bit words.
template <size_t kChannels, class Predict>
void add_predictions(const uint8_t* filtered, const uint8_t* above, size_t size, uint8_t* row,
                     Predict predict) {
  constexpr uint8_t kChannelMask[4] = {255, 255, 255, kChannels == 4 ? 255 : 0};
  Pixel channel_mask, left = 0, upper_left = 0;
  std::memcpy(&channel_mask, kChannelMask, 4);
  for (size_t i = 0; i < size; i += kChannels) {
    Pixel residual = 0, up;
    if (i + 4 <= size) {
      std::memcpy(&residual, filtered + i, 4);
    } else {
      std::memcpy(&residual, filtered + i, kChannels);
    }
    std::memcpy(&up, above + i, 4);
    up &= channel_mask;
    left = add_bytes(residual & channel_mask, predict(left, up, upper_left));
    upper_left = up;
    std::memcpy(row + i, &left, 4);
  }
}

template <size_t kChannels>
bool unfilter_rows(const FilteredRows& rows, uint8_t* rgb) {
  const size_t size = rows.width * kChannels;
  std::vector<uint8_t> previous(size + 1), current(size + 1);
  for (size_t y = 0; y < rows.height; ++y, rgb += 3 * rows.width, previous.swap(current)) {
    const uint8_t* filtered = rows.bytes + y * (size + 1) + 1;
    const uint8_t* above = previous.data();
    uint8_t* row = current.data();
    const auto apply_predictor = [&](auto predict) {
      add_predictions<kChannels>(filtered, above, size, row, predict);
    };
    switch (filtered[-1]) {
      case kNone:
        std::memcpy(row, filtered, size);
        break;
      case kSub:
        apply_predictor([](Pixel left, Pixel, Pixel) { return left; });
        break;
      case kUp:
        for (size_t i = 0; i < size; ++i) row[i] = uint8_t(filtered[i] + above[i]);
        break;
      case kAverage:
        apply_predictor([](auto... neighbours) { return predict_average(neighbours...); });
        break;
      case kPaeth:
        apply_predictor([](auto... neighbours) { return predict_paeth(neighbours...); });
    }
    if constexpr (kChannels == 3) {
      std::memcpy(rgb, row, size);
    } else if (!get_simd_kernels().drop_alpha(row, rows.width, rgb)) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool unfilter_png(const FilteredRows& rows, uint8_t* rgb) {
  return rows.channels == 3 ? unfilter_rows<3>(rows, rgb) : unfilter_rows<4>(rows, rgb);
}

}  // namespace screenlens::cpu
