// Quantizes vectors into the compact codes that the top-K search scans: 4 bits per dimension for
// rows, 8 for queries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "simd/loops.h"

namespace screenlens::cpu {

// Vectors are mean-centred, zero-padded to a power of two and given a fixed random rotation. That
// preserves distances and equalises the dimensions' variances, so one step size suits all
// dimensions for any distribution.
class ScalarQuantizer {
 public:
  explicit ScalarQuantizer(size_t dimensions);

  size_t padded_dimensions() const { return padded_dimensions_; }
  size_t block_bytes() const { return sizeof(BlockHeader) + 8 * padded_dimensions_; }

  // Sets the mean from `vectors`, (count, dimensions). Invalidates all existing codes.
  void fit_mean(const float* vectors, size_t count);
  // Encodes `vector`, (dimensions), into row `lane` of `block`, (block_bytes()).
  void encode_row(const float* vector, uint8_t* block, size_t lane) const;
  // Encodes `query`, (dimensions), into `weights`, (padded_dimensions()). The result's `radius` is
  // the query's quantization error.
  QuantizedQuery encode_query(const float* query, int8_t* weights) const;

 private:
  void rotate(const float* vector, float* rotated) const;

  size_t padded_dimensions_ = kMaxLanes;
  std::vector<float> mean_, signs_;
};

}  // namespace screenlens::cpu
