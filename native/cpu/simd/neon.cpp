// NEON implementation of the `Simd` interface that loop_bodies.h documents.
#include <arm_neon.h>
#include <stddef.h>
#include <stdint.h>

namespace {

struct Simd {
  static constexpr size_t kLanes = 4, kQueryBatch = 8;
  using Floats = float32x4_t;
  using Ints = int32x4_t;
  struct Codes {
    int8x16_t low, high;
  };

  static Floats load(const float* source) { return vld1q_f32(source); }
  static void store(float* destination, Floats a) { vst1q_f32(destination, a); }
  static Floats splat(float value) { return vdupq_n_f32(value); }
  static Floats add(Floats a, Floats b) { return vaddq_f32(a, b); }
  static Floats sub(Floats a, Floats b) { return vsubq_f32(a, b); }
  static Floats mul(Floats a, Floats b) { return vmulq_f32(a, b); }
  static Floats min(Floats a, Floats b) { return vminq_f32(a, b); }
  static Floats max(Floats a, Floats b) { return vmaxq_f32(a, b); }
  static uint32_t less(Floats a, Floats b) {
    static constexpr uint32_t kBits[] = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(vcltq_f32(a, b), vld1q_u32(kBits)));
  }

  static Ints zero() { return vdupq_n_s32(0); }
  static Floats to_floats(Ints a) { return vcvtq_f32_s32(a); }
  static Codes unpack(const uint8_t* source) {
    const uint8x16_t bytes = vld1q_u8(source);
    return {vreinterpretq_s8_u8(vandq_u8(bytes, vdupq_n_u8(15))),
            vreinterpretq_s8_u8(vshrq_n_u8(bytes, 4))};
  }
  static Ints dot(Ints sums, const Codes& codes, const int8_t* weights) {
    const int32x2_t weight_words = vreinterpret_s32_s8(vld1_s8(weights));
    const int8x16_t low = vreinterpretq_s8_s32(vdupq_lane_s32(weight_words, 0));
    const int8x16_t high = vreinterpretq_s8_s32(vdupq_lane_s32(weight_words, 1));
    const int16x8_t first = vmlal_s8(vmull_s8(vget_low_s8(codes.low), vget_low_s8(low)),
                                     vget_low_s8(codes.high), vget_low_s8(high));
    const int16x8_t second = vmlal_high_s8(vmull_high_s8(codes.low, low), codes.high, high);
    return vpadalq_s16(sums, vpaddq_s16(first, second));
  }
};

}  // namespace

#include "loop_bodies.h"

namespace screenlens::cpu {
extern const SimdKernels kNeonKernels = make_kernels("neon");
}
