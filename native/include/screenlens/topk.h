// Exact k-nearest-neighbour search by Euclidean distance, with insertion and removal of rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <vector>

#include "screenlens/device.h"
#include "screenlens/row_set.h"

namespace screenlens {

inline constexpr size_t kMaxDimensions = 1024;
inline constexpr size_t kMaxNeighbours = 1024;

struct Neighbour {
  float squared_distance;
  uint32_t row;

  bool operator<(const Neighbour& other) const {
    return squared_distance != other.squared_distance ? squared_distance < other.squared_distance
                                                      : row < other.row;
  }
};

struct SearchResult {
  size_t neighbours_per_query;
  std::vector<Neighbour> neighbours;  // (query count, neighbours_per_query), nearest first.
};

// Device output arrays of a search. Unused entries have an infinite distance and row -1.
struct DeviceNeighbours {
  float* distances;  // (query count, k), not squared.
  int64_t* rows;     // (query count, k)
};

// A search filter in host memory.
struct RowFlags {
  const uint8_t* flags;  // (count), one per row ever added. Zero excludes the row.
  size_t count;
};

// The storage and search backend of one device. Array shapes are as in VectorIndex, which validates
// the arguments: rows are live, and `k` is at most `selected_rows.size()`.
class VectorStore {
 public:
  virtual ~VectorStore() = default;
  virtual void append(const float* vectors, size_t count) = 0;
  virtual void erase(size_t row) = 0;
  virtual void read(const int64_t* rows, size_t count, float* vectors) const = 0;
  virtual void search(const float* queries, size_t count, size_t k, const RowSet& selected_rows,
                      Neighbour* neighbours) const = 0;
  // Asynchronous search on device arrays. Here `k` may exceed the number of selected rows.
  virtual void search(const float*, size_t, size_t, const RowSet&, const DeviceNeighbours&,
                      Stream) const {
    throw std::invalid_argument("the index is not on the GPU");
  }
};

// A flat index of float vectors. Thread-safe. Invalid arguments throw std::invalid_argument, and
// input values must be finite, with a magnitude of at most 1e15.
class VectorIndex {
 public:
  // `dimensions` is 1 to kMaxDimensions. `thread_count`, 1 to 1024, limits CPU threads per call.
  VectorIndex(size_t dimensions, Device device, size_t thread_count);

  size_t dimensions() const { return dimensions_; }
  // The number of live (added and not removed) rows.
  size_t size() const;

  // Appends `vectors`, (count, dimensions). Row IDs count from 0 and are never reused.
  void add(const float* vectors, size_t count);
  // Removes a live row and overwrites its vector in memory.
  void remove(size_t row);
  // Copies the live rows with IDs `rows`, (count), into `vectors`, (count, dimensions).
  void read(const int64_t* rows, size_t count, float* vectors) const;
  // Returns up to `k` (1 to kMaxNeighbours) nearest live, allowed rows for each of `queries`,
  // (count, dimensions). Equal distances are ordered by row ID.
  SearchResult search(const float* queries, size_t count, size_t k,
                      std::optional<RowFlags> allowed) const;
  // Enqueues the same search on `stream`. `queries` and `neighbours` are device arrays; `allowed`
  // is a host array. A later `add` or `remove` does not change the result.
  void search(const float* queries, size_t count, size_t k, std::optional<RowFlags> allowed,
              const DeviceNeighbours& neighbours, Stream stream) const;

 private:
  RowSet select_live_rows(const RowFlags& allowed) const;

  size_t dimensions_, max_query_batch_;
  RowSet live_rows_;
  std::unique_ptr<VectorStore> store_;
  mutable std::shared_mutex mutex_;
};

namespace cpu {
std::unique_ptr<VectorStore> make_vector_store(size_t dimensions, size_t thread_count);
}

namespace cuda {
std::unique_ptr<VectorStore> make_vector_store(size_t dimensions);
}

}  // namespace screenlens
