// Kernels for Rosenholtz's two clutter measures, feature congestion and subband entropy. CPU only.
#pragma once

#include <vector>

#include "screenlens/plane.h"

namespace screenlens {

struct Feature {
  Plane<float> plane;
  double noise;  // Added to the feature's variance.
};

// Computes, at each pixel, the determinant of the features' local covariance matrix.
//
//   features      1 to 3 planes, all (height, width)
//   window        separable filter: an odd number, below 1024, of positive taps. It is truncated
//     and renormalised at the image borders.
//   determinants  output, (height, width)
void compute_covariance_determinants(const std::vector<Feature>& features,
                                     const std::vector<double>& window, float* determinants);

// Returns the entropy, in nats, of a histogram of `values` with `bins` equal bins (1 to 2^20) from
// their minimum to their maximum. Returns 0 if maximum - minimum <= `noise`.
double compute_histogram_entropy(const Plane<float>& values, size_t bins, float noise);

}  // namespace screenlens
