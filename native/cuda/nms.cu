// NMS in two stages: rank the candidates, then suppress them in tiles of 256. A block keeps its
// tile's overlaps as bit masks in registers, so no overlap matrix is stored and the host never
// needs a count. blockIdx.y is the image index.
#include "ranking.cuh"
#include "screenlens/nms.h"

namespace screenlens::cuda {
namespace {

constexpr unsigned kThreads = 256, kTileSize = kThreads, kTileWords = kTileSize / kWarpSize;
constexpr unsigned kCandidateLimit = kMaxCandidates;
static_assert(kMaxCandidates < kMaxRankedKeys);

// Per-image state that the blocks share.
struct NmsState {
  unsigned candidate_count;
  unsigned next_tile;
  // (completed tiles << 16) | kept boxes. One word, so that both are read atomically.
  unsigned published;
};

// Appends the ranking key of each score above `min_score` to `keys`, (batch_size, score_count).
__global__ void __launch_bounds__(kThreads)
    collect_keys(const float* scores, unsigned score_count, float min_score, uint64_t* keys,
                 NmsState* state) {
  const size_t start = size_t{blockIdx.y} * score_count;
#pragma unroll 4
  for (unsigned i = blockIdx.x * kThreads + threadIdx.x; i < score_count;
       i += gridDim.x * kThreads) {
    const float score = scores[start + i];
    if (score > min_score) {
      keys[start + atomicAdd(&state[blockIdx.y].candidate_count, 1u)] = make_ranking_key(score, i);
    }
  }
}

// If there are more than kCandidateLimit keys, finds the last one to keep by radix select, one byte
// per pass, and compacts the keys up to it.
__global__ void __launch_bounds__(kThreads)
    select_top_keys(uint64_t* keys, unsigned score_count, NmsState* state) {
  __shared__ unsigned histogram[kThreads], remaining, write_count;
  __shared__ uint64_t threshold_key;
  keys += size_t{blockIdx.y} * score_count;
  const unsigned count = state[blockIdx.y].candidate_count;
  if (count <= kCandidateLimit) return;
  if (threadIdx.x == 0) threshold_key = 0, remaining = kCandidateLimit, write_count = 0;
  for (int shift = 56; shift >= 0; shift -= 8) {
    histogram[threadIdx.x] = 0;
    __syncthreads();
    const uint64_t prefix = threshold_key;
#pragma unroll 8
    for (unsigned i = threadIdx.x; i < count; i += kThreads) {
      const uint64_t digit = (keys[i] ^ prefix) >> shift;
      if (digit < 256) atomicAdd(&histogram[digit], 1u);
    }
    __syncthreads();
    if (threadIdx.x == 0) {
      unsigned byte = 0;
      while (histogram[byte] < remaining) remaining -= histogram[byte++];
      threshold_key |= uint64_t{byte} << shift;
    }
    __syncthreads();
  }
  for (unsigned first = 0; first < count; first += kThreads) {
    const uint64_t key = first + threadIdx.x < count ? keys[first + threadIdx.x] : ~uint64_t{0};
    __syncthreads();
    if (key <= threshold_key) keys[atomicAdd(&write_count, 1u)] = key;
  }
  if (threadIdx.x == 0) state[blockIdx.y].candidate_count = kCandidateLimit;
}

// These two kernels write the candidates to `ranked`, in descending order of score.
__global__ void __launch_bounds__(kRankingThreads)
    rank_predictions(Predictions input, const uint64_t* keys, const NmsState* state,
                     Detection* ranked, unsigned capacity) {
  const size_t start = blockIdx.y * input.cell_count * input.kind_count;
  input.scores += start;
  input.offsets += 4 * start;
  rank_keys(
      state[blockIdx.y].candidate_count, [&](unsigned i) { return keys[start + i]; },
      [&](uint64_t key, unsigned rank) {
        ranked[size_t{blockIdx.y} * capacity + rank] = get_candidate(input, uint32_t(key));
      });
}

__global__ void __launch_bounds__(kRankingThreads)
    rank_boxes(ScoredBoxes input, NmsState* state, Detection* ranked) {
  if (blockIdx.x == 0 && threadIdx.x == 0) *state = {unsigned(input.count), 0, 0};
  rank_keys(
      unsigned(input.count), [&](unsigned i) { return make_ranking_key(input.scores[i], i); },
      [&](uint64_t key, unsigned rank) { ranked[rank] = get_candidate(input, uint32_t(key)); });
}

// A tile of higher-ranked boxes in shared memory. All lanes of a warp read the same entry.
struct BoxTile {
  float4 edges[kTileSize];
  struct alignas(8) {
    float area;
    int32_t kind;
  } attributes[kTileSize];

  __device__ void store(unsigned index, const Detection& detection) {
    edges[index] = {detection.box.left, detection.box.top, detection.box.right,
                    detection.box.bottom};
    attributes[index] = {compute_area(detection.box), detection.kind};
  }

