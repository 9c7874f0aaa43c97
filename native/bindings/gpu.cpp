// Python bindings of the kernels that take device arrays. _kernels.pyi documents them.
#include "arrays.h"
#include "screenlens/nms.h"
#include "screenlens/raster.h"
#include "screenlens/resize.h"
#include "screenlens/topk.h"

using namespace pybind11::literals;

namespace screenlens::bindings {
namespace {

template <class T>
constexpr const char* kTypestr = std::is_same_v<T, float>     ? "<f4"
                                 : std::is_same_v<T, int32_t> ? "<i4"
                                 : std::is_same_v<T, int64_t> ? "<i8"
                                                              : "|u1";

// A typed view of an object's `__cuda_array_interface__`. The constructor validates its dtype,
// contiguity and shape.
template <class T>
class DeviceArray {
 public:
  DeviceArray(const py::handle& array, const char* name,
              std::initializer_list<Size> expected_shape) {
    const py::object attribute = py::getattr(array, "__cuda_array_interface__", py::none());
    if (attribute.is_none()) {
      throw py::type_error(std::string(name) + " must be an array on the GPU");
    }
    const py::dict array_interface(attribute);
    const bool contiguous =
        !array_interface.contains("strides") || array_interface["strides"].is_none();
    if (!contiguous || array_interface["typestr"].cast<std::string>() != kTypestr<T>) {
      throw std::invalid_argument(std::string(name) + " must be contiguous, and of the type " +
                                  py::str(py::dtype::of<T>()).cast<std::string>());
    }
    shape_ = array_interface["shape"].cast<std::vector<Size>>();
    require_shape(shape_.data(), shape_.size(), name, expected_shape);
    address_ = array_interface["data"].cast<py::tuple>()[0].cast<uintptr_t>();
  }

  Size operator[](size_t axis) const { return shape_[axis]; }

  template <class Item = T>
  Item* data() const {
    // A misaligned access would invalidate the CUDA context of the whole process.
    if (address_ % alignof(Item)) {
      throw std::invalid_argument("a device array's address is not aligned to its item type");
    }
    return reinterpret_cast<Item*>(address_);
  }

