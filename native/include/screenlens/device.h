// Device selection, and the GPUs and instruction sets that this machine and build support.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

struct CUstream_st;

namespace screenlens {

enum class Device { cpu, cuda };

// A CUDA stream. A function that takes one is asynchronous: it enqueues its work, and its pointers
// are device pointers. Array values cannot be validated without synchronising, so invalid values
// give unspecified results, but never an invalid memory access.
using Stream = CUstream_st*;
inline constexpr size_t kMaxGpuBatch = 65535;

// A GPU is absent, out of memory or has failed. Bad arguments throw std::invalid_argument.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr bool kBuiltWithCuda = SCREENLENS_WITH_CUDA;

// Throws DeviceError, with the reason, unless kernels can run on the device.
void require_device(Device device);

// Returns the names of the usable GPUs: none without a driver or in a build without CUDA.
std::vector<std::string> list_gpu_names();

// Returns the instruction sets that this CPU supports, fastest first. The first is the default.
std::vector<std::string> list_instruction_sets();
// Returns the name of the active instruction set.
std::string get_instruction_set();
// Selects the instruction set for the whole process. Throws std::invalid_argument if unsupported.
void set_instruction_set(const std::string& name);

namespace cuda {
// Returns the GPU count. Throws DeviceError without a driver or a supported GPU.
int count_gpus();
std::string get_gpu_name(int gpu_index);
}  // namespace cuda

}  // namespace screenlens