  __device__ bool suppresses(unsigned index, const Detection& detection, float max_iou) const {
    const float4 a = edges[index];
    const auto [stored_area, kind] = attributes[index];
    const Box& b = detection.box;
    const float intersection = fmaxf(fminf(a.z, b.right) - fmaxf(a.x, b.left), 0.0f) *
                               fmaxf(fminf(a.w, b.bottom) - fmaxf(a.y, b.top), 0.0f);
    return (kind == detection.kind) &
           (max_iou * (stored_area + compute_area(b) - intersection) < intersection);
  }
};

__device__ void write_detection(const NmsOutput& out, unsigned index, const Detection& detection) {
  if (index >= out.capacity) return;
  const size_t offset = blockIdx.y * out.capacity + index;
  if (out.boxes) {
    out.boxes[offset] = detection.box;
    out.scores[offset] = detection.score;
    out.kinds[offset] = detection.kind;
  }
  if (out.indices) out.indices[offset] = detection.index;
}

// Greedy NMS of `ranked` into `kept`, both (batch_size, capacity), and into `out`. Tiles are
// claimed in order, so the tile that a block waits for is always in progress: there is no deadlock.
__global__ void __launch_bounds__(kThreads)
    suppress_tiles(const Detection* ranked, Detection* kept, unsigned capacity, NmsState* state,
                   float max_iou, NmsOutput out) {
  __shared__ BoxTile box_tile;
  __shared__ unsigned claimed_tile, snapshot, keep_masks[kTileWords];
  ranked += size_t{blockIdx.y} * capacity;
  kept += size_t{blockIdx.y} * capacity;
  state += blockIdx.y;
  volatile unsigned& published = state->published;
  const unsigned count = state->candidate_count, warp = threadIdx.x / kWarpSize;
  const unsigned lower_lanes = (1u << threadIdx.x % kWarpSize) - 1;
  if (count == 0 && blockIdx.x == 0 && threadIdx.x == 0) out.counts[blockIdx.y] = 0;

  for (;;) {
    if (threadIdx.x == 0) claimed_tile = atomicAdd(&state->next_tile, 1u);
    __syncthreads();
    const unsigned tile = claimed_tile, rank = tile * kTileSize + threadIdx.x;
    if (tile * kTileSize >= count) return;
    const Detection detection = ranked[min(rank, count - 1)];
    box_tile.store(threadIdx.x, detection);
    __syncthreads();

    // One bit for each higher-ranked box of this tile that would suppress this thread's box.
    unsigned suppressor_masks[kTileWords] = {};
#pragma unroll
    for (unsigned word = 0; word < kTileWords; ++word) {
      if (word > warp) continue;
#pragma unroll 8
      for (unsigned bit = 0; bit < kWarpSize; ++bit) {
        suppressor_masks[word] |=
            unsigned{box_tile.suppresses(word * kWarpSize + bit, detection, max_iou)} << bit;
      }
      if (word == warp) suppressor_masks[word] &= lower_lanes;
    }

    // Tests against the boxes kept by earlier tiles, as those are published.
    bool eligible = rank < count;
    unsigned kept_count = 0;
    for (unsigned tiles_applied = 0; tiles_applied < tile;) {
      if (threadIdx.x == 0) {
        unsigned latest;
        do latest = published;
        while (latest >> 16 == tiles_applied);
        __threadfence();
        snapshot = latest;
      }
      __syncthreads();
      const unsigned published_count = snapshot & 0xffff;
      tiles_applied = snapshot >> 16;
      do {
        const unsigned chunk_size = min(published_count - kept_count, kTileSize);
        if (threadIdx.x < chunk_size) box_tile.store(threadIdx.x, kept[kept_count + threadIdx.x]);
        __syncthreads();
#pragma unroll 8
        for (unsigned i = 0; i < chunk_size; ++i) {
          eligible &= !box_tile.suppresses(i, detection, max_iou);
        }
        kept_count += chunk_size;
        __syncthreads();
      } while (kept_count < published_count);
    }

    // Fixed-point iteration: a box is kept unless a kept box suppresses it. Each iteration resolves
    // one more link of every overlap chain, and the fixed point is the greedy result.
    bool is_kept = eligible, was_kept;
    do {
      const unsigned votes = __ballot_sync(kFullWarpMask, is_kept);
      if (!lower_lanes) keep_masks[warp] = votes;
      __syncthreads();
      unsigned suppressed = 0;
#pragma unroll
      for (unsigned word = 0; word < kTileWords; ++word) {
        suppressed |= suppressor_masks[word] & keep_masks[word];
      }
      was_kept = is_kept;
      is_kept = eligible && !suppressed;
    } while (__syncthreads_or(is_kept != was_kept));

    unsigned index = kept_count + __popc(keep_masks[warp] & lower_lanes);
    for (unsigned word = 0; word < kTileWords; ++word) {
      if (word < warp) index += __popc(keep_masks[word]);
      kept_count += __popc(keep_masks[word]);
    }
    if (is_kept) kept[index] = detection;
    __syncthreads();
    if (threadIdx.x == 0) {
      __threadfence();
      published = (tile + 1) << 16 | kept_count;
      if ((tile + 1) * kTileSize >= count) {
        out.counts[blockIdx.y] = min(kept_count, unsigned(out.capacity));
      }
    }
    // Written after publishing, so that the next tile does not wait for writes to host memory.
    if (is_kept) write_detection(out, index, detection);
  }
}

// Owns the scratch memory of one batched NMS, and enqueues its kernels.
class NmsPipeline {
 public:
  NmsPipeline(size_t candidate_count, size_t batch_size, Stream stream)
      : capacity_(unsigned(std::min(candidate_count, kMaxCandidates))),
        batch_size_(unsigned(batch_size)),
        stream_(stream),
        detections_(2 * batch_size * capacity_, stream),
        state_(batch_size, stream) {}

