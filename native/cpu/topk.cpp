// Exact search that reads about a seventh of the bytes of a brute-force scan. Each row has a 4-bit
// code and its quantization error. By the triangle inequality,
//   distance(query, row) >= distance(quantized query, quantized row) - both quantization errors,
// so scanning the codes prunes nearly every row, and only the rest need an exact distance.
#include "screenlens/topk.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "parallel.h"
#include "rows.h"

namespace screenlens::cpu {
namespace {

constexpr size_t kMaxMeanRows = 8192;
constexpr size_t kRowsPerTask = 8192;  // The unit of work of a thread.
constexpr size_t kRowsPerSlice = 256;  // One slice's codes stay in the L1 cache for every query.
constexpr size_t kMaxDeferred = 8192;
constexpr size_t kCodeBytesPerThread = 6 << 20;
constexpr float kInfinity = std::numeric_limits<float>::infinity();
static_assert(RowSet::kRowsPerWord == kRowsPerBlock &&
              RowStorage::kRowsPerChunk % kRowsPerTask == 0);
static_assert(kMaxMeanRows <= RowStorage::kRowsPerChunk);

// Collects one thread's k nearest rows for one query.
class TopKCollector {
 public:
  // `radius` is an upper bound on the k-th neighbour's distance, shared between threads.
  TopKCollector(const RowStorage& rows, const float* query, float query_error, size_t k,
                std::atomic<float>& radius)
      : rows_(rows), query_(query), query_error_(query_error), k_(k), radius_(radius) {}

  float get_pruning_radius() const { return radius() + query_error_; }

  // A row estimated to be within the radius is evaluated after its slice, to shrink the radius.
  // Other rows are deferred: most are pruned by the end, and each evaluation costs a cache miss.
  void add_candidate(uint32_t row, float squared_estimate) {
    const float estimate = std::sqrt(std::max(squared_estimate, 0.0f));
    if (estimate < radius()) {
      prefetch_row(row);
      return likely_rows_.push_back(row);
    }
    deferred_.push_back({estimate - rows_.error(row) - query_error_, row});
    if (deferred_.size() == kMaxDeferred) evaluate_deferred_rows();
  }

  void evaluate_likely_rows() {
    for (const uint32_t row : likely_rows_) evaluate_row(row);
    likely_rows_.clear();
  }

  void evaluate_deferred_rows() {
    const auto is_pruned = [limit = radius()](const DeferredRow& row) {
      return row.lower_bound > limit;
    };
    deferred_.erase(std::remove_if(deferred_.begin(), deferred_.end(), is_pruned), deferred_.end());
    constexpr size_t kPrefetchDistance = 6;
    for (size_t i = 0; i < deferred_.size(); ++i) {
      if (i + kPrefetchDistance < deferred_.size()) {
        prefetch_row(deferred_[i + kPrefetchDistance].row);
      }
      evaluate_row(deferred_[i].row);
    }
    deferred_.clear();
  }

  const std::vector<Neighbour>& nearest() const { return heap_; }

 private:
  struct DeferredRow {
    float lower_bound;
    uint32_t row;
  };

  float radius() const { return radius_.load(std::memory_order_relaxed); }

  void prefetch_row([[maybe_unused]] uint32_t row) const {
#ifdef __GNUC__
    const float* vector = rows_.vector(row);
    for (size_t d = 0; d < rows_.dimensions; d += 16) __builtin_prefetch(vector + d);
    asm volatile("");  // Otherwise GCC infers that this function is pure, and drops its calls.
#endif
  }

  // Computes the exact distance of `row`, and updates the max-heap and the radius.
  void evaluate_row(uint32_t row) {
    const Neighbour neighbour{
        kernels_.compute_squared_distance(query_, rows_.vector(row), rows_.dimensions), row};
    if (heap_.size() == k_) {
      if (!(neighbour < heap_.front())) return;
      std::pop_heap(heap_.begin(), heap_.end());
      heap_.pop_back();
    }
    heap_.push_back(neighbour);
    std::push_heap(heap_.begin(), heap_.end());
    if (heap_.size() < k_) return;
    // A racing thread may store a larger radius, which is still a valid upper bound.
    const float kth_distance = std::sqrt(heap_.front().squared_distance);
    if (kth_distance < radius()) radius_.store(kth_distance, std::memory_order_relaxed);
  }

  const SimdKernels& kernels_ = get_simd_kernels();
  const RowStorage& rows_;
  const float* query_;
  float query_error_;
  size_t k_;
  std::atomic<float>& radius_;
  std::vector<Neighbour> heap_;
  std::vector<uint32_t> likely_rows_;
  std::vector<DeferredRow> deferred_;
};

class QuantizedStore final : public VectorStore {
 public:
  QuantizedStore(size_t dimensions, size_t thread_count)
      : rows_(dimensions), thread_count_(thread_count) {}

