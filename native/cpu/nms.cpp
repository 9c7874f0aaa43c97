#include "screenlens/nms.h"

#include <algorithm>
#include <array>

#include "simd/loops.h"

namespace screenlens::cpu {
namespace {

// The boxes of one kind that NMS has kept so far, as a structure of arrays.
class KeptBoxes {
 public:
  explicit KeptBoxes(size_t capacity) : pitch_(capacity + kMaxLanes), values_(5 * pitch_) {
    float* first = values_.data();
    columns_ = {first, first + pitch_, first + 2 * pitch_, first + 3 * pitch_, first + 4 * pitch_};
  }

  // Adds `box` and returns true, unless its IoU with a kept box exceeds `max_iou`.
  bool try_add(const Box& box, float max_iou) {
    const float box_area = compute_area(box);
    if (kernels_.overlaps_any(box, box_area, columns_, count_, max_iou)) return false;
    columns_.left[count_] = box.left;
    columns_.top[count_] = box.top;
    columns_.right[count_] = box.right;
    columns_.bottom[count_] = box.bottom;
    columns_.area[count_++] = box_area;
    return true;
  }

  void clear() {
    for (size_t column = 0; column < 5; ++column) {
      std::fill_n(&values_[column * pitch_], count_, 0.0f);
    }
    count_ = 0;
  }

 private:
  const SimdKernels& kernels_ = get_simd_kernels();
  size_t pitch_, count_ = 0;
  std::vector<float> values_;
  BoxColumns columns_;
};

// Ranks the candidates, groups them by kind and runs greedy NMS on each group. `keys` must be in
// index order.
template <class Input>
std::vector<Detection> suppress(const Input& input, std::vector<uint64_t> keys, float max_iou) {
  sort_by_high_32_bits(keys);
  keys.resize(std::min(keys.size(), kMaxCandidates));
  std::vector<Detection> ranked(keys.size());
  for (size_t rank = 0; rank < keys.size(); ++rank) {
    ranked[rank] = get_candidate(input, uint32_t(keys[rank]));
    keys[rank] = uint64_t{uint32_t(ranked[rank].kind)} << 32 | rank;
  }
  sort_by_high_32_bits(keys);

  KeptBoxes kept_boxes(keys.size());
  std::vector<uint8_t> is_kept(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    if (i > 0 && keys[i] >> 32 != keys[i - 1] >> 32) kept_boxes.clear();
    const uint32_t rank = uint32_t(keys[i]);
    is_kept[rank] = kept_boxes.try_add(ranked[rank].box, max_iou);
  }

  size_t kept_count = 0;
  for (size_t rank = 0; rank < ranked.size(); ++rank) {
    ranked[kept_count] = ranked[rank];
    kept_count += is_kept[rank];
  }
  ranked.resize(kept_count);
  return ranked;
}

}  // namespace

std::vector<Detection> nms(const ScoredBoxes& input, float max_iou) {
  std::vector<uint64_t> keys(input.count);
  for (uint32_t i = 0; i < input.count; ++i) keys[i] = make_ranking_key(input.scores[i], i);
  return suppress(input, std::move(keys), max_iou);
}

std::vector<Detection> nms(const Predictions& input, float min_score, float max_iou) {
  const size_t total = input.cell_count * input.kind_count;
  std::vector<uint64_t> keys;
  std::array<uint32_t, 4096> indices;
  for (size_t first = 0; first < total; first += indices.size()) {
    const size_t count = std::min(indices.size(), total - first);
    const size_t match_count = get_simd_kernels().find_indices_above(input.scores + first, count,
                                                                     min_score, indices.data());
    for (size_t i = 0; i < match_count; ++i) {
      const uint32_t index = uint32_t(first + indices[i]);
      keys.push_back(make_ranking_key(input.scores[index], index));
    }
  }
  return suppress(input, std::move(keys), max_iou);
}

}  // namespace screenlens::cpu
