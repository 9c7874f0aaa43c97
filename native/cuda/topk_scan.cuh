// Fused distance computation and top-K selection, so no distance matrix is written. Each block
// keeps the top k of its partition of the rows, and a second kernel merges the partitions.
#pragma once

#include "screenlens/topk.h"
#include "topk_rows.cuh"

namespace screenlens::cuda {
namespace {

// (bits of the squared distance << 32) | row ID. Keys sort like Neighbour, because distances are
// non-negative. kSentinelKey is an infinite distance and row -1; keys with a NaN distance sort
// after it.
using Key = unsigned long long;
constexpr Key kSentinelKey = 0x7f800000ffffffff;

constexpr unsigned kScanThreads = 256;
constexpr unsigned kBufferSize = 2048;
static_assert(kMaxNeighbours + 2 * kScanThreads <= kBufferSize);

// A block's smallest keys, in shared memory. Every thread of the block must make each call.
struct TopKBuffer {
  Key keys[kBufferSize];
  Key threshold;
  unsigned count;

  __device__ void clear() {
    if (threadIdx.x == 0) count = 0, threshold = kSentinelKey;
    __syncthreads();
  }

  __device__ void push(Key key, unsigned k) {
    unsigned index = 0;
    if (key < threshold) keys[index = atomicAdd(&count, 1u)] = key;
    if (__syncthreads_or(index >= k + kScanThreads)) sort_and_truncate(k);
  }

