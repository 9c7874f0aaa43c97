#include "screenlens/topk.h"

#include <algorithm>
#include <mutex>

#include "require.h"

namespace screenlens {

VectorIndex::VectorIndex(size_t dimensions, Device device, size_t thread_count)
    : dimensions_(dimensions), max_query_batch_(device == Device::cuda ? 256 : 64) {
  require_in_range(dimensions, 1, kMaxDimensions, "dimensions");
  require_in_range(thread_count, 1, 1024, "threads");
  require_device(device);
  if constexpr (kBuiltWithCuda) {
    if (device == Device::cuda) store_ = cuda::make_vector_store(dimensions);
  }
  if (!store_) store_ = cpu::make_vector_store(dimensions, thread_count);
}

size_t VectorIndex::size() const {
  std::shared_lock lock(mutex_);
  return live_rows_.size();
}

void VectorIndex::add(const float* vectors, size_t count) {
  require_bounded_floats(vectors, count * dimensions_, "vectors");
  if (count == 0) return;
  std::unique_lock lock(mutex_);
  require_in_range(live_rows_.row_count() + count, 0, INT32_MAX, "the number of rows");
  store_->append(vectors, count);
  live_rows_.append(count);
}

void VectorIndex::remove(size_t row) {
  std::unique_lock lock(mutex_);
  require(live_rows_.contains(row), "the index has no such row");
  store_->erase(row);
  live_rows_.erase(row);
}

void VectorIndex::read(const int64_t* rows, size_t count, float* vectors) const {
  std::shared_lock lock(mutex_);
  for (size_t i = 0; i < count; ++i) {
    require(live_rows_.contains(size_t(rows[i])), "the index has no such row");
  }
  store_->read(rows, count, vectors);
}

SearchResult VectorIndex::search(const float* queries, size_t count, size_t k,
                                 std::optional<RowFlags> allowed) const {
  require_in_range(k, 1, kMaxNeighbours, "k");
  require_bounded_floats(queries, count * dimensions_, "queries");
  std::shared_lock lock(mutex_);
  const RowSet filtered = allowed ? select_live_rows(*allowed) : RowSet();
  const RowSet& selected_rows = allowed ? filtered : live_rows_;
  k = std::min(k, selected_rows.size());
  std::vector<Neighbour> neighbours(count * k);
  // Queries are batched because each device's scratch memory grows with the batch size.
  for (size_t first = 0; first < count && k > 0; first += max_query_batch_) {
    const size_t batch_size = std::min(max_query_batch_, count - first);
    store_->search(queries + first * dimensions_, batch_size, k, selected_rows,
                   &neighbours[first * k]);
  }
  return {k, std::move(neighbours)};
}

void VectorIndex::search(const float* queries, size_t count, size_t k,
                         std::optional<RowFlags> allowed, const DeviceNeighbours& neighbours,
                         Stream stream) const {
  require_in_range(k, 1, kMaxNeighbours, "k");
  std::shared_lock lock(mutex_);
  const RowSet filtered = allowed ? select_live_rows(*allowed) : RowSet();
  for (size_t first = 0; first < count; first += max_query_batch_) {
    store_->search(queries + first * dimensions_, std::min(max_query_batch_, count - first), k,
                   allowed ? filtered : live_rows_,
                   {neighbours.distances + first * k, neighbours.rows + first * k}, stream);
  }
}

RowSet VectorIndex::select_live_rows(const RowFlags& allowed) const {
  require(allowed.count == live_rows_.row_count(),
          "allowed must have one entry for each row ever added");
  return live_rows_.filter(allowed.flags);
}

}  // namespace screenlens
