// C++ wrappers of the CUDA runtime: errors as exceptions, kernel launches and scratch memory.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>

#include "screenlens/device.h"

namespace screenlens::cuda {

constexpr unsigned kWarpSize = 32, kFullWarpMask = ~0u;

inline void check_cuda(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears the error, so that the next call does not report it.
  throw DeviceError(std::string("CUDA: ") + cudaGetErrorString(status));
}

// Returns the stream for calls that take host arrays. It is per thread, so callers do not block
// each other.
inline Stream get_thread_stream() { return cudaStreamPerThread; }

inline void synchronize_stream(Stream stream) { check_cuda(cudaStreamSynchronize(stream)); }

__host__ __device__ constexpr unsigned ceil_div(size_t count, size_t divisor) {
  return unsigned((count + divisor - 1) / divisor);
}

unsigned get_multiprocessor_count();
cudaMemPool_t get_scratch_pool();

// Returns the block count for a grid-stride kernel: `requested_blocks`, limited to what saturates
// the GPU when `job_count` jobs share it, and at least 1.
inline unsigned get_grid_size(unsigned requested_blocks, unsigned blocks_per_multiprocessor,
                              size_t job_count = 1) {
  const unsigned max_blocks =
      unsigned(blocks_per_multiprocessor * get_multiprocessor_count() / job_count);
  return std::max(1u, std::min(requested_blocks, max_blocks));
}

template <class... Parameters, class... Arguments>
void launch_kernel(void (*kernel)(Parameters...), dim3 blocks, unsigned threads, Stream stream,
                   Arguments... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = blocks;
  config.blockDim = threads;
  config.stream = stream;
  check_cuda(cudaLaunchKernelEx(&config, kernel, arguments...));
}

template <class T>
void copy_async(T* destination, const T* source, size_t count, Stream stream) {
  if (count) {
    check_cuda(cudaMemcpyAsync(destination, source, count * sizeof(T), cudaMemcpyDefault, stream));
  }
}

template <class T>
void fill_bytes(T* destination, int byte, size_t count, Stream stream) {
  check_cuda(cudaMemsetAsync(destination, byte, count * sizeof(T), stream));
}

// A stream-ordered device allocation of `count` elements. It stays valid until the stream completes
// the work enqueued during this object's lifetime.
template <class T>
class ScratchBuffer {
 public:
  ScratchBuffer(size_t count, Stream stream) : stream_(stream) {
    if (!count) return;
    void* memory;
    check_cuda(cudaMallocFromPoolAsync(&memory, count * sizeof(T), get_scratch_pool(), stream));
    data_ = static_cast<T*>(memory);
  }
  // Allocates and enqueues an upload of `host_data`, (count).
  ScratchBuffer(const T* host_data, size_t count, Stream stream) : ScratchBuffer(count, stream) {
    copy_async(data_, host_data, count, stream);
  }
  ScratchBuffer(const ScratchBuffer&) = delete;
  ScratchBuffer& operator=(const ScratchBuffer&) = delete;
  ~ScratchBuffer() {
    if (data_) cudaFreeAsync(data_, stream_);
  }

  T* data() const { return data_; }

  // Copies the first `count` elements to `host_data` and synchronises the stream.
  void download(T* host_data, size_t count) const {
    copy_async(host_data, data_, count, stream_);
    synchronize_stream(stream_);
  }

 private:
  Stream stream_;
  T* data_ = nullptr;
};

}  // namespace screenlens::cuda
