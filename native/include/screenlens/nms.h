// Class-aware non-maximum suppression (NMS), of boxes or of the detector's raw outputs. A box's
// `kind` is its element class.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "screenlens/box.h"
#include "screenlens/device.h"
#include "screenlens/ranking.h"

namespace screenlens {

// NMS is quadratic in the candidate count, so the count is limited.
inline constexpr size_t kMaxCandidates = 32768;

struct ScoredBoxes {
  const Box* boxes;      // (count)
  const float* scores;   // (count)
  const int32_t* kinds;  // (count)
  size_t count;
};

// A cell of the detector's output grid: its centre and stride, in pixels.
struct Cell {
  float x, y, stride;
};

// The detector's raw outputs for one image.
struct Predictions {
  const Cell* cells;     // (cell_count)
  const float* scores;   // (cell_count, kind_count)
  const float* offsets;  // (cell_count, kind_count, 4); see `decode_box`.
  size_t cell_count, kind_count;
};

struct Detection {
  Box box;
  float score;
  int32_t kind;
  int32_t index;  // Flat index into the input's `scores`.
};

// Greedy NMS on host arrays. Returns, in descending order of score, the boxes whose IoU with every
// higher-ranked kept box of the same kind is at most `max_iou` (0 to 1). Of equal scores, the lower
// index ranks higher. `input.count` is at most kMaxCandidates.
std::vector<Detection> nms(const ScoredBoxes& input, float max_iou, Device device);
// Decodes the top kMaxCandidates predictions that score above `min_score`, then applies NMS.
std::vector<Detection> nms(const Predictions& input, float min_score, float max_iou, Device device);

// Device output arrays of a batched NMS. Either `indices`, or all of `boxes`, `scores` and `kinds`,
// may be null. Detections beyond `capacity` are dropped.
struct NmsOutput {
  Box* boxes;        // (batch_size, capacity)
  float* scores;     // (batch_size, capacity)
  int32_t* kinds;    // (batch_size, capacity)
  int32_t* indices;  // (batch_size, capacity)
  int32_t* counts;   // (batch_size): the number of entries written for each image.
  size_t capacity;
};

// Enqueues NMS of one image's boxes on `stream`.
void nms(const ScoredBoxes& input, float max_iou, const NmsOutput& out, Stream stream);
// Enqueues decoding and NMS of `batch_size` images (1 to kMaxGpuBatch) on `stream`. All images
// share `input.cells`; `input.scores` and `input.offsets` have a leading batch axis.
void nms(const Predictions& input, size_t batch_size, float min_score, float max_iou,
         const NmsOutput& out, Stream stream);

// Decodes the left, top, right and bottom `offsets` of `cell` into a box. Offsets are on a roughly
// square-root scale, so that one range covers both icons and drawers.
SCREENLENS_HOST_DEVICE inline Box decode_box(const Cell& cell, const float* offsets) {
  float distances[4];
  for (int side = 0; side < 4; ++side) {
    const float offset = offsets[side];
    distances[side] = cell.stride * offset * (1 + (offset < 0 ? -offset : offset));
  }
  return {cell.x - distances[0], cell.y - distances[1], cell.x + distances[2],
          cell.y + distances[3]};
}

// Returns the candidate at flat index `index` of `input`.
SCREENLENS_HOST_DEVICE inline Detection get_candidate(const ScoredBoxes& input, uint32_t index) {
  return {input.boxes[index], input.scores[index], input.kinds[index], int32_t(index)};
}

SCREENLENS_HOST_DEVICE inline Detection get_candidate(const Predictions& input, uint32_t index) {
  const uint32_t kind_count = uint32_t(input.kind_count);
  const Box box = decode_box(input.cells[index / kind_count], input.offsets + 4 * size_t{index});
  return {box, input.scores[index], int32_t(index % kind_count), int32_t(index)};
}

// Device implementations of the functions above. They assume validated arguments.
namespace cpu {
std::vector<Detection> nms(const ScoredBoxes& input, float max_iou);
std::vector<Detection> nms(const Predictions& input, float min_score, float max_iou);
}  // namespace cpu

namespace cuda {
std::vector<Detection> nms(const ScoredBoxes& input, float max_iou);
std::vector<Detection> nms(const Predictions& input, float min_score, float max_iou);
void nms(const ScoredBoxes& input, float max_iou, const NmsOutput& out, Stream stream);
void nms(const Predictions& input, size_t batch_size, float min_score, float max_iou,
         const NmsOutput& out, Stream stream);
}  // namespace cuda

}  // namespace screenlens
