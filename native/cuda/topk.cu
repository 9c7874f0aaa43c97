// The GPU vector store. A small query batch scans all rows. A larger one first scans a sample, for
// an upper bound on each k-th neighbour's distance, and then only the rows that pass the prefilter.
#include <atomic>
#include <cmath>
#include <cstring>

#include "topk_prefilter.cuh"
#include "topk_scan.cuh"

namespace screenlens::cuda {
namespace {

constexpr size_t kMinPrefilterQueries = 3, kMinSampleStride = 4;

struct CudaDeleter {
  void operator()(float4* memory) const { cudaFree(memory); }
};

// Copies the rows `row_ids` into `vectors`, (gridDim.x, dimensions), one block per row.
__global__ void __launch_bounds__(kWarpSize)
    gather_rows(DeviceRows rows, const int64_t* row_ids, float* vectors) {
  const float* row = reinterpret_cast<const float*>(rows.row(unsigned(row_ids[blockIdx.x])));
  for (unsigned d = threadIdx.x; d < rows.dimensions; d += kWarpSize) {
    vectors[size_t{blockIdx.x} * rows.dimensions + d] = row[d];
  }
}

class DeviceStore final : public VectorStore {
 public:
  explicit DeviceStore(size_t dimensions)
      : dimensions_(dimensions),
        float4s_per_row_(ceil_div(dimensions, kDimensionsPerStep) * kLanesPerRow) {}
  ~DeviceStore() override { cudaDeviceSynchronize(); }

  void append(const float* vectors, size_t count) override {
    if (count_ + count > capacity_) grow(std::max(count_ + count, capacity_ + capacity_ / 2));
    const size_t row_bytes = dimensions_ * sizeof(float);
    fill_bytes(row(count_), 0, count * float4s_per_row_, get_thread_stream());
    check_cuda(cudaMemcpy2DAsync(row(count_), float4s_per_row_ * sizeof(float4), vectors, row_bytes,
                                 row_bytes, count, cudaMemcpyDefault, get_thread_stream()));
    synchronize_stream(get_thread_stream());
    count_ += count;
  }

  void erase(size_t row_id) override {
    finish_queued_searches();
    fill_bytes(row(row_id), 0xff, float4s_per_row_, get_thread_stream());
    synchronize_stream(get_thread_stream());
    ++erased_count_;
  }

  void read(const int64_t* row_ids, size_t count, float* vectors) const override {
    if (count == 0) return;
    const ScratchBuffer<int64_t> device_row_ids(row_ids, count, get_thread_stream());
    const ScratchBuffer<float> gathered(count * dimensions_, get_thread_stream());
    launch_kernel(gather_rows, unsigned(count), kWarpSize, get_thread_stream(), rows(),
                  device_row_ids.data(), gathered.data());
    gathered.download(vectors, count * dimensions_);
  }

  void search(const float* queries, size_t count, size_t k, const RowSet& selected_rows,
              Neighbour* neighbours) const override {
    const ScratchBuffer<float> device_queries(queries, count * dimensions_, get_thread_stream());
    const ScratchBuffer<Neighbour> device_neighbours(count * k, get_thread_stream());
    enqueue_search(device_queries.data(), unsigned(count), unsigned(k), selected_rows,
                   device_neighbours.data(), get_thread_stream());
    device_neighbours.download(neighbours, count * k);
  }

  void search(const float* queries, size_t count, size_t k, const RowSet& selected_rows,
              const DeviceNeighbours& neighbours, Stream stream) const override {
    searches_queued_ = true;
    enqueue_search(queries, unsigned(count), unsigned(k), selected_rows, neighbours, stream);
  }

 private:
  float4* row(size_t row_id) const { return memory_.get() + row_id * float4s_per_row_; }
  DeviceRows rows() const { return {memory_.get(), unsigned(count_), unsigned(dimensions_)}; }

  void finish_queued_searches() {
    if (searches_queued_) check_cuda(cudaDeviceSynchronize());
    searches_queued_ = false;
  }

  void grow(size_t capacity) {
    void* memory;
    check_cuda(cudaMalloc(&memory, capacity * float4s_per_row_ * sizeof(float4)));
    std::unique_ptr<float4, CudaDeleter> new_memory(static_cast<float4*>(memory));
    copy_async(new_memory.get(), memory_.get(), count_ * float4s_per_row_, get_thread_stream());
    synchronize_stream(get_thread_stream());
    finish_queued_searches();
    memory_ = std::move(new_memory);
    capacity_ = capacity;
  }

  template <class Output>
  void enqueue_search(const float* queries, unsigned count, unsigned k, const RowSet& selected_rows,
                      Output out, Stream stream) const {
    // Removed rows are NaN and never match, so the bitset is uploaded only for a filtered search.
    std::vector<uint32_t> filter_words(
        selected_rows.size() < count_ - erased_count_ ? rows().word_count() : 0);
    if (!filter_words.empty()) {
      std::memcpy(filter_words.data(), selected_rows.words().data(),
                  selected_rows.words().size() * sizeof(RowSet::Word));
    }
    const ScratchBuffer<uint32_t> filter(filter_words.data(), filter_words.size(), stream);
    // This stride makes the expected candidate count about equal to the sample size.
    const unsigned sample_stride = unsigned(std::sqrt(double(selected_rows.size()) / double(k)));
    if (count < kMinPrefilterQueries || sample_stride < kMinSampleStride) {
      return scan_rows(rows(), {filter.data(), 0, 1}, queries, count, k, out, stream);
    }
    const ScratchBuffer<Neighbour> sample_neighbours(count * k, stream);
    const ScratchBuffer<uint32_t> candidates(size_t{count} * rows().word_count(), stream);
    scan_rows(rows(), {filter.data(), 0, sample_stride}, queries, count, k,
              sample_neighbours.data(), stream);
    prefilter(rows(), filter.data(), queries, count, sample_neighbours.data(), k, candidates.data(),
              stream);
    scan_rows(rows(), {candidates.data(), rows().word_count(), 1}, queries, count, k, out, stream);
  }

  size_t dimensions_, float4s_per_row_;
  size_t count_ = 0, erased_count_ = 0, capacity_ = 0;
  std::unique_ptr<float4, CudaDeleter> memory_;
  mutable std::atomic<bool> searches_queued_ = false;
};

}  // namespace

std::unique_ptr<VectorStore> make_vector_store(size_t dimensions) {
  return std::make_unique<DeviceStore>(dimensions);
}

}  // namespace screenlens::cuda
