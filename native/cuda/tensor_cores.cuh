// Warp-level tensor-core multiply-accumulate: sums (16 x 8, fp32) += a (16 x 16, fp16) * b (16 x 8,
// fp16). Lane 4g + t holds these fragments:
//   a     row g in x and z, and row g + 8 in y and w
//   b     column g
//   sums  columns 2t and 2t + 1 of row g, then of row g + 8
#pragma once

#include <cuda_fp16.h>

#include <cstring>

#include "runtime.cuh"

namespace screenlens::cuda {

__device__ inline unsigned pack_half2(float low, float high) {
  const __half2 pair = __floats2half2_rn(low, high);
  unsigned bits;
  memcpy(&bits, &pair, sizeof bits);
  return bits;
}

__device__ inline void multiply_add(const uint4& a, const uint2& b, float4& sums) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
#elif defined(__CUDACC__)
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
      " {%0, %1, %2, %3}, {%4, %5}, {%8}, {%0, %1, %2, %3};"
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
      " {%0, %1, %2, %3}, {%6, %7}, {%9}, {%0, %1, %2, %3};"
      : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
#else
  on_host::multiply_add(a, b, sums);
#endif
}

}  // namespace screenlens::cuda
