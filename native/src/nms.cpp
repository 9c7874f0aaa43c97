#include "screenlens/nms.h"

#include "require.h"

namespace screenlens {
namespace {

template <class Input, class... Thresholds>
std::vector<Detection> dispatch_nms(Device device, const Input& input, Thresholds... thresholds) {
  require_device(device);
  if constexpr (kBuiltWithCuda) {
    if (device == Device::cuda) return cuda::nms(input, thresholds...);
  }
  return cpu::nms(input, thresholds...);
}

void require_valid_iou(float max_iou) {
  require(max_iou >= 0 && max_iou <= 1, "max_iou must be from 0 to 1");
}

void validate_arguments(const ScoredBoxes& input, float max_iou) {
  require_valid_iou(max_iou);
  require_in_range(input.count, 0, kMaxCandidates, "the number of boxes");
}

void validate_arguments(const Predictions& input, float min_score, float max_iou) {
  require_valid_iou(max_iou);
  require(!std::isnan(min_score), "min_score must be a number");
  require_in_range(input.cell_count * input.kind_count, 0, INT32_MAX,
                   "the number of scores per image");
}

}  // namespace

std::vector<Detection> nms(const ScoredBoxes& input, float max_iou, Device device) {
  validate_arguments(input, max_iou);
  require_bounded_floats(input.boxes, 4 * input.count, "boxes");
  require_bounded_floats(input.scores, input.count, "scores");
  return dispatch_nms(device, input, max_iou);
}

std::vector<Detection> nms(const Predictions& input, float min_score, float max_iou,
                           Device device) {
  validate_arguments(input, min_score, max_iou);
  std::vector<Detection> detections = dispatch_nms(device, input, min_score, max_iou);
  // Validating only the kept boxes avoids a pass over every offset.
  for (const Detection& detection : detections) {
    require_bounded_floats(&detection.box, 4, "decoded boxes");
  }
  return detections;
}

void nms(const ScoredBoxes& input, float max_iou, const NmsOutput& out, Stream stream) {
  validate_arguments(input, max_iou);
  require_device(Device::cuda);
  if constexpr (kBuiltWithCuda) cuda::nms(input, max_iou, out, stream);
}

void nms(const Predictions& input, size_t batch_size, float min_score, float max_iou,
         const NmsOutput& out, Stream stream) {
  validate_arguments(input, min_score, max_iou);
  require_in_range(batch_size, 1, kMaxGpuBatch, "the number of images");
  require_device(Device::cuda);
  if constexpr (kBuiltWithCuda) cuda::nms(input, batch_size, min_score, max_iou, out, stream);
}

}  // namespace screenlens
