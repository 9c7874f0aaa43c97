// AVX2 implementation of the `Simd` interface that loop_bodies.h documents.
#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

namespace {

struct Simd {
  static constexpr size_t kLanes = 8, kQueryBatch = 8;
  using Floats = __m256;
  using Ints = __m256i;
  struct Codes {
    __m256i low, high;
  };

  static Floats load(const float* source) { return _mm256_loadu_ps(source); }
  static void store(float* destination, Floats a) { _mm256_storeu_ps(destination, a); }
  static Floats splat(float value) { return _mm256_set1_ps(value); }
  static Floats add(Floats a, Floats b) { return _mm256_add_ps(a, b); }
  static Floats sub(Floats a, Floats b) { return _mm256_sub_ps(a, b); }
  static Floats mul(Floats a, Floats b) { return _mm256_mul_ps(a, b); }
  static Floats min(Floats a, Floats b) { return _mm256_min_ps(a, b); }
  static Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
  static uint32_t less(Floats a, Floats b) {
    return uint32_t(_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ)));
  }

  static Ints zero() { return _mm256_setzero_si256(); }
  static Floats to_floats(Ints a) { return _mm256_cvtepi32_ps(a); }
  static Codes unpack(const uint8_t* source) {
    const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(source));
    const __m256i nibble = _mm256_set1_epi8(15);
    return {_mm256_and_si256(bytes, nibble), _mm256_and_si256(_mm256_srli_epi16(bytes, 4), nibble)};
  }
  static Ints dot(Ints sums, const Codes& codes, const int8_t* weights) {
    int32_t low, high;
    memcpy(&low, weights, 4);
    memcpy(&high, weights + 4, 4);
    // Four products of a code and a weight are at most 7,620, so 16 bits cannot saturate.
    const __m256i pairs =
        _mm256_add_epi16(_mm256_maddubs_epi16(codes.low, _mm256_set1_epi32(low)),
                         _mm256_maddubs_epi16(codes.high, _mm256_set1_epi32(high)));
    return _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
  }
};

}  // namespace

#include "loop_bodies.h"

namespace screenlens::cpu {
extern const SimdKernels kAvx2Kernels = make_kernels("avx2");
}
