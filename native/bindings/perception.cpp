// Python bindings of the image-metric kernels. _kernels.pyi documents them.
#include "../src/require.h"
#include "arrays.h"
#include "screenlens/clutter.h"
#include "screenlens/colours.h"
#include "screenlens/edges.h"
#include "screenlens/quadtree.h"

namespace screenlens::bindings {
namespace {

using namespace py::literals;
using Bytes = Array<uint8_t>;
using Counts = Array<uint32_t>;

template <class Sample>
Plane<Sample> to_plane(const py::array& array, const char* name) {
  const Sample* samples = std::is_same_v<Sample, Rgb>
                              ? get_checked_data<Sample>(array, name, {kAnySize, kAnySize, 3})
                              : get_checked_data<Sample>(array, name, {kAnySize, kAnySize});
  const Plane<Sample> plane{samples, size_t(array.shape(1)), size_t(array.shape(0))};
  require_in_range(plane.size(), 1, kMaxPlaneSize, "the number of pixels");
  return plane;
}

ColourHistogram to_histogram(const Bytes& colours, const Counts* counts) {
  return {get_checked_data<Rgb>(colours, "colours", {kAnySize, 3}),
          counts ? get_checked_data<uint32_t>(*counts, "counts", {colours.shape(0)}) : nullptr,
          size_t(colours.shape(0))};
}

py::tuple py_count_colours(const Bytes& colours, const std::optional<Counts>& counts) {
  const ColourHistogram histogram = to_histogram(colours, counts ? &*counts : nullptr);
  const auto colour_counts = call_without_gil([&] { return count_colours(histogram); });
  const Size size = Size(colour_counts.size());
  return py::make_tuple(
      extract_column<uint8_t>(colour_counts, {size, 3},
                              [](const ColourCount& entry) { return entry.colour; }),
      extract_column<uint32_t>(colour_counts, {size},
                               [](const ColourCount& entry) { return entry.count; }));
}

py::list py_compute_colour_stats(const Bytes& colours, const Counts& counts) {
  const ColourHistogram histogram = to_histogram(colours, &counts);
  py::list pairs;
  for (const ChannelStats& stats :
       call_without_gil([&] { return compute_colour_stats(histogram); })) {
    pairs.append(py::make_tuple(stats.mean, stats.stddev));
  }
  return pairs;
}

std::vector<uint64_t> py_count_pixels_per_palette_colour(const Bytes& colours, const Counts& counts,
                                                         const Bytes& palette) {
  const ColourHistogram histogram = to_histogram(colours, &counts),
                        palette_colours = to_histogram(palette, nullptr);
  return call_without_gil([&] {
    return count_pixels_per_palette_colour(histogram, palette_colours.colours,
                                           palette_colours.size);
  });
}

Counts py_cluster_colours(const Bytes& colours, const Counts& counts) {
  const ColourHistogram histogram = to_histogram(colours, &counts);
  const auto sizes = call_without_gil([&] { return cluster_colours(histogram); });
  return Counts(Size(sizes.size()), sizes.data());
}

py::tuple py_detect_edge_levels(const Bytes& grey,
                                const std::vector<std::pair<int32_t, int32_t>>& thresholds) {
  const auto plane = to_plane<uint8_t>(grey, "grey");
  std::vector<CannyThresholds> threshold_pairs;
  for (const auto& [low, high] : thresholds) threshold_pairs.push_back({low, high});
  Bytes edge_levels({grey.shape(0), grey.shape(1)});
  uint8_t* output = edge_levels.mutable_data();
  const auto counts =
      call_without_gil([&] { return detect_edge_levels(plane, threshold_pairs, output); });
  return py::make_tuple(edge_levels, counts);
}

py::tuple py_count_symmetric_keypoints(const Bytes& edge_levels, uint8_t min_level) {
  const auto plane = to_plane<uint8_t>(edge_levels, "grades");
  const Ratio ratio = call_without_gil([&] { return count_symmetric_keypoints(plane, min_level); });
  return py::make_tuple(ratio.numerator, ratio.denominator);
}

py::tuple py_count_congested_contours(const Bytes& image) {
  const auto plane = to_plane<Rgb>(image, "picture");
  const Ratio ratio = call_without_gil([&] { return count_congested_contours(plane); });
  return py::make_tuple(ratio.numerator, ratio.denominator);
}

Array<int32_t> py_compute_quadtree_leaves(const Bytes& image) {
  const auto plane = to_plane<Rgb>(image, "picture");
  const auto leaves = call_without_gil([&] { return compute_quadtree_leaves(plane); });
  return extract_column<int32_t>(leaves, {Size(leaves.size()), 4},
                                 [](const Leaf& leaf) { return leaf; });
}

Array<float> py_compute_covariance_determinants(const std::vector<Array<float>>& planes,
                                                const std::vector<double>& noise,
                                                const std::vector<double>& window) {
  require(!planes.empty() && noise.size() == planes.size(),
          "features must be non-empty, and noise must have one entry per feature");
  std::vector<Feature> features;
  for (size_t i = 0; i < planes.size(); ++i) {
    features.push_back({to_plane<float>(planes[i], "features"), noise[i]});
  }
  Array<float> determinants({planes[0].shape(0), planes[0].shape(1)});
  float* output = determinants.mutable_data();
  call_without_gil([&] { compute_covariance_determinants(features, window, output); });
  return determinants;
}

double py_compute_histogram_entropy(const Array<float>& values, size_t bins, float noise) {
  const auto plane = to_plane<float>(values, "values");
  return call_without_gil([&] { return compute_histogram_entropy(plane, bins, noise); });
}

}  // namespace

void bind_perception_kernels(py::module_& module) {
  module.def("count_colours", py_count_colours, "colours"_a, "counts"_a = py::none());
  module.def("spread_of_colours", py_compute_colour_stats, "colours"_a, "counts"_a);
  module.def("count_nearest", py_count_pixels_per_palette_colour, "colours"_a, "counts"_a,
             "palette"_a);
  module.def("cluster_colours", py_cluster_colours, "colours"_a, "counts"_a);
  module.def("grade_edges", py_detect_edge_levels, "grey"_a, "thresholds"_a);
  module.def("count_mirrored", py_count_symmetric_keypoints, "grades"_a, "least"_a);
  module.def("count_crowded", py_count_congested_contours, "picture"_a);
  module.def("quadtree_leaves", py_compute_quadtree_leaves, "picture"_a);
  module.def("local_covariance", py_compute_covariance_determinants, "features"_a, "noise"_a,
             "window"_a);
  module.def("histogram_entropy", py_compute_histogram_entropy, "values"_a, "bins"_a, "noise"_a);
}

}  // namespace screenlens::bindings