  void rank_candidates(const ScoredBoxes& input) const {
    launch_kernel(rank_boxes, get_ranking_grid(capacity_, 1), kRankingThreads, stream_, input,
                  state_.data(), ranked());
  }

  void rank_candidates(const Predictions& input, float min_score) const {
    const unsigned score_count = unsigned(input.cell_count * input.kind_count);
    const ScratchBuffer<uint64_t> keys(size_t{batch_size_} * score_count, stream_);
    fill_bytes(state_.data(), 0, batch_size_, stream_);
    launch_kernel(
        collect_keys, {get_grid_size(ceil_div(score_count, kThreads), 8, batch_size_), batch_size_},
        kThreads, stream_, input.scores, score_count, min_score, keys.data(), state_.data());
    if (score_count > capacity_) {
      launch_kernel(select_top_keys, {1, batch_size_}, kThreads, stream_, keys.data(), score_count,
                    state_.data());
    }
    launch_kernel(rank_predictions, get_ranking_grid(capacity_, batch_size_), kRankingThreads,
                  stream_, input, keys.data(), state_.data(), ranked(), capacity_);
  }

  void suppress(float max_iou, const NmsOutput& out) const {
    launch_kernel(suppress_tiles,
                  {get_grid_size(ceil_div(capacity_, kTileSize), 1, batch_size_), batch_size_},
                  kThreads, stream_, ranked(), kept(), capacity_, state_.data(), max_iou, out);
  }

  std::vector<Detection> suppress_and_download(float max_iou) const {
    const ScratchBuffer<int32_t> counts(1, stream_);
    suppress(max_iou, {nullptr, nullptr, nullptr, nullptr, counts.data(), capacity_});
    int32_t count;
    counts.download(&count, 1);
    std::vector<Detection> detections(count);
    detections_.download(detections.data(), detections.size());
    return detections;
  }

 private:
  Detection* kept() const { return detections_.data(); }
  Detection* ranked() const { return kept() + size_t{batch_size_} * capacity_; }

  unsigned capacity_, batch_size_;
  Stream stream_;
  ScratchBuffer<Detection> detections_;
  ScratchBuffer<NmsState> state_;
};

}  // namespace

void nms(const ScoredBoxes& input, float max_iou, const NmsOutput& out, Stream stream) {
  const NmsPipeline pipeline(input.count, 1, stream);
  pipeline.rank_candidates(input);
  pipeline.suppress(max_iou, out);
}

void nms(const Predictions& input, size_t batch_size, float min_score, float max_iou,
         const NmsOutput& out, Stream stream) {
  const NmsPipeline pipeline(input.cell_count * input.kind_count, batch_size, stream);
  pipeline.rank_candidates(input, min_score);
  pipeline.suppress(max_iou, out);
}

std::vector<Detection> nms(const ScoredBoxes& input, float max_iou) {
  const Stream stream = get_thread_stream();
  const ScratchBuffer<Box> boxes(input.boxes, input.count, stream);
  const ScratchBuffer<float> scores(input.scores, input.count, stream);
  const ScratchBuffer<int32_t> kinds(input.kinds, input.count, stream);
  const NmsPipeline pipeline(input.count, 1, stream);
  pipeline.rank_candidates({boxes.data(), scores.data(), kinds.data(), input.count});
  return pipeline.suppress_and_download(max_iou);
}

std::vector<Detection> nms(const Predictions& input, float min_score, float max_iou) {
  const Stream stream = get_thread_stream();
  const size_t score_count = input.cell_count * input.kind_count;
  const ScratchBuffer<Cell> cells(input.cells, input.cell_count, stream);
  const ScratchBuffer<float> scores(input.scores, score_count, stream);
  const ScratchBuffer<float> offsets(input.offsets, 4 * score_count, stream);
  const NmsPipeline pipeline(score_count, 1, stream);
  pipeline.rank_candidates(
      {cells.data(), scores.data(), offsets.data(), input.cell_count, input.kind_count}, min_score);
  return pipeline.suppress_and_download(max_iou);
}

}  // namespace screenlens::cuda
