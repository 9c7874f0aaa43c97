// AVX-512 (VNNI) implementation of the `Simd` interface that loop_bodies.h documents.
#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

namespace {

struct Simd {
  static constexpr size_t kLanes = 16, kQueryBatch = 8;
  using Floats = __m512;
  using Ints = __m512i;
  struct Codes {
    __m512i low, high;
  };

  static Floats load(const float* source) { return _mm512_loadu_ps(source); }
  static void store(float* destination, Floats a) { _mm512_storeu_ps(destination, a); }
  static Floats splat(float value) { return _mm512_set1_ps(value); }
  static Floats add(Floats a, Floats b) { return _mm512_add_ps(a, b); }
  static Floats sub(Floats a, Floats b) { return _mm512_sub_ps(a, b); }
  static Floats mul(Floats a, Floats b) { return _mm512_mul_ps(a, b); }
  static Floats min(Floats a, Floats b) { return _mm512_min_ps(a, b); }
  static Floats max(Floats a, Floats b) { return _mm512_max_ps(a, b); }
  static uint32_t less(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }

  static Ints zero() { return _mm512_setzero_si512(); }
  static Floats to_floats(Ints a) { return _mm512_cvtepi32_ps(a); }
  static Codes unpack(const uint8_t* source) {
    const __m512i bytes = _mm512_loadu_si512(source), nibble = _mm512_set1_epi8(15);
    return {_mm512_and_si512(bytes, nibble), _mm512_and_si512(_mm512_srli_epi16(bytes, 4), nibble)};
  }
  static Ints dot(Ints sums, const Codes& codes, const int8_t* weights) {
    int32_t low, high;
    memcpy(&low, weights, 4);
    memcpy(&high, weights + 4, 4);
    sums = _mm512_dpbusd_epi32(sums, codes.low, _mm512_set1_epi32(low));
    return _mm512_dpbusd_epi32(sums, codes.high, _mm512_set1_epi32(high));
  }
};

}  // namespace

#include "loop_bodies.h"

namespace screenlens::cpu {
extern const SimdKernels kAvx512Kernels = make_kernels("avx512");
}
