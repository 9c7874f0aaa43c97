// The axis-aligned box type that the CPU and CUDA kernels share.
#pragma once

#ifdef __CUDACC__
#define SCREENLENS_HOST_DEVICE __host__ __device__
#else
#define SCREENLENS_HOST_DEVICE
#endif

namespace screenlens {

struct Box {
  float left, top, right, bottom;
};

// Returns the area of `box`, or 0 if it is empty or inverted.
SCREENLENS_HOST_DEVICE inline float compute_area(const Box& box) {
  const bool empty = box.right <= box.left || box.bottom <= box.top;
  return empty ? 0.0f : (box.right - box.left) * (box.bottom - box.top);
}

}  // namespace screenlens
