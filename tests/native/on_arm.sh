#!/usr/bin/env bash
# Cross-compiles the kernels for 64-bit Arm in build/arm, and runs their tests and the networks
# under emulation.
# Needs micromamba, and Debian's g++-aarch64-linux-gnu and qemu-user. The argument is the host's Python.
set -euo pipefail
arm=$PWD/build/arm
if [ ! -e "$arm/python" ]; then
  micromamba create --yes --quiet --prefix "$arm/env" --platform linux-aarch64 \
    --channel conda-forge python=3.11
  "$1" -m pip install --quiet --target "$arm/site" --python-version 3.11 --only-binary :all: \
    --platform=manylinux_2_{17,24,26,27,28,34,35}_aarch64 --platform manylinux2014_aarch64 \
    deflate numpy opencv-python-headless openvino pillow platformdirs protobuf pytest \
    psutil simplejpeg
  "$1" -m pip install --quiet --target "$arm/site" --no-deps 'rapidocr<3.11'
  # Avoids qemu's default CPU: OpenVINO's results are wrong with its 256-bit matrix unit.
  printf '#!/bin/sh\nexec qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu "%s" "$@"\n' \
    "$arm/env/bin/python3.11" >"$arm/python"
  chmod +x "$arm/python"
fi
cmake -S . -B "$arm/kernels" -DCMAKE_BUILD_TYPE=Release -DSCREENLENS_CUDA=OFF \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DPython_EXECUTABLE="$arm/python" \
  -DPython_INCLUDE_DIR="$arm/env/include/python3.11" \
  -Dpybind11_DIR="$("$1" -m pybind11 --cmakedir)"
cmake --build "$arm/kernels" --parallel "$(getconf _NPROCESSORS_ONLN)"
cmake --install "$arm/kernels" --prefix "$arm/site"
"$1" -m tests.native.networks save "$arm/outputs"
export PYTHONPATH=$arm/site:clients/python:services XDG_CACHE_HOME=$arm/cache
"$arm/python" -c 'import screenlens_native as n; assert n.instruction_sets()[0] == "neon"'
"$arm/python" -m pytest -q --confcutdir tests/native --ignore-glob '*test_cuda_*' tests/native
"$arm/python" -m tests.native.networks check "$arm/outputs"
