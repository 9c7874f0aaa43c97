// Bilinear resize with one thread per output pixel. It reproduces OpenCV's fixed-point rounding, so
// the network's input is identical on every device.
#include "runtime.cuh"
#include "screenlens/resize.h"

namespace screenlens::cuda {
namespace {

constexpr unsigned kThreads = 256;
constexpr float kWeightScale = 2048;

// The two source pixels around a sample along one axis, and their fixed-point weights.
struct Taps {
  int first, second, first_weight, second_weight;
};

// Beyond an edge, OpenCV snaps the x coordinate to the edge pixel (`snap`), but only clamps the row
// indices.
__device__ Taps compute_taps(unsigned position, double scale, int length, bool snap) {
  const float centre = float((position + 0.5) * scale - 0.5);
  const int first = int(floorf(centre));
  const float fraction = snap && (first < 0 || first >= length - 1) ? 0.0f : centre - float(first);
  return {max(first, 0), min(first + 1, length - 1), int(rintf((1 - fraction) * kWeightScale)),
          int(rintf(fraction * kWeightScale))};
}

__global__ void __launch_bounds__(kThreads)
    resize_bilinear(RgbImage source, RgbImage destination, double scale_x, double scale_y) {
  const unsigned width = unsigned(destination.width),
                 pixel_count = width * unsigned(destination.height);
  for (unsigned pixel = blockIdx.x * kThreads + threadIdx.x; pixel < pixel_count;
       pixel += gridDim.x * kThreads) {
    const Taps x = compute_taps(pixel % width, scale_x, int(source.width), true);
    const Taps y = compute_taps(pixel / width, scale_y, int(source.height), false);
#pragma unroll
    for (int channel = 0; channel < 3; ++channel) {
      const auto interpolate_row = [&](int row, int weight) {
        const uint8_t* bytes = source.bytes + row * source.width * 3 + channel;
        const int sum = bytes[3 * x.first] * x.first_weight + bytes[3 * x.second] * x.second_weight;
        return (sum >> 4) * weight >> 16;
      };
      const int fixed_point =
          interpolate_row(y.first, y.first_weight) + interpolate_row(y.second, y.second_weight);
      destination.bytes[3 * pixel + channel] = uint8_t((fixed_point + 2) >> 2);
    }
  }
}

}  // namespace

void resize(const RgbImage& source, const RgbImage& destination, Stream stream) {
  const auto get_scale = [](size_t source_size, size_t destination_size) {
    return 1 / (double(destination_size) / source_size);
  };
  launch_kernel(resize_bilinear,
                get_grid_size(ceil_div(destination.width * destination.height, kThreads), 8),
                kThreads, stream, source, destination, get_scale(source.width, destination.width),
                get_scale(source.height, destination.height));
}

}  // namespace screenlens::cuda
