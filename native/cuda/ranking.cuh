// Rank sort: a key's rank is the number of smaller keys. For the thousands of keys of a screen it
// is faster than a multi-pass radix sort, and the host does not need the key count.
#pragma once

#include <cstdint>

#include "runtime.cuh"

namespace screenlens::cuda {

constexpr unsigned kRankingThreads = 256;
constexpr unsigned kKeysPerWarp = 4;  // Their ranks are the four 16-bit fields of one sum.
constexpr unsigned kKeysPerBlock = kRankingThreads / kWarpSize * kKeysPerWarp;
constexpr size_t kMaxRankedKeys = 1 << 16;

inline dim3 get_ranking_grid(size_t max_keys, size_t list_count) {
  return {get_grid_size(ceil_div(max_keys, kKeysPerBlock), 8, list_count), unsigned(list_count)};
}

// Calls `store(key, rank)` once for each of the `count` distinct keys `get_key(i)`. The blocks
// along x divide the keys between them.
template <class GetKey, class Store>
__device__ void rank_keys(unsigned count, GetKey get_key, Store store) {
  const unsigned lane = threadIdx.x % kWarpSize;
  for (unsigned first = blockIdx.x * kKeysPerBlock + threadIdx.x / kWarpSize * kKeysPerWarp;
       first < count; first += gridDim.x * kKeysPerBlock) {
    uint64_t warp_keys[kKeysPerWarp];
    unsigned smaller_counts[kKeysPerWarp] = {};
#pragma unroll
    for (unsigned i = 0; i < kKeysPerWarp; ++i) warp_keys[i] = get_key(min(first + i, count - 1));
#pragma unroll 8
    for (unsigned other = lane; other < count; other += kWarpSize) {
      const uint64_t key = get_key(other);
#pragma unroll
      for (unsigned i = 0; i < kKeysPerWarp; ++i) smaller_counts[i] += key < warp_keys[i];
    }
    unsigned long long ranks = 0;
#pragma unroll
    for (unsigned i = 0; i < kKeysPerWarp; ++i) ranks |= uint64_t{smaller_counts[i]} << 16 * i;
    for (unsigned lane_mask = kWarpSize / 2; lane_mask; lane_mask /= 2) {
      ranks += __shfl_xor_sync(kFullWarpMask, ranks, lane_mask);
    }
    if (lane < kKeysPerWarp && first + lane < count) {
      store(get_key(first + lane), unsigned(ranks >> 16 * lane & 0xffff));
    }
  }
}

}  // namespace screenlens::cuda
