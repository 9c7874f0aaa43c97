// Runs each CUDA thread of a block as a host thread, with real barriers. Blocks run sequentially in
// reverse order, so a kernel's static variables serve as its shared memory.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <bit>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <mutex>
#include <thread>

struct dim3 {
  unsigned x, y;
  dim3(unsigned x = 1, unsigned y = 1) : x(x), y(y) {}
};
inline thread_local dim3 threadIdx, blockIdx;
inline dim3 gridDim;

namespace on_host {

constexpr unsigned kWarpSize = 32, kMaxThreads = 256;

// A barrier that blocks immediately. std::barrier spins first, which is too slow with hundreds of
// threads on a few cores.
class Barrier {
 public:
  explicit Barrier(unsigned thread_count = kWarpSize) : thread_count_(thread_count) {}
  void resize(unsigned thread_count) { thread_count_ = thread_count; }

  // Waits for all threads, and returns whether any passed a true `vote`.
  bool wait(bool vote = false) {
    const unsigned phase = phase_, thread_count = thread_count_;
    if (vote) voted_[phase % 2] = true;
    if (++arrived_ == thread_count) {
      arrived_ = 0;
      voted_[(phase + 1) % 2] = false;
      ++phase_;
      syscall(SYS_futex, &phase_, FUTEX_WAKE_PRIVATE, INT_MAX);
    }
    while (phase_ == phase) syscall(SYS_futex, &phase_, FUTEX_WAIT_PRIVATE, phase, nullptr);
    return voted_[phase % 2];
  }

 private:
  std::atomic<unsigned> thread_count_, arrived_ = 0, phase_ = 0;
  std::atomic<bool> voted_[2] = {};
};

inline Barrier block_barrier, warp_barriers[kMaxThreads / kWarpSize];

// Returns every lane's `value`. Double buffering makes one barrier per call sufficient.
template <class T>
std::array<T, kWarpSize> gather_warp_values(const T& value) {
  static std::array<T, kWarpSize> buffers[kMaxThreads / kWarpSize][2];
  static thread_local unsigned call_count = 0;
  auto& buffer = buffers[threadIdx.x / kWarpSize][++call_count % 2];
  buffer[threadIdx.x % kWarpSize] = value;
  warp_barriers[threadIdx.x / kWarpSize].wait();
  return buffer;
}

inline void run_kernel(dim3 blocks, unsigned thread_count, const std::function<void()>& kernel) {
  static std::mutex launch_mutex;
  const std::lock_guard lock(launch_mutex);
  gridDim = blocks;
  block_barrier.resize(thread_count);
  Barrier finished(thread_count);
  std::array<std::jthread, kMaxThreads> host_threads;
  for (unsigned thread = 0; thread < thread_count; ++thread) {
    host_threads[thread] = std::jthread([&, thread] {
      threadIdx = thread;
      for (unsigned block_index = blocks.x * blocks.y; block_index--;) {
        blockIdx = {block_index % blocks.x, block_index / blocks.x};
        kernel();
        finished.wait();
      }
    });
  }
}

}  // namespace on_host
