// Scalar implementation of the `Simd` interface that loop_bodies.h documents.
#include <stddef.h>
#include <stdint.h>

namespace {

struct Simd {
  static constexpr size_t kLanes = 1, kQueryBatch = 4;
  using Floats = float;
  using Ints = int32_t;
  using Codes = const uint8_t*;

  static Floats load(const float* source) { return *source; }
  static void store(float* destination, Floats a) { *destination = a; }
  static Floats splat(float value) { return value; }
  static Floats add(Floats a, Floats b) { return a + b; }
  static Floats sub(Floats a, Floats b) { return a - b; }
  static Floats mul(Floats a, Floats b) { return a * b; }
  static Floats min(Floats a, Floats b) { return a < b ? a : b; }
  static Floats max(Floats a, Floats b) { return a > b ? a : b; }
  static uint32_t less(Floats a, Floats b) { return a < b; }

  static Ints zero() { return 0; }
  static Floats to_floats(Ints a) { return float(a); }
  static Codes unpack(const uint8_t* source) { return source; }
  static Ints dot(Ints sum, Codes codes, const int8_t* weights) {
    for (int i = 0; i < 4; ++i) {
      sum += (codes[i] & 15) * weights[i] + (codes[i] >> 4) * weights[i + 4];
    }
    return sum;
  }
};

}  // namespace

#include "loop_bodies.h"

namespace screenlens::cpu {
extern const SimdKernels kPortableKernels = make_kernels("portable");
}