  // Bitonic sort. Leaves the k smallest keys in order at the front, and lowers the threshold.
  __device__ void sort_and_truncate(unsigned k) {
    const unsigned key_count = count;
    unsigned size = 2;
    while (size < key_count || size < k) size *= 2;
    for (unsigned i = key_count + threadIdx.x; i < size; i += kScanThreads) keys[i] = kSentinelKey;
    __syncthreads();
    for (unsigned run = 2; run <= size; run *= 2) {
      for (unsigned stride = run / 2; stride > 0; stride /= 2) {
        for (unsigned pair = threadIdx.x; pair < size / 2; pair += kScanThreads) {
          const unsigned low = 2 * pair - (pair & (stride - 1));
          const Key a = keys[low], b = keys[low + stride];
          if ((a > b) == ((low & run) == 0)) keys[low] = b, keys[low + stride] = a;
        }
        __syncthreads();
      }
    }
    if (threadIdx.x == 0) count = k, threshold = keys[k - 1];
    __syncthreads();
  }
};

// The rows whose exact distances a scan computes.
struct RowSelection {
  const uint32_t* bitsets;  // One bit per row for each query, or null for all rows.
  unsigned pitch;           // Words between consecutive queries' bitsets; 0 if they share one.
  unsigned word_stride;     // Only every word_stride-th word is scanned.
};

__device__ float square(float value) { return value * value; }

// Sums in the same order as the CPU kernel, so the results are bit-identical.
__device__ float compute_squared_distance(const float4* row, const float4* query,
                                          unsigned dimensions) {
  const unsigned vectorised_dimensions = dimensions / kDimensionsPerStep * kDimensionsPerStep;
  float4 sums{};
#pragma unroll 8
  for (unsigned step = 0; step < vectorised_dimensions / kDimensionsPerStep; ++step) {
    const unsigned index = step * kLanesPerRow + threadIdx.x % kLanesPerRow;
    const float4 a = row[index], b = query[index];
    sums = {sums.x + square(a.x - b.x), sums.y + square(a.y - b.y), sums.z + square(a.z - b.z),
            sums.w + square(a.w - b.w)};
  }
  float tail = 0;
  for (unsigned d = vectorised_dimensions; d < dimensions; ++d) {
    tail +=
        square(reinterpret_cast<const float*>(row)[d] - reinterpret_cast<const float*>(query)[d]);
  }
  return (sum_across_row_lanes(sums.x) + sum_across_row_lanes(sums.z)) +
         (sum_across_row_lanes(sums.y) + sum_across_row_lanes(sums.w)) + tail;
}

// The grid is (query count, partition count). Words are assigned to partitions round-robin, so a
// filter reduces their work evenly. `queries` is (query count, dimensions), and `partial_keys` is
// (query count, k, partition count).
__global__ void __launch_bounds__(kScanThreads, 2)
    scan_partition(DeviceRows rows, RowSelection selection, const float* queries, unsigned k,
                   Key* partial_keys) {
  __shared__ TopKBuffer buffer;
  __shared__ float4 query[kMaxDimensions / 4];
  __shared__ uint16_t row_list[kScanThreads * kRowsPerWord];
  __shared__ unsigned list_length;
  for (unsigned d = threadIdx.x; d < rows.dimensions; d += kScanThreads) {
    reinterpret_cast<float*>(query)[d] = queries[blockIdx.x * rows.dimensions + d];
  }
  if (threadIdx.x == 0) list_length = 0;
  buffer.clear();

  const uint32_t* bitset = selection.bitsets + size_t{blockIdx.x} * selection.pitch;
  const size_t stride = size_t{gridDim.y} * selection.word_stride;
  for (size_t first = blockIdx.y * selection.word_stride; first < rows.word_count();
       first += kScanThreads * stride) {
    // Compacting the selected rows first keeps every lane busy, however sparse the selection.
    const size_t word = first + threadIdx.x * stride;
    uint32_t row_mask = word < rows.word_count() ? rows.get_row_mask(bitset, unsigned(word)) : 0;
    for (unsigned index = row_mask ? atomicAdd(&list_length, unsigned(__popc(row_mask))) : 0;
         row_mask; row_mask &= row_mask - 1) {
      row_list[index++] = uint16_t(threadIdx.x * kRowsPerWord + __ffs(row_mask) - 1);
    }
    __syncthreads();
    const unsigned length = list_length;
    __syncthreads();
    if (threadIdx.x == 0) list_length = 0;

    for (unsigned batch_start = 0; batch_start < length; batch_start += kScanThreads) {
      Key thread_key = kSentinelKey;
      for (unsigned iteration = 0; iteration < kLanesPerRow; ++iteration) {
        const unsigned index =
            batch_start + (iteration * kScanThreads + threadIdx.x) / kLanesPerRow;
        if (index - threadIdx.x % kWarpSize / kLanesPerRow >= length) break;  // Warp-uniform.
        const unsigned entry = row_list[min(index, length - 1)];
        const unsigned row =
            unsigned(first + entry / kRowsPerWord * stride) * kRowsPerWord + entry % kRowsPerWord;
        const float distance = compute_squared_distance(rows.row(row), query, rows.dimensions);
        if (index < length && iteration == threadIdx.x % kLanesPerRow) {
          thread_key = Key{__float_as_uint(distance)} << 32 | row;
        }
      }
      buffer.push(thread_key, k);
    }
    __syncthreads();
  }
  buffer.sort_and_truncate(k);
  for (unsigned rank = threadIdx.x; rank < k; rank += kScanThreads) {
    partial_keys[(size_t{blockIdx.x} * k + rank) * gridDim.y + blockIdx.y] = buffer.keys[rank];
  }
}

__device__ void write_neighbour(Neighbour* out, size_t index, Key key) {
  out[index] = {__uint_as_float(unsigned(key >> 32)), uint32_t(key)};
}

__device__ void write_neighbour(const DeviceNeighbours& out, size_t index, Key key) {
  out.distances[index] = sqrtf(__uint_as_float(unsigned(key >> 32)));
  out.rows[index] = int32_t(key);
}

// One block per query reduces its `count` keys to the top k. Each partition's smallest keys come
// first, so the threshold soon rejects most of the others.
template <class Output>
__global__ void __launch_bounds__(kScanThreads)
    merge_partitions(const Key* keys, unsigned count, unsigned k, Output out) {
  constexpr unsigned kKeysPerThread = 8;
  __shared__ TopKBuffer buffer;
  buffer.clear();
  keys += size_t{blockIdx.x} * count;
  for (unsigned first = 0; first < count; first += kKeysPerThread * kScanThreads) {
    Key thread_keys[kKeysPerThread];
#pragma unroll
    for (unsigned iteration = 0; iteration < kKeysPerThread; ++iteration) {
      const unsigned index = first + iteration * kScanThreads + threadIdx.x;
      thread_keys[iteration] = index < count ? keys[index] : kSentinelKey;
    }
#pragma unroll
    for (unsigned iteration = 0; iteration < kKeysPerThread; ++iteration) {
      if (first + iteration * kScanThreads < count) buffer.push(thread_keys[iteration], k);
    }
  }
  buffer.sort_and_truncate(k);
  for (unsigned rank = threadIdx.x; rank < k; rank += kScanThreads) {
    write_neighbour(out, size_t{blockIdx.x} * k + rank, buffer.keys[rank]);
  }
}

// Enqueues an exact top-k search of the selected rows for `queries`, (count, dimensions).
template <class Output>
void scan_rows(const DeviceRows& rows, const RowSelection& selection, const float* queries,
               unsigned count, unsigned k, Output out, Stream stream) {
  const unsigned scanned_rows = rows.count / selection.word_stride;
  const unsigned partition_count =
      get_grid_size(scanned_rows / std::max(kScanThreads, 8 * k), 4, count);
  const ScratchBuffer<Key> partial_keys(size_t{count} * k * partition_count, stream);
  launch_kernel(scan_partition, {count, partition_count}, kScanThreads, stream, rows, selection,
                queries, k, partial_keys.data());
  launch_kernel(merge_partitions<Output>, count, kScanThreads, stream, partial_keys.data(),
                k * partition_count, k, out);
}

}  // namespace
}  // namespace screenlens::cuda
