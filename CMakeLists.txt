cmake_minimum_required(VERSION 3.24)
project(screenlens LANGUAGES CXX)

set(SCREENLENS_CUDA AUTO CACHE STRING
    "AUTO (if nvcc 12 or later is found), ON, OFF, or HOST (run the CUDA source on the CPU, for tests)")
set(SCREENLENS_CUDA_SOURCE_DIR native/cuda CACHE STRING
    "The directory of the CUDA sources. The mutation check sets it to a mutated copy")

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
# Link-time optimisation could move one instruction set's code into another's file.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

set(kernels nms raster topk)
list(TRANSFORM kernels REPLACE "(.+)" "native/cpu/\\1.cpp" OUTPUT_VARIABLE cpu_sources)
list(APPEND kernels device resize)
list(TRANSFORM kernels REPLACE "(.+)" "native/src/\\1.cpp" OUTPUT_VARIABLE entry_points)
list(TRANSFORM kernels REPLACE "(.+)" "${SCREENLENS_CUDA_SOURCE_DIR}/\\1.cu" OUTPUT_VARIABLE cuda_sources)

foreach(name png scalar_quantizer colours edges quadtree clutter simd/dispatch simd/portable)
  list(APPEND cpu_sources native/cpu/${name}.cpp)
endforeach()

pybind11_add_module(_kernels native/bindings/module.cpp native/bindings/perception.cpp
  native/bindings/gpu.cpp native/src/png.cpp ${entry_points} ${cpu_sources})
target_include_directories(_kernels PRIVATE native/include)
target_link_libraries(_kernels PRIVATE Threads::Threads)
# No implicit fused multiply-add: every device must round box coordinates identically.
target_compile_options(_kernels PRIVATE
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang>:-Wall;-Wextra;-ffp-contract=off>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--threads=0;-Xptxas=-warn-spills,-warn-lmem-usage>")

# Only these files use instruction-set extensions, and dispatch.cpp selects one at run time.
set(processor "${CMAKE_SYSTEM_PROCESSOR}")
if(CMAKE_OSX_ARCHITECTURES)
  set(processor "${CMAKE_OSX_ARCHITECTURES}")
endif()
if(processor MATCHES "^(x86_64|AMD64|amd64)$")
  set(avx2 -mavx2)
  # GCC 12 reports false uninitialised-value warnings in its own AVX-512 header.
  set(avx512 -mavx512f -mavx512bw -mavx512vl -mavx512vnni -Wno-uninitialized
      $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  if(MSVC)
    set(avx2 /arch:AVX2)
    set(avx512 /arch:AVX512)
  endif()
  foreach(name avx2 avx512)
    target_sources(_kernels PRIVATE native/cpu/simd/${name}.cpp)
    set_source_files_properties(native/cpu/simd/${name}.cpp PROPERTIES COMPILE_OPTIONS "${${name}}")
  endforeach()
  target_compile_definitions(_kernels PRIVATE SCREENLENS_X86)
elseif(processor MATCHES "^(aarch64|arm64|ARM64)$")
  target_sources(_kernels PRIVATE native/cpu/simd/neon.cpp)
  target_compile_definitions(_kernels PRIVATE SCREENLENS_ARM64)
endif()

if(SCREENLENS_CUDA STREQUAL "AUTO")
  # An nvcc that is too old, or is incompatible with the C++ compiler, must not break the install.
  include(CheckLanguage)
  check_language(CUDA)
  set(SCREENLENS_CUDA OFF)
  if(CMAKE_CUDA_COMPILER)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_version)
    if(nvcc_version MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 12)
      set(SCREENLENS_CUDA ON)
    endif()
  endif()
endif()

if(SCREENLENS_CUDA STREQUAL "HOST")
  set_source_files_properties(${cuda_sources} PROPERTIES LANGUAGE CXX 
    COMPILE_OPTIONS "-std=c++20;-Wno-unknown-pragmas;-fno-strict-aliasing")
  target_include_directories(_kernels PRIVATE tests/native/cuda_on_host)
elseif(SCREENLENS_CUDA)
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(all_architectures ON)
    set(CMAKE_CUDA_ARCHITECTURES 75)
  endif()
  enable_language(CUDA)
  if(all_architectures)
    # Code for a major version's lowest compute capability runs on that whole version, and the
    # driver JIT-compiles the newest architecture's PTX for later GPUs.
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE supported)
    string(REGEX MATCHALL "[0-9]+" supported "${supported}")
    list(FILTER supported INCLUDE REGEX "^(75|[89]0|[0-9][0-9]0)$")
    list(SORT supported COMPARE NATURAL)
    list(POP_BACK supported newest)
    list(TRANSFORM supported APPEND -real)
    set(CMAKE_CUDA_ARCHITECTURES ${supported} ${newest})
  endif()
  message(STATUS "CUDA kernels for ${CMAKE_CUDA_ARCHITECTURES}")
  set_target_properties(_kernels PROPERTIES
    CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static)
endif()
if(SCREENLENS_CUDA)
  target_sources(_kernels PRIVATE ${cuda_sources})
endif()
target_compile_definitions(_kernels PRIVATE SCREENLENS_WITH_CUDA=$<BOOL:${SCREENLENS_CUDA}>)

install(TARGETS _kernels LIBRARY DESTINATION screenlens_native)
if(NOT SKBUILD)
  install(DIRECTORY native/python/screenlens_native DESTINATION .)
endif()
