// Argument validation for the entry points. Each function throws std::invalid_argument on failure.
#pragma once

#include <cmath>
#include <cstddef>
#include <stdexcept>
#include <string>

namespace screenlens {

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

inline void require_in_range(size_t value, size_t min_value, size_t max_value, const char* name) {
  if (value < min_value || value > max_value) {
    throw std::invalid_argument(std::string(name) + " must be from " + std::to_string(min_value) +
                                " to " + std::to_string(max_value));
  }
}

// Requires `count` floats of magnitude at most 1e15, which keeps areas and squared distances
// finite.
inline void require_bounded_floats(const void* floats, size_t count, const char* name) {
  const float* values = static_cast<const float*>(floats);
  int all_bounded = 1;
  for (size_t i = 0; i < count; ++i) all_bounded &= std::fabs(values[i]) <= 1e15f;
  if (!all_bounded) {
    throw std::invalid_argument(std::string(name) + " must be finite and within 1e15");
  }
}

}  // namespace screenlens
