// The SIMD kernels, included once per instruction set. The including file first defines, in an
// unnamed namespace, a struct `Simd` with:
//   kLanes, kQueryBatch  floats per vector; queries scanned together
//   Floats, Ints, Codes  vectors of floats, of int32 and of unpacked 4-bit codes
//   load, store, splat, add, sub, mul, min, max, zero, to_floats  lane-wise operations
//   less(a, b)           a bit mask of the lanes where a < b
//   unpack(source)       loads the codes of 8 dimensions for kLanes rows
//   dot(sums, codes, weights)  adds each row's dot product with 8 int8 weights to its lane
//
// Nothing here may call an inline function or template with external linkage: the linker could keep
// this file's copy for the whole program, and run AVX-512 on a CPU without it.
#pragma once

#include <math.h>
#include <string.h>

#include "loops.h"

// GCC unrolls a short loop before it tries to vectorise it, and then cannot.
#if defined(__GNUC__) && !defined(__clang__)
#define SCREENLENS_NO_UNROLL _Pragma("GCC unroll 1")
#else
#define SCREENLENS_NO_UNROLL
#endif

namespace screenlens::cpu {
namespace {

using Floats = Simd::Floats;
constexpr size_t kLanes = Simd::kLanes;

size_t count_trailing_zeros(uint32_t mask) {
#ifdef _MSC_VER
  unsigned long bit;
  _BitScanForward(&bit, mask);
  return bit;
#else
  return size_t(__builtin_ctz(mask));
#endif
}

size_t find_indices_above(const float* values, size_t count, float threshold, uint32_t* indices) {
  size_t match_count = 0, i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    uint32_t above = Simd::less(Simd::splat(threshold), Simd::load(values + i));
    for (; above; above &= above - 1) {
      indices[match_count++] = uint32_t(i + count_trailing_zeros(above));
    }
  }
  for (; i < count; ++i) {
    if (values[i] > threshold) indices[match_count++] = uint32_t(i);
  }
  return match_count;
}

bool overlaps_any(const Box& box, float area, const BoxColumns& others, size_t count,
                  float max_iou) {
  const auto compute_overlap = [](float start, float end, const float* starts, const float* ends) {
    const Floats length = Simd::sub(Simd::min(Simd::splat(end), Simd::load(ends)),
                                    Simd::max(Simd::splat(start), Simd::load(starts)));
    return Simd::max(length, Simd::splat(0));
  };
  const Box local_box = box;
  for (size_t i = 0; i < count; i += kLanes) {
    const Floats intersection = Simd::mul(
        compute_overlap(local_box.left, local_box.right, others.left + i, others.right + i),
        compute_overlap(local_box.top, local_box.bottom, others.top + i, others.bottom + i));
    const Floats union_area =
        Simd::sub(Simd::add(Simd::splat(area), Simd::load(others.area + i)), intersection);
    if (Simd::less(Simd::mul(Simd::splat(max_iou), union_area), intersection)) return true;
  }
  return false;
}

// Sets each pixel of `rect` to shade(pixel). The rectangle is split at multiples of kWidth into an
// aligned middle, filled row by row, and up to two vertical strips, filled through a mask. No row
// then needs a scalar prologue or epilogue.
template <int kWidth, class Shade>
void fill_rect(const PixelRect rect, int side, uint32_t* pixels, Shade shade) {
  const auto fill_strip = [&](int left, int right) {
    if (left >= right) return;
    const int first =
        left / kWidth * kWidth < side - kWidth ? left / kWidth * kWidth : side - kWidth;
    uint32_t mask[kWidth];
    SCREENLENS_NO_UNROLL
    for (int i = 0; i < kWidth; ++i) mask[i] = 0u - ((first + i >= left) & (first + i < right));
    for (int y = rect.top; y < rect.bottom; ++y) {
      uint32_t* strip = pixels + y * side + first;
      SCREENLENS_NO_UNROLL
      for (int i = 0; i < kWidth; ++i) strip[i] ^= (strip[i] ^ shade(strip[i])) & mask[i];
    }
  };
  const int aligned_left = (rect.left + kWidth - 1) / kWidth * kWidth,
            aligned_right = rect.right / kWidth * kWidth;
  if (aligned_left > aligned_right) return fill_strip(rect.left, rect.right);
  for (int y = rect.top; y < rect.bottom && aligned_left < aligned_right; ++y) {
    for (uint32_t* run = pixels + y * side + aligned_left; run < pixels + y * side + aligned_right;
         run += kWidth) {
      SCREENLENS_NO_UNROLL
      for (int i = 0; i < kWidth; ++i) run[i] = shade(run[i]);
    }
  }
  fill_strip(rect.left, aligned_left);
  fill_strip(aligned_right, rect.right);
}

void fill_rects(const PixelRect* rects, size_t count, int side, uint32_t* pixels) {
  constexpr int kWidth = int(kMaxLanes);
  for (size_t i = 0; i < count; ++i) {
    const PixelRect rect = rects[i];
    const auto blend_pixel = [rect](uint32_t background) { return blend(background, rect); };
    if (side < kWidth) {
      fill_rect<1>(rect, side, pixels, blend_pixel);
    } else if (rect.weight < 256) {
      fill_rect<kWidth>(rect, side, pixels, blend_pixel);
    } else {
      fill_rect<kWidth>(rect, side, pixels, [rect](uint32_t) { return rect.colour; });
    }
  }
}

bool drop_alpha(const uint8_t* __restrict rgba, size_t count, uint8_t* __restrict rgb) {
  uint8_t alpha = 255;
  for (size_t x = 0; x < count; ++x) {
    for (size_t channel = 0; channel < 3; ++channel) rgb[3 * x + channel] = rgba[4 * x + channel];
    alpha &= rgba[4 * x + 3];
  }
  return alpha == 255;
}

// Returns whether fewer than 40% of the blocks have a selected row.
bool is_selection_sparse(const QuantizedRows& rows) {
  size_t selected_blocks = 0;
  for (size_t block = 0; block < rows.block_count; ++block) {
    selected_blocks += rows.row_masks[block] != 0;
  }
  return 5 * selected_blocks < 2 * rows.block_count;
}

// Scans the blocks for kQueryCount queries at once, so that each code is unpacked once for all of
// them. Returns the end of the candidates written.
template <size_t kQueryCount>
Candidate* scan_query_batch(const QuantizedRows rows, const QuantizedQuery* queries,
                            size_t first_query, Candidate* candidates) {
  queries += first_query;
  const size_t block_bytes = sizeof(BlockHeader) + 8 * rows.padded_dimensions;
  // A single-query SIMD scan is memory-bound, and sequential reads beat skipping short gaps.
  const bool skip_unselected = kQueryCount > 1 || kLanes == 1 || is_selection_sparse(rows);
  for (size_t row = 0; row < rows.block_count * kRowsPerBlock; row += kLanes) {
    const size_t lane = row % kRowsPerBlock;
    const uint32_t row_mask = rows.row_masks[row / kRowsPerBlock] >> lane & ((1u << kLanes) - 1);
    if (skip_unselected && !row_mask) continue;
    const uint8_t* block = rows.blocks + row / kRowsPerBlock * block_bytes;
    const uint8_t* codes = block + sizeof(BlockHeader) + 4 * lane;

    Simd::Ints dots[kQueryCount];
    for (size_t q = 0; q < kQueryCount; ++q) dots[q] = Simd::zero();
    for (size_t d = 0; d < rows.padded_dimensions; d += 8) {
      const Simd::Codes unpacked = Simd::unpack(codes + 8 * d);
      for (size_t q = 0; q < kQueryCount; ++q) {
        dots[q] = Simd::dot(dots[q], unpacked, queries[q].weights + d);
      }
    }
    float totals[kQueryCount][kLanes];
    for (size_t q = 0; q < kQueryCount; ++q) Simd::store(totals[q], Simd::to_floats(dots[q]));

    const BlockHeader& header = *reinterpret_cast<const BlockHeader*>(block);
    for (size_t q = 0; q < kQueryCount; ++q) {
      const QuantizedQuery& query = queries[q];
      const Floats centred = Simd::sub(Simd::load(totals[q]), Simd::splat(query.weight_offset));
      const Floats steps =
          Simd::mul(Simd::load(header.step + lane), Simd::splat(query.twice_scale));
      const Floats norms =
          Simd::add(Simd::load(header.squared_norm + lane), Simd::splat(query.squared_norm));
      const Floats estimate = Simd::sub(norms, Simd::mul(centred, steps));
      const Floats limit = Simd::add(Simd::load(header.error + lane), Simd::splat(query.radius));
      uint32_t candidate_mask = row_mask & Simd::less(estimate, Simd::mul(limit, limit));
      if (!candidate_mask) continue;
      Simd::store(totals[q], estimate);
      for (; candidate_mask; candidate_mask &= candidate_mask - 1) {
        const size_t bit = count_trailing_zeros(candidate_mask);
        *candidates++ = {uint32_t(first_query + q), uint32_t(row + bit), totals[q][bit]};
      }
    }
  }
  return candidates;
}

size_t scan_codes(const QuantizedRows& rows, const QuantizedQuery* queries, size_t query_count,
                  Candidate* candidates) {
  Candidate* end = candidates;
  size_t q = 0;
  for (; q + Simd::kQueryBatch <= query_count; q += Simd::kQueryBatch) {
    end = scan_query_batch<Simd::kQueryBatch>(rows, queries, q, end);
  }
  for (; q < query_count; ++q) end = scan_query_batch<1>(rows, queries, q, end);
  return size_t(end - candidates);
}

// Sums term(d) for d < count in kMaxLanes accumulators, which every instruction set can vectorise.
template <class Term>
float sum_terms(size_t count, Term term) {
  float sums[kMaxLanes] = {};
  size_t d = 0;
  for (; d + kMaxLanes <= count; d += kMaxLanes) {
    for (size_t lane = 0; lane < kMaxLanes; ++lane) sums[lane] += term(d + lane);
  }
  float tail = 0;
  for (; d < count; ++d) tail += term(d);
  for (size_t lane = 0; lane < 8; ++lane) sums[lane] += sums[lane + 8];
  for (size_t lane = 0; lane < 4; ++lane) sums[lane] += sums[lane + 4];
  return (sums[0] + sums[2]) + (sums[1] + sums[3]) + tail;
}

float compute_squared_distance(const float* a, const float* b, size_t dimensions) {
  return sum_terms(dimensions, [=](size_t d) { return (a[d] - b[d]) * (a[d] - b[d]); });
}

void encode_row(const float* rotated, size_t padded_dimensions, uint8_t* block, size_t lane) {
  // The optimal step of a 16-level uniform quantizer for a normal distribution (Max, 1960), in
  // standard deviations.
  constexpr float kStep = 0.3352f;
  const float squares =
      sum_terms(padded_dimensions, [=](size_t d) { return rotated[d] * rotated[d]; });
  const float step = kStep * sqrtf(squares / float(padded_dimensions)) + 1e-18f;

  float levels[kMaxPaddedDimensions], dequantized[kMaxPaddedDimensions];
  uint8_t codes[kMaxPaddedDimensions];
  for (size_t d = 0; d < padded_dimensions; d += kLanes) {
    const Floats level =
        Simd::add(Simd::mul(Simd::load(rotated + d), Simd::splat(1 / step)), Simd::splat(8));
    Simd::store(levels + d, Simd::min(Simd::max(level, Simd::splat(0)), Simd::splat(15)));
  }
  for (size_t d = 0; d < padded_dimensions; ++d) {
    codes[d] = uint8_t(int(levels[d]));
    dequantized[d] = (float(int(levels[d])) - 7.5f) * step;
  }
  for (size_t d = 0; d < padded_dimensions; d += 8) {
    uint32_t code_words[2];
    memcpy(code_words, codes + d, sizeof code_words);
    const uint32_t packed = code_words[0] | code_words[1] << 4;
    memcpy(block + sizeof(BlockHeader) + 8 * d + 4 * lane, &packed, sizeof packed);
  }

  BlockHeader& header = *reinterpret_cast<BlockHeader*>(block);
  header.step[lane] = step;
  header.squared_norm[lane] =
      sum_terms(padded_dimensions, [&](size_t d) { return dequantized[d] * dequantized[d]; });
  header.error[lane] = sqrtf(compute_squared_distance(rotated, dequantized, padded_dimensions)) +
                       kRoundingTolerance * sqrtf(squares + header.squared_norm[lane]);
}

template <size_t kRows>
void accumulate_rows(const double* const* rows, const double* weights, size_t count,
                     double* __restrict sums) {
  for (size_t i = 0; i < count; ++i) {
    double sum = sums[i];
    for (size_t row = 0; row < kRows; ++row) sum += weights[row] * rows[row][i];
    sums[i] = sum;
  }
}

void sum_weighted_rows(const double* const* rows, const double* weights, size_t row_count,
                       size_t count, double* sums) {
  memset(sums, 0, count * sizeof *sums);
  size_t row = 0;
  for (; row + 7 <= row_count; row += 7) accumulate_rows<7>(rows + row, weights + row, count, sums);
  for (; row + 3 <= row_count; row += 3) accumulate_rows<3>(rows + row, weights + row, count, sums);
  for (; row < row_count; ++row) accumulate_rows<1>(rows + row, weights + row, count, sums);
}

void find_min_max(const float* values, size_t count, float* min_value, float* max_value) {
  Floats low = Simd::splat(values[0]), high = low;
  size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    low = Simd::min(low, Simd::load(values + i));
    high = Simd::max(high, Simd::load(values + i));
  }
  float remaining[3 * kLanes];
  Simd::store(remaining, low);
  Simd::store(remaining + kLanes, high);
  memcpy(remaining + 2 * kLanes, values + i, (count - i) * sizeof(float));
  *min_value = *max_value = values[0];
  for (size_t j = 0; j < 2 * kLanes + count - i; ++j) {
    if (remaining[j] < *min_value) *min_value = remaining[j];
    if (remaining[j] > *max_value) *max_value = remaining[j];
  }
}

constexpr SimdKernels make_kernels(const char* name) {
  return {
      name,       find_indices_above,       overlaps_any,      fill_rects,  drop_alpha, scan_codes,
      encode_row, compute_squared_distance, sum_weighted_rows, find_min_max};
}

}  // namespace
}  // namespace screenlens::cpu
