// The Python extension module. Shapes are validated here, and values at each kernel's entry point.
// _kernels.pyi documents the API.
#include <cmath>

#include "arrays.h"
#include "screenlens/nms.h"
#include "screenlens/png.h"
#include "screenlens/raster.h"
#include "screenlens/topk.h"

using namespace pybind11::literals;
using namespace screenlens;
using namespace screenlens::bindings;

namespace {

Device parse_device(std::string_view name) {
  if (name == "cpu") return Device::cpu;
  if (name == "cuda") return Device::cuda;
  throw std::invalid_argument("device must be 'cpu' or 'cuda'");
}

Array<int64_t> suppress_boxes(const Array<float>& boxes, const Array<float>& scores,
                              const Array<int32_t>& kinds, float max_iou, std::string_view device) {
  const ScoredBoxes input{get_checked_data<Box>(boxes, "boxes", {kAnySize, 4}),
                          get_checked_data<float>(scores, "scores", {boxes.shape(0)}),
                          get_checked_data<int32_t>(kinds, "kinds", {boxes.shape(0)}),
                          size_t(boxes.shape(0))};
  const auto kept = call_without_gil([&] { return nms(input, max_iou, parse_device(device)); });
  return extract_column<int64_t>(kept, {Size(kept.size())}, [](const Detection& detection) {
    return int64_t{detection.index};
  });
}

py::tuple suppress_predictions(const Array<float>& cells, const Array<float>& scores,
                               const Array<float>& offsets, float min_score, float max_iou,
                               std::string_view device) {
  const Predictions input{
      get_checked_data<Cell>(cells, "cells", {kAnySize, 3}),
      get_checked_data<float>(scores, "scores", {cells.shape(0), kAnySize}),
      get_checked_data<float>(offsets, "offsets", {cells.shape(0), 4 * scores.shape(1)}),
      size_t(cells.shape(0)), size_t(scores.shape(1))};
  const auto kept =
      call_without_gil([&] { return nms(input, min_score, max_iou, parse_device(device)); });
  const Size count = Size(kept.size());
  return py::make_tuple(
      extract_column<float>(kept, {count, 4},
                            [](const Detection& detection) { return detection.box; }),
      extract_column<float>(kept, {count},
                            [](const Detection& detection) { return detection.score; }),
      extract_column<int32_t>(kept, {count},
                              [](const Detection& detection) { return detection.kind; }));
}

Array<uint8_t> rasterise_layout(const Array<float>& boxes, const Array<uint8_t>& colours, int side,
                                std::string_view device) {
  const Layout layout{get_checked_data<Box>(boxes, "boxes", {kAnySize, 4}),
                      get_checked_data<Rgba>(colours, "colours", {boxes.shape(0), 4}),
                      size_t(boxes.shape(0))};
  const Size clamped_side = std::clamp(side, 1, kMaxRasterSide);
  // Aligns to 64 bytes: NumPy aligns to 16, and SIMD accesses across cache lines take twice as
  // long.
  Array<uint8_t> buffer(clamped_side * clamped_side * 4 + 63);
  uint8_t* aligned = buffer.mutable_data() + (0 - uintptr_t(buffer.data())) % 64;
  Array<uint8_t> image({clamped_side, clamped_side, Size{4}}, aligned, buffer);
  Rgba* pixels = reinterpret_cast<Rgba*>(aligned);
  call_without_gil([&] { rasterise(layout, side, pixels, parse_device(device)); });
  return image;
}

py::object unfilter_rows(const Array<uint8_t>& filtered, uint32_t width, uint32_t height,
                         uint32_t channels) {
  const FilteredRows rows{get_checked_data<uint8_t>(filtered, "filtered", {kAnySize}),
                          size_t(filtered.size()), width, height, channels};
  Array<uint8_t> image({Size{height}, Size{width}, Size{3}});
  uint8_t* rgb = image.mutable_data();
  if (call_without_gil([&] { return unfilter_png(rows, rgb); })) return std::move(image);
  return py::none();
}

void add_vectors(VectorIndex& index, const Array<float>& vectors) {
  const float* data =
      get_checked_data<float>(vectors, "vectors", {kAnySize, Size(index.dimensions())});
  const size_t count = size_t(vectors.shape(0));
  call_without_gil([&] { index.add(data, count); });
}

Array<float> read_vectors(const VectorIndex& index, const Array<int64_t>& rows) {
  // Copied, so that no other thread can change a row ID after it is validated.
  const int64_t* row_data = get_checked_data<int64_t>(rows, "rows", {kAnySize});
  const std::vector<int64_t> row_ids(row_data, row_data + rows.size());
  Array<float> vectors({rows.size(), Size(index.dimensions())});
  float* data = vectors.mutable_data();
  call_without_gil([&] { index.read(row_ids.data(), row_ids.size(), data); });
  return vectors;
}

py::tuple search_vectors(const VectorIndex& index, const Array<float>& queries, size_t k,
                         const OptionalMask& allowed) {
  const float* data =
      get_checked_data<float>(queries, "queries", {kAnySize, Size(index.dimensions())});
  const Size count = queries.shape(0);
  const std::optional<RowFlags> flags = to_row_flags(allowed);
  const auto [neighbours_per_query, neighbours] =
      call_without_gil([&] { return index.search(data, size_t(count), k, flags); });
  const std::vector<Size> shape{count, Size(neighbours_per_query)};
  return py::make_tuple(extract_column<float>(neighbours, shape,
                                              [](const Neighbour& neighbour) {
                                                return std::sqrt(neighbour.squared_distance);
                                              }),
                        extract_column<int64_t>(neighbours, shape, [](const Neighbour& neighbour) {
                          return int64_t{neighbour.row};
                        }));
}

}  // namespace

