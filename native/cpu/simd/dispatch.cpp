// Selects the SIMD kernels for this CPU at run time.
#include <atomic>

#include "loops.h"
#include "screenlens/device.h"

#if defined(SCREENLENS_X86) && defined(_MSC_VER)
#include <intrin.h>
#endif

namespace screenlens {
namespace cpu {

extern const SimdKernels kAvx512Kernels, kAvx2Kernels, kNeonKernels, kPortableKernels;

namespace {

std::vector<const SimdKernels*> list_supported_kernels() {
  std::vector<const SimdKernels*> supported;
#if defined(SCREENLENS_X86)
#ifdef _MSC_VER
  int basic[4], extended[4];
  __cpuid(basic, 1);
  __cpuidex(extended, 7, 0);
  const auto os_enabled_state = basic[2] >> 27 & 1 ? _xgetbv(0) : 0;
  const bool avx2 = (os_enabled_state & 6) == 6 && extended[1] >> 5 & 1;
  const bool avx512 = (os_enabled_state & 0xe6) == 0xe6 && extended[2] >> 11 & 1;
#else
  const bool avx2 = __builtin_cpu_supports("avx2");
  const bool avx512 = __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512vl");
#endif
  if (avx512) supported.push_back(&kAvx512Kernels);
  if (avx2) supported.push_back(&kAvx2Kernels);
#elif defined(SCREENLENS_ARM64)
  supported.push_back(&kNeonKernels);
#endif
  supported.push_back(&kPortableKernels);
  return supported;
}

std::atomic<const SimdKernels*>& get_active_kernels() {
  static std::atomic<const SimdKernels*> active{list_supported_kernels().front()};
  return active;
}

}  // namespace

const SimdKernels& get_simd_kernels() { return *get_active_kernels().load(); }

}  // namespace cpu

std::vector<std::string> list_instruction_sets() {
  std::vector<std::string> names;
  for (const cpu::SimdKernels* kernels : cpu::list_supported_kernels()) {
    names.push_back(kernels->name);
  }
  return names;
}

std::string get_instruction_set() { return cpu::get_simd_kernels().name; }

void set_instruction_set(const std::string& name) {
  for (const cpu::SimdKernels* kernels : cpu::list_supported_kernels()) {
    if (name == kernels->name) return cpu::get_active_kernels().store(kernels);
  }
  throw std::invalid_argument("this CPU does not support the instruction set " + name);
}

}  // namespace screenlens
