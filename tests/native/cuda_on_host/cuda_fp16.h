// Host emulation of fp16 and of the tensor-core multiply-accumulate, with PTX's fragment layout.
#pragma once

#include "cuda_runtime.h"

struct __half2 {
  _Float16 x, y;
};

inline __half2 __floats2half2_rn(float x, float y) { return {_Float16(x), _Float16(y)}; }

namespace on_host {

inline void multiply_add(const uint4& a, const uint2& b, float4& sums) {
  struct Operands {
    float upper[4], lower[4], column[4];
  } operands;
  const auto widen = [](unsigned first, unsigned second, float* destination) {
    const __half2 low = std::bit_cast<__half2>(first), high = std::bit_cast<__half2>(second);
    destination[0] = low.x, destination[1] = low.y, destination[2] = high.x,
    destination[3] = high.y;
  };
  widen(a.x, a.z, operands.upper), widen(a.y, a.w, operands.lower),
      widen(b.x, b.y, operands.column);
  const auto warp_operands = gather_warp_values(operands);
  const unsigned group = threadIdx.x % kWarpSize / 4, lane_in_group = threadIdx.x % 4;
  for (unsigned fragment = 0; fragment < 4; ++fragment) {
    const Operands &rows = warp_operands[4 * group + fragment],
                   &even = warp_operands[8 * lane_in_group + fragment],
                   &odd = warp_operands[8 * lane_in_group + 4 + fragment];
    for (unsigned i = 0; i < 4; ++i) {
      sums.x += rows.upper[i] * even.column[i], sums.y += rows.upper[i] * odd.column[i];
      sums.z += rows.lower[i] * even.column[i], sums.w += rows.lower[i] * odd.column[i];
    }
  }
}

}  // namespace on_host
