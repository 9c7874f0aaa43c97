#pragma once

#include <cstddef>
#include <future>
#include <vector>

namespace screenlens::cpu {

// Runs work(0) to work(worker_count - 1) concurrently, and propagates an exception. Threads are
// created per call, which costs microseconds and leaves no pool to spin or to break on fork.
template <class Work>
void run_in_parallel(size_t worker_count, const Work& work) {
  std::vector<std::future<void>> futures;
  for (size_t worker = 1; worker < worker_count; ++worker) {
    futures.push_back(std::async(std::launch::async, [&work, worker] { work(worker); }));
  }
  work(0);
  for (auto& future : futures) future.get();
}

}  // namespace screenlens::cpu
