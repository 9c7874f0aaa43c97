#include "scalar_quantizer.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "screenlens/topk.h"

namespace screenlens::cpu {

static_assert(kMaxDimensions <= kMaxPaddedDimensions);

ScalarQuantizer::ScalarQuantizer(size_t dimensions) : mean_(dimensions), signs_(dimensions) {
  while (padded_dimensions_ < dimensions) padded_dimensions_ *= 2;
  const float normalisation = 1 / std::sqrt(float(padded_dimensions_));
  std::mt19937 rng(1);
  for (float& sign : signs_) sign = rng() & 1 ? normalisation : -normalisation;
}

void ScalarQuantizer::fit_mean(const float* vectors, size_t count) {
  std::fill(mean_.begin(), mean_.end(), 0.0f);
  for (size_t row = 0; row < count; ++row) {
    for (float& mean : mean_) mean += *vectors++ / float(count);
  }
}

// Applies random signs, then a constant-geometry Walsh-Hadamard transform, whose passes all
// vectorise.
void ScalarQuantizer::rotate(const float* vector, float* rotated) const {
  float buffer[kMaxPaddedDimensions];
  size_t pass_count = 0;
  while (size_t{1} << pass_count < padded_dimensions_) ++pass_count;
  float* source = pass_count % 2 ? buffer : rotated;
  float* destination = pass_count % 2 ? rotated : buffer;
  for (size_t d = 0; d < mean_.size(); ++d) source[d] = (vector[d] - mean_[d]) * signs_[d];
  std::fill(source + mean_.size(), source + padded_dimensions_, 0.0f);
  const size_t half = padded_dimensions_ / 2;
  for (size_t pass = 0; pass < pass_count; ++pass, std::swap(source, destination)) {
    for (size_t d = 0; d < half; ++d) {
      const float a = source[d], b = source[d + half];
      destination[2 * d] = a + b;
      destination[2 * d + 1] = a - b;
    }
  }
}

void ScalarQuantizer::encode_row(const float* vector, uint8_t* block, size_t lane) const {
  float rotated[kMaxPaddedDimensions];
  rotate(vector, rotated);
  get_simd_kernels().encode_row(rotated, padded_dimensions_, block, lane);
}

QuantizedQuery ScalarQuantizer::encode_query(const float* query, int8_t* weights) const {
  float rotated[kMaxPaddedDimensions];
  rotate(query, rotated);
  float max_magnitude = 0;
  for (size_t d = 0; d < padded_dimensions_; ++d) {
    max_magnitude = std::max(max_magnitude, std::fabs(rotated[d]));
  }
  const float scale = max_magnitude / 127 + 1e-18f;

  double weight_sum = 0, squared_norm = 0, squared_error = 0;
  for (size_t d = 0; d < padded_dimensions_; ++d) {
    weights[d] = int8_t(std::lround(rotated[d] / scale));
    const double dequantized = double(weights[d]) * scale;
    weight_sum += weights[d];
    squared_norm += dequantized * dequantized;
    squared_error += (dequantized - rotated[d]) * (dequantized - rotated[d]);
  }
  // The last term covers squares that underflow a float.
  const double error =
      std::sqrt(squared_error) + kRoundingTolerance * std::sqrt(squared_norm) + 1e-17;
  return {weights, 2 * scale, float(7.5 * weight_sum), float(squared_norm), float(error)};
}

}  // namespace screenlens::cpu
