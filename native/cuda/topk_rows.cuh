// The layout of an index's vectors in device memory.
#pragma once

#include <cstdint>

#include "runtime.cuh"

namespace screenlens::cuda {

constexpr unsigned kRowsPerWord = 32;
// Four lanes read a row, one float4 each per step. Rows are zero-padded to a multiple of a step.
constexpr unsigned kLanesPerRow = 4, kDimensionsPerStep = 4 * kLanesPerRow;

// A non-owning view of `count` rows. A removed row is filled with NaNs, so no search returns it.
struct DeviceRows {
  const float4* data;
  unsigned count, dimensions;

  __host__ __device__ unsigned step_count() const {
    return ceil_div(dimensions, kDimensionsPerStep);
  }
  __host__ __device__ unsigned word_count() const { return ceil_div(count, kRowsPerWord); }

  __device__ const float4* row(unsigned row_id) const {
    return data + size_t{row_id} * step_count() * kLanesPerRow;
  }

  // Returns word `word` of `bitset`, which has one bit per row. A null bitset selects every row.
  __device__ uint32_t get_row_mask(const uint32_t* bitset, unsigned word) const {
    const unsigned remaining_rows = count - word * kRowsPerWord;
    return (bitset ? bitset[word] : ~0u) &
           (remaining_rows < kRowsPerWord ? (1u << remaining_rows) - 1 : ~0u);
  }
};

// Returns the sum of `value` over the four lanes that read one row.
__device__ inline float sum_across_row_lanes(float value) {
  value += __shfl_xor_sync(kFullWarpMask, value, 2);
  return value + __shfl_xor_sync(kFullWarpMask, value, 1);
}

}  // namespace screenlens::cuda
