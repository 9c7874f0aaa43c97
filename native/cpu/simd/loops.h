// The CPU kernels' inner loops. They are written once, in loop_bodies.h, and compiled for each
// instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

#include "screenlens/box.h"
#include "screenlens/raster.h"

namespace screenlens::cpu {

// The widest SIMD vector, in floats. Buffers that the kernels read are padded to a multiple of it.
inline constexpr size_t kMaxLanes = 16;

// Boxes as a structure of arrays. The padding is zeros, which overlap no box.
struct BoxColumns {
  float *left, *top, *right, *bottom, *area;
};

inline constexpr size_t kMaxPaddedDimensions = 1024;

// Each quantization error is increased by this times the vector's norm. Rounding changes a squared
// distance estimate by less than 1e-5 of the squared norms, and so changes an estimate by less than
// the square root of that.
inline constexpr float kRoundingTolerance = 0.004f;

// The header of a block of 4-bit codes for 16 rows. It is followed by 64 bytes per 8 dimensions: 4
// bytes per row, with the first 4 dimensions in the low nibbles and the next 4 in the high nibbles.
inline constexpr size_t kRowsPerBlock = 16;
struct alignas(64) BlockHeader {
  float step[kRowsPerBlock];          // A code represents (code - 7.5) * step.
  float squared_norm[kRowsPerBlock];  // Of the dequantized vector.
  float error[kRowsPerBlock];         // Upper bound on the quantization error's norm.
};

struct QuantizedRows {
  const uint8_t* blocks;      // `block_count` consecutive blocks.
  const uint16_t* row_masks;  // (block_count): one bit per row, set if it is to be scanned.
  size_t block_count, padded_dimensions;
};

// A query quantized to 8 bits: dimension d is weights[d] * scale.
struct QuantizedQuery {
  const int8_t* weights;  // (padded_dimensions)
  float twice_scale;
  float weight_offset;  // 7.5 times the sum of the weights.
  float squared_norm;
  float radius;  // Rows that are provably farther than this are pruned.
};

// A (query, row) pair that the scan could not prune, with its estimated squared distance.
struct Candidate {
  uint32_t query, row;
  float squared_estimate;
};

// The function table of one instruction set.
struct SimdKernels {
  const char* name;
  // Writes the indices of the values above `threshold` and returns their count.
  size_t (*find_indices_above)(const float* values, size_t count, float threshold,
                               uint32_t* indices);
  // Returns whether the IoU of `box` with any of the first `count` of `others` exceeds `max_iou`.
  bool (*overlaps_any)(const Box& box, float area, const BoxColumns& others, size_t count,
                       float max_iou);
  // Blends `rects`, (count), in order into `pixels`, (side, side).
  void (*fill_rects)(const PixelRect* rects, size_t count, int side, uint32_t* pixels);
  // Converts `rgba`, (count, 4), to `rgb`, (count, 3). Returns whether every pixel is opaque.
  bool (*drop_alpha)(const uint8_t* rgba, size_t count, uint8_t* rgb);
  // Writes the (query, row) pairs that the codes cannot prune and returns their count.
  size_t (*scan_codes)(const QuantizedRows& rows, const QuantizedQuery* queries, size_t query_count,
                       Candidate* candidates);
  // Quantizes `rotated`, (padded_dimensions), into row `lane` of `block`.
  void (*encode_row)(const float* rotated, size_t padded_dimensions, uint8_t* block, size_t lane);
  // Sums in a fixed order, so that all instruction sets give bit-identical results.
  float (*compute_squared_distance)(const float* a, const float* b, size_t dimensions);
  // Computes sums[i], for i < count, as the sum over r < row_count of weights[r] * rows[r][i].
  void (*sum_weighted_rows)(const double* const* rows, const double* weights, size_t row_count,
                            size_t count, double* sums);
  // Finds the minimum and maximum of `values`, (count). `count` must be positive.
  void (*find_min_max)(const float* values, size_t count, float* min_value, float* max_value);
};

// Returns the function table of the active instruction set.
const SimdKernels& get_simd_kernels();

}  // namespace screenlens::cpu