 private:
  std::vector<Size> shape_;
  uintptr_t address_;
};

using ObjectRef = const py::object&;

Stream to_stream(uintptr_t handle) { return reinterpret_cast<Stream>(handle); }

RgbImage to_rgb_image(ObjectRef array, const char* name) {
  const DeviceArray<uint8_t> bytes(array, name, {kAnySize, kAnySize, 3});
  return {bytes.data(), size_t(bytes[1]), size_t(bytes[0])};
}

void resize_image(ObjectRef image, ObjectRef resized, uintptr_t stream) {
  const RgbImage source = to_rgb_image(image, "picture"),
                 destination = to_rgb_image(resized, "resized");
  call_without_gil([&] { resize(source, destination, to_stream(stream)); });
}

void suppress_boxes(ObjectRef boxes, ObjectRef scores, ObjectRef kinds, float max_iou,
                    ObjectRef kept, ObjectRef count, uintptr_t stream) {
  const DeviceArray<float> box_array(boxes, "boxes", {kAnySize, 4});
  const DeviceArray<int32_t> indices(kept, "kept", {kAnySize});
  const ScoredBoxes input{
      box_array.data<Box>(), DeviceArray<float>(scores, "scores", {box_array[0]}).data(),
      DeviceArray<int32_t>(kinds, "kinds", {box_array[0]}).data(), size_t(box_array[0])};
  const NmsOutput out{nullptr,
                      nullptr,
                      nullptr,
                      indices.data(),
                      DeviceArray<int32_t>(count, "count", {1}).data(),
                      size_t(indices[0])};
  call_without_gil([&] { nms(input, max_iou, out, to_stream(stream)); });
}

void suppress_predictions(ObjectRef cells, ObjectRef scores, ObjectRef offsets, float min_score,
                          float max_iou, ObjectRef boxes, ObjectRef kept_scores, ObjectRef kinds,
                          ObjectRef counts, uintptr_t stream) {
  const DeviceArray<float> cell_array(cells, "cells", {kAnySize, 3});
  const DeviceArray<float> score_array(scores, "scores", {kAnySize, cell_array[0], kAnySize});
  const Size batch_size = score_array[0];
  const DeviceArray<float> offset_array(offsets, "offsets",
                                        {batch_size, cell_array[0], 4 * score_array[2]});
  const DeviceArray<float> box_array(boxes, "boxes", {batch_size, kAnySize, 4});
  const Predictions input{cell_array.data<Cell>(), score_array.data(), offset_array.data(),
                          size_t(cell_array[0]), size_t(score_array[2])};
  const NmsOutput out{box_array.data<Box>(),
                      DeviceArray<float>(kept_scores, "best", {batch_size, box_array[1]}).data(),
                      DeviceArray<int32_t>(kinds, "kinds", {batch_size, box_array[1]}).data(),
                      nullptr,
                      DeviceArray<int32_t>(counts, "counts", {batch_size}).data(),
                      size_t(box_array[1])};
  call_without_gil(
      [&] { nms(input, size_t(batch_size), min_score, max_iou, out, to_stream(stream)); });
}

void rasterise_layouts(ObjectRef boxes, ObjectRef colours, ObjectRef counts, ObjectRef images,
                       uintptr_t stream, ObjectRef kinds, std::pair<float, float> size) {
  const DeviceArray<float> box_array(boxes, "boxes", {kAnySize, kAnySize, 4});
  const Size count = box_array[0], capacity = box_array[1];
  const Size side = DeviceArray<uint8_t>(images, "pictures", {count, kAnySize, kAnySize, 4})[1];
  const DeviceArray<uint8_t> image_array(images, "pictures", {count, side, side, 4});
  const bool by_kind = !kinds.is_none();
  const auto colour_array = by_kind
                                ? DeviceArray<uint8_t>(colours, "colours", {kAnySize, 4})
                                : DeviceArray<uint8_t>(colours, "colours", {count, capacity, 4});
  const LayoutBatch layouts{
      size_t(count),
      size_t(capacity),
      DeviceArray<int32_t>(counts, "counts", {count}).data(),
      box_array.data<Box>(),
      colour_array.data<Rgba>(),
      size_t(by_kind ? colour_array[0] : count * capacity),
      by_kind ? DeviceArray<int32_t>(kinds, "kinds", {count, capacity}).data() : nullptr,
      size.first,
      size.second};
  uint32_t* pixels = image_array.data<uint32_t>();
  call_without_gil([&] { rasterise(layouts, size_t(side), pixels, to_stream(stream)); });
}

void search_vectors(const VectorIndex& index, ObjectRef queries, ObjectRef distances,
                    ObjectRef rows, uintptr_t stream, const OptionalMask& allowed) {
  const DeviceArray<float> query_array(queries, "queries", {kAnySize, Size(index.dimensions())});
  const DeviceArray<float> distance_array(distances, "distances", {query_array[0], kAnySize});
  const DeviceNeighbours neighbours{
      distance_array.data(),
      DeviceArray<int64_t>(rows, "rows", {query_array[0], distance_array[1]}).data()};
  const float* data = query_array.data();
  const std::optional<RowFlags> flags = to_row_flags(allowed);
  call_without_gil([&] {
    index.search(data, size_t(query_array[0]), size_t(distance_array[1]), flags, neighbours,
                 to_stream(stream));
  });
}

}  // namespace

void bind_gpu_kernels(py::module_& module) {
  module.def("gpu_resize", resize_image, "picture"_a, "resized"_a, "stream"_a);
  module.def("gpu_nms", suppress_boxes, "boxes"_a, "scores"_a, "kinds"_a, "max_iou"_a, "kept"_a,
             "count"_a, "stream"_a);
  module.def("gpu_decode_and_nms", suppress_predictions, "cells"_a, "scores"_a, "offsets"_a,
             "min_score"_a, "max_iou"_a, "boxes"_a, "best"_a, "kinds"_a, "counts"_a, "stream"_a);
  module.def("gpu_rasterise", rasterise_layouts, "boxes"_a, "colours"_a, "counts"_a, "pictures"_a,
             "stream"_a, "kinds"_a = py::none(), "size"_a = std::pair(1.0f, 1.0f));
  module.def("gpu_search", search_vectors, "index"_a, "queries"_a, "distances"_a, "rows"_a,
             "stream"_a, "allowed"_a = py::none());
}

}  // namespace screenlens::bindings
