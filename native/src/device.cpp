#include "screenlens/device.h"

namespace screenlens {

void require_device(Device device) {
  if (device == Device::cpu) return;
  if constexpr (kBuiltWithCuda) {
    cuda::count_gpus();
  } else {
    throw DeviceError("this build has no CUDA kernels: install again with nvcc on the PATH");
  }
}

std::vector<std::string> list_gpu_names() {
  std::vector<std::string> names;
  if constexpr (kBuiltWithCuda) {
    try {
      for (int gpu_index = 0; gpu_index < cuda::count_gpus(); ++gpu_index) {
        names.push_back(cuda::get_gpu_name(gpu_index));
      }
    } catch (const DeviceError&) {
      // No driver means no GPUs. `require_device` reports the reason when a GPU is requested.
    }
  }
  return names;
}

}  // namespace screenlens
