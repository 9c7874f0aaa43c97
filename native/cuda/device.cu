#include "runtime.cuh"

namespace screenlens::cuda {
namespace {

int get_device_attribute(cudaDeviceAttr attribute) {
  int value;
  check_cuda(cudaDeviceGetAttribute(&value, attribute, 0));
  return value;
}

}  // namespace

int count_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) {
    throw DeviceError(std::string("no usable NVIDIA GPU: ") + cudaGetErrorString(status));
  }
  static const int capability = 10 * get_device_attribute(cudaDevAttrComputeCapabilityMajor) +
                                get_device_attribute(cudaDevAttrComputeCapabilityMinor);
  if (capability < 75) throw DeviceError("the GPU is older than Turing (compute capability 7.5)");
  return count;
}

std::string get_gpu_name(int gpu_index) {
  cudaDeviceProp properties;
  check_cuda(cudaGetDeviceProperties(&properties, gpu_index));
  return properties.name;
}

unsigned get_multiprocessor_count() {
  static const unsigned count = unsigned(get_device_attribute(cudaDevAttrMultiProcessorCount));
  return count;
}

// A dedicated pool: the default one releases its memory at every synchronisation, and reallocation
// is slow.
cudaMemPool_t get_scratch_pool() {
  static const cudaMemPool_t pool = [] {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    cudaMemPool_t created_pool;
    check_cuda(cudaMemPoolCreate(&created_pool, &properties));
    unsigned long long release_threshold = 512 << 20;
    check_cuda(
        cudaMemPoolSetAttribute(created_pool, cudaMemPoolAttrReleaseThreshold, &release_threshold));
    return created_pool;
  }();
  return pool;
}

}  // namespace screenlens::cuda
