// Prunes rows for a batch of queries on the tensor cores. fp16 gives only a lower bound on each
// distance, so the remaining candidates then get exact distances.
#pragma once

#include "screenlens/topk.h"
#include "tensor_cores.cuh"
#include "topk_rows.cuh"

namespace screenlens::cuda {
namespace {

constexpr unsigned kPrefilterThreads = 128, kPrefilterWarps = kPrefilterThreads / kWarpSize;
constexpr unsigned kTileQueries = 16, kTileRows = 8;
constexpr unsigned kQueryTiles = 4, kRowTiles = kRowsPerWord / kTileRows;
constexpr unsigned kGroupQueries = kQueryTiles * kTileQueries;

// Rounding to fp16 changes twice a dot product by at most 2^-10 of the sum of the squared norms.
// Another 2^-10 of that sum, and the absolute tolerance, cover accumulation error and fp16
// underflow.
constexpr float kNormScale = 1 - 0x1p-9f, kAbsoluteTolerance = 0x1p-26f;
constexpr float kMaxFp16SquaredNorm = 4e9f;

__device__ float compute_squared_norm(const float4& a) {
  return fmaf(a.x, a.x, fmaf(a.y, a.y, fmaf(a.z, a.z, a.w * a.w)));
}

// Returns a lower bound on a vector's norm term in a squared distance, or -infinity if the vector
// may overflow fp16.
__device__ float get_norm_lower_bound(float squared_norm) {
  return squared_norm > kMaxFp16SquaredNorm ? -INFINITY : kNormScale * squared_norm;
}

// One warp per tile of 16 queries converts them to fp16 fragments. The outputs are:
//   packed      (tile count, step count, 32)
//   thresholds  (query_count), from each query's k-th neighbour in a sample of the rows
__global__ void __launch_bounds__(kWarpSize)
    pack_queries(DeviceRows rows, const float* queries, unsigned query_count,
                 const Neighbour* sample_neighbours, unsigned k, uint4* packed, float* thresholds) {
  const unsigned upper = blockIdx.x * kTileQueries + threadIdx.x / kLanesPerRow;
  const unsigned lower = upper + kTileQueries / 2;
  float upper_norm = 0, lower_norm = 0;
  for (unsigned step = 0; step < rows.step_count(); ++step) {
    const auto load_float4 = [&](unsigned query) {
      const auto load_value = [&](unsigned i) {
        const unsigned d = step * kDimensionsPerStep + threadIdx.x % kLanesPerRow * 4 + i;
        return query < query_count && d < rows.dimensions ? queries[query * rows.dimensions + d]
                                                          : 0.0f;
      };
      return float4{load_value(0), load_value(1), load_value(2), load_value(3)};
    };
    const float4 a = load_float4(upper), b = load_float4(lower);
    upper_norm += compute_squared_norm(a);
    lower_norm += compute_squared_norm(b);
    packed[(blockIdx.x * rows.step_count() + step) * kWarpSize + threadIdx.x] = {
        pack_half2(a.x, a.y), pack_half2(b.x, b.y), pack_half2(a.z, a.w), pack_half2(b.z, b.w)};
  }
  const auto set_threshold = [&](unsigned query, float squared_norm) {
    if (query < query_count && threadIdx.x % kLanesPerRow == 0) {
      thresholds[query] = sample_neighbours[(query + 1) * k - 1].squared_distance +
                          kAbsoluteTolerance - get_norm_lower_bound(squared_norm);
    }
  };
  set_threshold(upper, sum_across_row_lanes(upper_norm));
  set_threshold(lower, sum_across_row_lanes(lower_norm));
}

// Each warp processes one word of rows and one group of queries. A dot product's terms may be in
// any order, so rows go to the tensor cores in their memory layout. `candidates` must be zeroed.
__global__ void __launch_bounds__(kPrefilterThreads, 3)
    prefilter_rows(DeviceRows rows, const uint32_t* filter, const uint4* packed,
                   const float* thresholds, unsigned query_count, uint32_t* candidates) {
  const unsigned lane = threadIdx.x % kWarpSize, fragment_row = lane / kLanesPerRow,
                 lane_in_row = lane % kLanesPerRow;
  const unsigned group_count = ceil_div(query_count, kGroupQueries), step_count = rows.step_count();
  for (unsigned job = blockIdx.x * kPrefilterWarps + threadIdx.x / kWarpSize;
       job < rows.word_count() * group_count; job += gridDim.x * kPrefilterWarps) {
    const unsigned word = job / group_count, first_tile = job % group_count * kQueryTiles;
    const uint32_t row_mask = rows.get_row_mask(filter, word);
    if (!row_mask) continue;

    float4 dots[kQueryTiles][kRowTiles] = {};
    float squared_norms[kRowTiles] = {};
#pragma unroll 2
    for (unsigned step = 0; step < step_count; ++step) {
      uint2 row_fragments[kRowTiles];
#pragma unroll
      for (unsigned r = 0; r < kRowTiles; ++r) {
        const unsigned row =
            min(word * kRowsPerWord + r * kTileRows + fragment_row, rows.count - 1);
        const float4 values = rows.row(row)[step * kLanesPerRow + lane_in_row];
        squared_norms[r] += compute_squared_norm(values);
        row_fragments[r] = {pack_half2(values.x, values.y), pack_half2(values.z, values.w)};
      }
#pragma unroll
      for (unsigned q = 0; q < kQueryTiles; ++q) {
        if ((first_tile + q) * kTileQueries >= query_count) continue;
        const uint4 tile = packed[((first_tile + q) * step_count + step) * kWarpSize + lane];
#pragma unroll
        for (unsigned r = 0; r < kRowTiles; ++r) multiply_add(tile, row_fragments[r], dots[q][r]);
      }
    }

    // Each lane holds the dot products of two rows per tile, whose norms are in other lanes.
    float even[kRowTiles], odd[kRowTiles];
    uint32_t live_mask = 0;
#pragma unroll
    for (unsigned r = 0; r < kRowTiles; ++r) {
      const float norm_bound = get_norm_lower_bound(sum_across_row_lanes(squared_norms[r]));
      even[r] = __shfl_sync(kFullWarpMask, norm_bound, 2 * lane_in_row * kLanesPerRow);
      odd[r] = __shfl_sync(kFullWarpMask, norm_bound, (2 * lane_in_row + 1) * kLanesPerRow);
      // A removed row's norm is NaN, which is not equal to itself.
      live_mask |= ((even[r] == even[r]) | (odd[r] == odd[r]) << 1) << r * kTileRows;
    }
#pragma unroll
    for (unsigned half_tile = 0; half_tile < 2 * kQueryTiles; ++half_tile) {
      const unsigned first = first_tile * kTileQueries + half_tile * kTileQueries / 2;
      if (first >= query_count) continue;
      const unsigned query = first + fragment_row;
      const float threshold = thresholds[min(query, query_count - 1)];
      uint32_t pruned_mask = 0;
#pragma unroll
      for (unsigned r = 0; r < kRowTiles; ++r) {
        const float4& products = dots[half_tile / 2][r];
        const bool even_pruned =
            fmaf(-2, half_tile % 2 ? products.z : products.x, even[r]) > threshold;
        const bool odd_pruned =
            fmaf(-2, half_tile % 2 ? products.w : products.y, odd[r]) > threshold;
        pruned_mask |= (even_pruned | odd_pruned << 1) << r * kTileRows;
      }
      uint32_t candidate_mask = (live_mask & ~pruned_mask) << 2 * lane_in_row & row_mask;
      candidate_mask |= __shfl_xor_sync(kFullWarpMask, candidate_mask, 1);
      candidate_mask |= __shfl_xor_sync(kFullWarpMask, candidate_mask, 2);
      if (candidate_mask && lane_in_row == 0 && query < query_count) {
        candidates[size_t{query} * rows.word_count() + word] = candidate_mask;
      }
    }
  }
}

// Enqueues the prefilter. `candidates`, (query_count, rows.word_count()), receives a bitset per
// query that includes every row of `filter` no farther than the query's last entry in
// `sample_neighbours`, (query_count, k).
void prefilter(const DeviceRows& rows, const uint32_t* filter, const float* queries,
               unsigned query_count, const Neighbour* sample_neighbours, unsigned k,
               uint32_t* candidates, Stream stream) {
  const unsigned tile_count = ceil_div(query_count, kTileQueries);
  const ScratchBuffer<uint4> packed(size_t{tile_count} * rows.step_count() * kWarpSize, stream);
  const ScratchBuffer<float> thresholds(query_count, stream);
  fill_bytes(candidates, 0, size_t{query_count} * rows.word_count(), stream);
  launch_kernel(pack_queries, tile_count, kWarpSize, stream, rows, queries, query_count,
                sample_neighbours, k, packed.data(), thresholds.data());
  const unsigned job_count = rows.word_count() * ceil_div(query_count, kGroupQueries);
  launch_kernel(prefilter_rows, get_grid_size(ceil_div(job_count, kPrefilterWarps), 3),
                kPrefilterThreads, stream, rows, filter, packed.data(), thresholds.data(),
                query_count, candidates);
}

}  // namespace
}  // namespace screenlens::cuda
