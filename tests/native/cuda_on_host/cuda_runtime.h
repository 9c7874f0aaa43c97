// A fake CUDA runtime header, so that the .cu files run on the CPU (SCREENLENS_CUDA=HOST). It tests
// the kernels' logic, not their performance.
#pragma once

#include <algorithm>
#include <cmath>

#include "memory.h"
#include "threads.h"

#define __global__
#define __device__
#define __host__
#define __shared__ static
#define __launch_bounds__(...)

using std::max, std::min;

struct alignas(16) float4 {
  float x, y, z, w;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};
struct alignas(8) uint2 {
  unsigned x, y;
};

inline bool __syncthreads_or(bool vote) { return on_host::block_barrier.wait(vote); }
inline void __syncthreads() { on_host::block_barrier.wait(); }
inline void __threadfence() { std::atomic_thread_fence(std::memory_order_seq_cst); }

template <class T>
T __shfl_sync(unsigned, T value, unsigned lane) {
  return on_host::gather_warp_values(value)[lane];
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, unsigned lane_mask) {
  return __shfl_sync(mask, value, threadIdx.x % on_host::kWarpSize ^ lane_mask);
}
inline unsigned __ballot_sync(unsigned, bool vote) {
  const auto votes = on_host::gather_warp_values(vote);
  unsigned bits = 0;
  for (unsigned lane = 0; lane < on_host::kWarpSize; ++lane) bits |= unsigned{votes[lane]} << lane;
  return bits;
}

inline unsigned atomicAdd(unsigned* address, unsigned increment) {
  return std::atomic_ref(*address).fetch_add(increment);
}
inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __ffs(unsigned bits) { return bits ? std::countr_zero(bits) + 1 : 0; }
inline unsigned __float_as_uint(float value) { return std::bit_cast<unsigned>(value); }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }

enum cudaError_t { cudaSuccess, cudaErrorInvalidConfiguration, cudaErrorMemoryAllocation };
enum cudaMemcpyKind { cudaMemcpyDefault };
enum { cudaMemAllocationTypePinned, cudaMemLocationTypeDevice, cudaMemPoolAttrReleaseThreshold };
enum cudaDeviceAttr {  // Each enumerator's value is the attribute's value.
  cudaDevAttrComputeCapabilityMajor = 7,
  cudaDevAttrComputeCapabilityMinor = 5,
  cudaDevAttrMultiProcessorCount = 2
};
using cudaStream_t = struct CUstream_st*;
using cudaMemPool_t = void*;
inline constexpr cudaStream_t cudaStreamPerThread = nullptr;
struct cudaDeviceProp {
  const char* name;
};
struct cudaMemPoolProps {
  int allocType;
  struct {
    int type;
  } location;
};
struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  cudaStream_t stream;
};

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments... arguments) {
  const dim3 blocks = config->gridDim;
  const unsigned threads = config->blockDim.x;
  if (!threads || threads > on_host::kMaxThreads || !blocks.x || !blocks.y || blocks.y > 65535) {
    return cudaErrorInvalidConfiguration;
  }
  on_host::run_kernel(blocks, threads, [&] { kernel(arguments...); });
  return cudaSuccess;
}

inline cudaError_t cudaMalloc(void** memory, size_t bytes) {
  *memory = on_host::allocate(bytes);
  return *memory ? cudaSuccess : cudaErrorMemoryAllocation;
}
inline cudaError_t cudaFree(void* memory) { return on_host::release(memory), cudaSuccess; }
inline cudaError_t cudaMallocFromPoolAsync(void** memory, size_t bytes, cudaMemPool_t,
                                           cudaStream_t) {
  return cudaMalloc(memory, bytes);
}
inline cudaError_t cudaFreeAsync(void* memory, cudaStream_t) { return cudaFree(memory); }
inline cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps*) {
  return *pool = nullptr, cudaSuccess;
}
inline cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, int, void*) { return cudaSuccess; }
inline cudaError_t cudaMemsetAsync(void* destination, int byte, size_t bytes, cudaStream_t) {
  return std::memset(destination, byte, bytes), cudaSuccess;
}
inline cudaError_t cudaMemcpyAsync(void* destination, const void* source, size_t bytes,
                                   cudaMemcpyKind, cudaStream_t) {
  return std::memcpy(destination, source, bytes), cudaSuccess;
}
inline cudaError_t cudaMemcpy2DAsync(void* destination, size_t destination_pitch,
                                     const void* source, size_t source_pitch, size_t width,
                                     size_t height, cudaMemcpyKind, cudaStream_t) {
  for (size_t y = 0; y < height; ++y) {
    std::memcpy((char*)destination + y * destination_pitch, (const char*)source + y * source_pitch,
                width);
  }
  return cudaSuccess;
}
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorMemoryAllocation ? "out of memory" : "invalid launch";
}
inline cudaError_t cudaGetDeviceCount(int* count) { return *count = 1, cudaSuccess; }
inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  return *value = attribute, cudaSuccess;
}
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  return properties->name = "CUDA source on the host", cudaSuccess;
}
