// Conversions between NumPy arrays and the kernels' structs.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "screenlens/topk.h"

namespace screenlens::bindings {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Size = py::ssize_t;
constexpr Size kAnySize = -1;

// Throws std::invalid_argument unless `sizes`, (axis_count), equals `shape`. kAnySize is a
// wildcard.
inline void require_shape(const Size* sizes, size_t axis_count, const char* name,
                          std::initializer_list<Size> shape) {
  const auto matches = [](Size expected, Size actual) {
    return expected == kAnySize || expected == actual;
  };
  if (std::equal(shape.begin(), shape.end(), sizes, sizes + axis_count, matches)) return;
  std::string expected;
  for (const Size size : shape) {
    expected += (expected.empty() ? "" : ", ") + (size == kAnySize ? "n" : std::to_string(size));
  }
  throw std::invalid_argument(std::string(name) + " must have the shape (" + expected + ")");
}

// Validates the shape of `array` and returns its data as an array of Item.
template <class Item>
const Item* get_checked_data(const py::array& array, const char* name,
                             std::initializer_list<Size> shape) {
  require_shape(array.shape(), size_t(array.ndim()), name, shape);
  return reinterpret_cast<const Item*>(array.data());
}

// No forcecast: an array of row IDs passed by mistake must not be accepted as a boolean mask.
using OptionalMask = std::optional<py::array_t<bool, py::array::c_style>>;

inline std::optional<RowFlags> to_row_flags(const OptionalMask& allowed) {
  if (!allowed) return std::nullopt;
  return RowFlags{get_checked_data<uint8_t>(*allowed, "allowed", {kAnySize}),
                  size_t(allowed->size())};
}

template <class Function>
auto call_without_gil(const Function& function) {
  py::gil_scoped_release released;
  return function();
}

// Returns an array of `shape` that holds `get_field(item)` for each of `items`.
template <class T, class Item, class GetField>
Array<T> extract_column(const std::vector<Item>& items, std::vector<Size> shape,
                        GetField get_field) {
  Array<T> result(std::move(shape));
  auto* output = reinterpret_cast<decltype(get_field(items[0]))*>(result.mutable_data());
  for (const Item& item : items) *output++ = get_field(item);
  return result;
}

void bind_gpu_kernels(py::module_& module);
void bind_perception_kernels(py::module_& module);

}  // namespace screenlens::bindings
