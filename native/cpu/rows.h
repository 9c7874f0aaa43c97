// Host storage of an index's vectors and their quantized codes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

#include "scalar_quantizer.h"

namespace screenlens::cpu {

class RowStorage {
 public:
  // Rows are stored in chunks, so that growth never copies them. A chunk holds its code blocks,
  // then its vectors.
  static constexpr size_t kRowsPerChunk = 32768;

  explicit RowStorage(size_t dimensions) : dimensions(dimensions), quantizer(dimensions) {}

  // Reserves capacity for `row_count` rows in total. The rest of the last chunk is not paged in.
  void reserve(size_t row_count) {
    while (chunks_.size() * kRowsPerChunk < row_count) {
      const size_t bytes = code_bytes() + kRowsPerChunk * dimensions * sizeof(float);
      chunks_.push_back(Chunk(new CacheLine[bytes / sizeof(CacheLine)]));
    }
    for (size_t first = count, end; first < row_count; first = end) {
      end = std::min(row_count, (first / kRowsPerChunk + 1) * kRowsPerChunk);
      prefault_pages(vector(first), (end - first) * dimensions * sizeof(float));
      prefault_pages(block(first), (end - first) / kRowsPerBlock * quantizer.block_bytes());
    }
    // Zeroes a new, partly filled block, because the scan reads full blocks.
    if (row_count % kRowsPerBlock && row_count / kRowsPerBlock * kRowsPerBlock >= count) {
      std::fill_n(block(row_count), quantizer.block_bytes(), uint8_t{0});
    }
  }

  // The vector, code block and quantization error bound of `row`.
  float* vector(size_t row) const {
    return reinterpret_cast<float*>(chunk(row) + code_bytes()) + row % kRowsPerChunk * dimensions;
  }
  uint8_t* block(size_t row) const {
    return chunk(row) + row % kRowsPerChunk / kRowsPerBlock * quantizer.block_bytes();
  }
  float error(size_t row) const {
    return reinterpret_cast<const BlockHeader*>(block(row))->error[row % kRowsPerBlock];
  }
  void encode_row(size_t row) {
    quantizer.encode_row(vector(row), block(row), row % kRowsPerBlock);
  }

  const size_t dimensions;
  size_t count = 0;
  ScalarQuantizer quantizer;

 private:
  struct alignas(64) CacheLine {
    uint8_t bytes[64];
  };
  using Chunk = std::unique_ptr<CacheLine[]>;

  // One madvise call is cheaper than a page fault per page. If it fails, pages fault in on demand.
  static void prefault_pages([[maybe_unused]] void* start, [[maybe_unused]] size_t bytes) {
#ifdef MADV_POPULATE_WRITE
    const size_t page_offset = uintptr_t(start) % size_t(getpagesize());
    madvise(static_cast<char*>(start) - page_offset, bytes + page_offset, MADV_POPULATE_WRITE);
#endif
  }

  uint8_t* chunk(size_t row) const {
    return reinterpret_cast<uint8_t*>(chunks_[row / kRowsPerChunk].get());
  }
  size_t code_bytes() const { return kRowsPerChunk / kRowsPerBlock * quantizer.block_bytes(); }

  std::vector<Chunk> chunks_;
};

}  // namespace screenlens::cpu
