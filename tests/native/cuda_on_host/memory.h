// Fake device memory. An allocation is filled with a poison byte and ends at a guard page.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace on_host {

struct Mapping {
  char* start;
  size_t length;
};

// Returns null if `bytes` exceeds the environment variable HOST_GPU_LARGEST_ALLOCATION, for
// out-of-memory tests.
inline void* allocate(size_t bytes) {
  const char* max_bytes = std::getenv("HOST_GPU_LARGEST_ALLOCATION");
  if (max_bytes && bytes > std::strtoull(max_bytes, nullptr, 10)) return nullptr;
  const size_t page = size_t(getpagesize()),
               usable = (bytes + sizeof(Mapping)) / page * page + page;
  const Mapping mapping{static_cast<char*>(mmap(nullptr, usable + page, PROT_READ | PROT_WRITE,
                                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
                        usable + page};
  mprotect(mapping.start + usable, page, PROT_NONE);
  char* memory = mapping.start + usable - bytes;
  std::memcpy(memory - sizeof mapping, &mapping, sizeof mapping);
  return std::memset(memory, 0x5a, bytes);
}

inline void release(void* memory) {
  Mapping mapping;
  std::memcpy(&mapping, static_cast<char*>(memory) - sizeof mapping, sizeof mapping);
  munmap(mapping.start, mapping.length);
}

}  // namespace on_host