  void append(const float* vectors, size_t count) override {
    const size_t first = rows_.count, dimensions = rows_.dimensions;
    rows_.reserve(first + count);
    const auto copy_row = [&](size_t i) {
      std::copy_n(vectors + i * dimensions, dimensions, rows_.vector(first + i));
    };

    // Refits the mean whenever the row count doubles, up to kMaxMeanRows. An inaccurate mean
    // affects only speed.
    const size_t mean_row_count = std::min(first + count, kMaxMeanRows);
    if (mean_row_count >= 2 * mean_row_count_) {
      for (size_t i = 0; first + i < mean_row_count; ++i) copy_row(i);
      rows_.quantizer.fit_mean(rows_.vector(0), mean_row_count_ = mean_row_count);
      for (size_t row = 0; row < first; ++row) rows_.encode_row(row);
    }

    const size_t worker_count = std::clamp<size_t>(count / 2048, 1, thread_count_);
    run_in_parallel(worker_count, [&](size_t worker) {
      for (size_t i = count * worker / worker_count; i < count * (worker + 1) / worker_count; ++i) {
        copy_row(i);
        rows_.encode_row(first + i);
      }
    });
    rows_.count += count;
  }

  void erase(size_t row) override {
    std::fill_n(rows_.vector(row), rows_.dimensions, 0.0f);
    rows_.encode_row(row);
  }

  void read(const int64_t* rows, size_t count, float* vectors) const override {
    for (size_t i = 0; i < count; ++i) {
      vectors = std::copy_n(rows_.vector(size_t(rows[i])), rows_.dimensions, vectors);
    }
  }

  void search(const float* queries, size_t count, size_t k, const RowSet& selected_rows,
              Neighbour* neighbours) const override {
    const size_t padded_dimensions = rows_.quantizer.padded_dimensions();
    const size_t max_blocks = std::min(selected_rows.size(), selected_rows.words().size());
    const size_t code_bytes = max_blocks * rows_.quantizer.block_bytes();
    const size_t worker_count =
        std::clamp<size_t>(code_bytes * count / kCodeBytesPerThread, 1, thread_count_);

    std::vector<int8_t> weights(count * padded_dimensions);
    std::vector<QuantizedQuery> quantized(count);
    std::vector<std::atomic<float>> radii(count);
    std::vector<std::vector<TopKCollector>> collectors(worker_count);
    for (size_t q = 0; q < count; ++q) {
      const float* query = queries + q * rows_.dimensions;
      quantized[q] = rows_.quantizer.encode_query(query, &weights[q * padded_dimensions]);
      radii[q] = kInfinity;
      for (auto& worker_collectors : collectors) {
        worker_collectors.emplace_back(rows_, query, quantized[q].radius, k, radii[q]);
      }
    }

    std::atomic<size_t> next_task{0};
    run_in_parallel(worker_count, [&](size_t worker) {
      scan_rows(next_task, selected_rows, quantized, collectors[worker]);
    });

    std::vector<Neighbour> merged;
    for (size_t q = 0; q < count; ++q, merged.clear()) {
      for (const auto& worker_collectors : collectors) {
        merged.insert(merged.end(), worker_collectors[q].nearest().begin(),
                      worker_collectors[q].nearest().end());
      }
      std::partial_sort_copy(merged.begin(), merged.end(), neighbours + q * k,
                             neighbours + (q + 1) * k);
    }
  }

 private:
  // One worker's scan. Workers claim tasks dynamically, so a busy core does not delay the others.
  void scan_rows(std::atomic<size_t>& next_task, const RowSet& selected_rows,
                 std::vector<QuantizedQuery> queries,
                 std::vector<TopKCollector>& collectors) const {
    const SimdKernels& kernels = get_simd_kernels();
    std::vector<Candidate> candidates(kRowsPerSlice * queries.size());
    for (size_t start; (start = next_task++ * kRowsPerTask) < rows_.count;) {
      for (size_t first = start; first < std::min(start + kRowsPerTask, rows_.count);
           first += kRowsPerSlice) {
        for (size_t q = 0; q < queries.size(); ++q) {
          queries[q].radius = collectors[q].get_pruning_radius();
        }
        const size_t word = first / kRowsPerBlock;
        const QuantizedRows slice{
            rows_.block(first), &selected_rows.words()[word],
            std::min(kRowsPerSlice / kRowsPerBlock, selected_rows.words().size() - word),
            rows_.quantizer.padded_dimensions()};
        const size_t candidate_count =
            kernels.scan_codes(slice, queries.data(), queries.size(), candidates.data());
        for (size_t i = 0; i < candidate_count; ++i) {
          const Candidate& scan_candidate = candidates[i];
          collectors[scan_candidate.query].add_candidate(uint32_t(first + scan_candidate.row),
                                                         scan_candidate.squared_estimate);
        }
        for (TopKCollector& collector : collectors) collector.evaluate_likely_rows();
      }
    }
    for (TopKCollector& collector : collectors) collector.evaluate_deferred_rows();
  }

  RowStorage rows_;
  size_t thread_count_;
  size_t mean_row_count_ = 0;
};

}  // namespace

std::unique_ptr<VectorStore> make_vector_store(size_t dimensions, size_t thread_count) {
  return std::make_unique<QuantizedStore>(dimensions, thread_count);
}

}  // namespace screenlens::cpu