PYBIND11_MODULE(_kernels, module) {
  using ReleaseGil = py::call_guard<py::gil_scoped_release>;
  py::register_exception<DeviceError>(module, "DeviceError", PyExc_RuntimeError);

  module.attr("BUILT_WITH_CUDA") = kBuiltWithCuda;
  module.attr("MAX_NEIGHBOURS") = kMaxNeighbours;
  module.attr("MAX_NMS_BOXES") = kMaxCandidates;
  module.def("gpu_names", list_gpu_names, ReleaseGil());
  module.def("require_gpu", [] { require_device(Device::cuda); }, ReleaseGil());
  module.def("instruction_sets", list_instruction_sets);
  module.def("instruction_set", get_instruction_set);
  module.def("use_instruction_set", set_instruction_set, "name"_a);

  module.def("nms", suppress_boxes, "boxes"_a, "scores"_a, "kinds"_a, "max_iou"_a,
             "device"_a = "cpu");
  module.def("decode_and_nms", suppress_predictions, "cells"_a, "scores"_a, "offsets"_a,
             "min_score"_a, "max_iou"_a, "device"_a = "cpu");
  module.def("rasterise", rasterise_layout, "boxes"_a, "colours"_a, "side"_a, "device"_a = "cpu");
  module.def("unfilter_png", unfilter_rows, "filtered"_a, "width"_a, "height"_a, "channels"_a);
  bind_perception_kernels(module);

  py::class_<VectorIndex>(module, "VectorIndex")
      .def(py::init([](size_t dimensions, std::string_view device, size_t thread_count) {
             return std::make_unique<VectorIndex>(dimensions, parse_device(device), thread_count);
           }),
           "dimensions"_a, "device"_a = "cpu", "threads"_a = 1)
      .def("__len__", &VectorIndex::size, ReleaseGil())
      .def("add", add_vectors, "vectors"_a)
      .def("remove", &VectorIndex::remove, "row"_a, ReleaseGil())
      .def("vectors", read_vectors, "rows"_a)
      .def("search", search_vectors, "queries"_a, "k"_a, "allowed"_a = py::none());
  bind_gpu_kernels(module);
}
