ifeq ($(OS),Windows_NT)
PYTHON ?= python
VENV_BIN := Scripts
else
PYTHON ?= python3
VENV_BIN := bin
endif
# .venv never holds torch, so `make test` also shows that serving does not need it.
RUN := .venv/$(VENV_BIN)
DEV := .venv-dev/$(VENV_BIN)
# `find` is a different program on Windows.
list_tree = $(foreach path,$(wildcard $(1)/*),$(path) $(call list_tree,$(path)))
NATIVE := $(filter %.cpp %.h %.cu %.cuh,$(call list_tree,native) $(call list_tree,tests/native/cuda_on_host))
BUILD_INPUTS := pyproject.toml CMakeLists.txt $(NATIVE)

.PHONY: demo test dev docs lint format protos test-heavy test-install cuda-on-host gpu-check bench clean
.PHONY: test-convergence test-training test-detector-training test-other-training test-integration
.PHONY: test-slow test-arm test-cluster cuda-compiles gpu-kernels gpu-services wheel lint-workflows

demo: .venv/installed
	$(RUN)/screenlens demo

test: .venv/installed
	$(RUN)/pytest -q -m 'not slow'

test-slow: .venv/installed
	$(RUN)/pytest -q --durations 10 -m slow

dev: .venv-dev/installed

.venv/installed: EXTRAS := test
.venv-dev/installed: EXTRAS := test,train,milvus,dev,docs
%/installed: $(BUILD_INPUTS)
	$(PYTHON) -m venv $*
	$*/$(VENV_BIN)/pip install --quiet --editable '.[$(EXTRAS)]' --config-settings build-dir=$*/build
	touch $@

define generate_stubs
	$(DEV)/python -m grpc_tools.protoc -Iprotos --python_out=$(1) --pyi_out=$(1) \
		--grpc_python_out=$(1) protos/screenlens/v1/*.proto
	rm $(1)/screenlens/v1/common_pb2_grpc.py
endef

protos: dev
	$(call generate_stubs,clients/python)

lint: dev
	$(DEV)/ruff check
	$(DEV)/ruff format --check
	$(DEV)/mypy
	$(DEV)/lint-imports --no-cache
	$(DEV)/clang-format --dry-run --Werror $(NATIVE)
	$(DEV)/buf lint protos
	rm -rf build/stubs && mkdir -p build/stubs
	$(call generate_stubs,build/stubs)
	diff -r -x __init__.py -x __pycache__ build/stubs/screenlens/v1 clients/python/screenlens/v1

docs: dev
	$(DEV)/python -m mkdocs build --strict

format: dev
	$(DEV)/ruff check --fix --exit-zero
	$(DEV)/ruff format
	$(DEV)/clang-format -i $(NATIVE)
	$(DEV)/buf format --write protos

test-heavy: test-training test-integration

# Two targets of similar length, so that `make --jobs` can run them in parallel.
test-training: test-detector-training test-other-training

TRAINING_TESTS := $(DEV)/pytest -q --durations 10 -m 'heavy and not convergence'
DETECTOR_TESTS := tests/training/test_train_detector.py

test-detector-training: dev
	$(TRAINING_TESTS) $(DETECTOR_TESTS)

test-other-training: dev
	$(TRAINING_TESTS) tests/training --ignore $(DETECTOR_TESTS)

test-integration: dev
	$(DEV)/pytest -q --durations 10 -m heavy --ignore tests/training

test-convergence: dev
	$(DEV)/pytest -q -m convergence

TOOLS := build/tools
$(TOOLS)/installed:
	micromamba create --yes --quiet --prefix $(abspath $(TOOLS)) --channel conda-forge \
		etcd grpcurl kubernetes-server kustomize prometheus
	touch $@

test-cluster: dev $(TOOLS)/installed
	PATH="$$PATH:$(abspath $(TOOLS))/bin" $(DEV)/pytest -q tests/cluster

test-arm: dev
	tests/native/on_arm.sh $(DEV)/python

WORKFLOW_TOOLS := build/workflow-tools
$(WORKFLOW_TOOLS)/installed:
	micromamba create --yes --quiet --prefix $(abspath $(WORKFLOW_TOOLS)) --channel conda-forge \
		actionlint shellcheck
	touch $@

lint-workflows: $(WORKFLOW_TOOLS)/installed
	$(WORKFLOW_TOOLS)/bin/actionlint -shellcheck $(WORKFLOW_TOOLS)/bin/shellcheck

WHEEL_TOOLS := build/wheel-tools
$(WHEEL_TOOLS)/installed:
	$(PYTHON) -m venv $(WHEEL_TOOLS)
	$(WHEEL_TOOLS)/bin/pip install --quiet 'auditwheel>=6.4' 'build>=1.2' patchelf
	touch $@

# Linux only. Builds the sdist and a wheel from it, without CUDA, and writes that wheel to dist/
# with the oldest manylinux tag that this machine's toolchain allows.
wheel: $(WHEEL_TOOLS)/installed
	rm -rf build/wheel dist/screenlens-*.whl
	SCREENLENS_CUDA=OFF $(WHEEL_TOOLS)/bin/python -m build --outdir build/wheel
	PATH="$(abspath $(WHEEL_TOOLS))/bin:$$PATH" auditwheel repair --wheel-dir dist build/wheel/*.whl

test-install: .venv/installed wheel
	$(RUN)/pytest -q tests/install

# Builds only the kernels, with no pip and no network. A spilled register is an error.
# Arguments: the Python to use, the directory under build/, and CMake's options.
define build_kernels
	cmake -S . -B build/$(2) -DCMAKE_BUILD_TYPE=Release $(3) \
		-DCMAKE_CUDA_FLAGS=-Xptxas=--warning-as-error \
		-DPython_EXECUTABLE="$$($(1) -c 'import sys; print(sys.executable)')" \
		-Dpybind11_DIR="$$($(1) -m pybind11 --cmakedir)"
	cmake --build build/$(2) --parallel $$(getconf _NPROCESSORS_ONLN)
	cmake --install build/$(2) --prefix build/$(2)/site
endef
KERNEL_TESTS := pytest -q --confcutdir tests/native $(wildcard tests/native/test_cuda_*.py)
ON_HOST := $(DEV)/python -m tests.native.run_with build/host/site
ON_GPU := $(PYTHON) -m tests.native.run_with build/gpu/site
has = $(shell for name in $(1); do $(PYTHON) -c "import $$name" 2>/dev/null || exit; done; echo yes)

cuda-on-host: export PATH := $(abspath $(DEV)):$(PATH)
cuda-on-host: dev
	$(call build_kernels,$(DEV)/python,host,-DSCREENLENS_CUDA=HOST -USCREENLENS_CUDA_SOURCE_DIR)
	$(ON_HOST) $(KERNEL_TESTS)
	$(ON_HOST) pytest -q tests/gpu
	$(DEV)/python -m tests.native.mutation_check build/host

cuda-compiles: export PATH := $(abspath $(DEV)):$(PATH)
cuda-compiles: dev
	unset CUDAARCHS; $(call build_kernels,$(DEV)/python,cuda,-DSCREENLENS_CUDA=ON)

# Needs the CUDA toolkit, CMake, and a Python with pybind11, NumPy, OpenCV and pytest.
gpu-check:
	nvidia-smi -L
	$(call build_kernels,$(PYTHON),gpu,-DSCREENLENS_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=native)
	$(ON_GPU) benchmarks.gpu
	$(if $(call has,tensorrt),$(ON_GPU) benchmarks.engines $(SCREENS))
	$(MAKE) --jobs --keep-going --output-sync gpu-kernels gpu-services \
		$(addprefix gpu-sanitize-,memcheck racecheck synccheck initcheck)

gpu-kernels:
	$(ON_GPU) $(KERNEL_TESTS)

gpu-services:
	$(if $(call has,tensorrt),,@echo 'TensorRT is not installed: SKIPPED building and timing engines')
	$(if $(call has,pycuda screenlens_services), \
		$(ON_GPU) pytest -q tests/gpu --ignore tests/gpu/test_bindings.py, \
		@echo 'pycuda or Screenlens is not installed: SKIPPED the services')

gpu-sanitize-%:
	compute-sanitizer --tool $* --error-exitcode 1 $(ON_GPU) $(KERNEL_TESTS) -m 'not large'

# LAYOUTS and QUERIES may name directories of real phone screenshots, PAGES one of web pages,
# and SKETCHES one of sketches.
# SCORED may name desktop screenshots to time `score` on, and SCREENS any to time `tree` on.
bench: dev
	$(DEV)/pip install --quiet --editable '.[bench]' --config-settings build-dir=.venv-dev/build
	$(DEV)/python -m benchmarks.features $(addprefix --phones=,$(QUERIES)) \
		$(addprefix --pages=,$(PAGES)) $(addprefix --sketches=,$(SKETCHES))
	$(DEV)/python -m benchmarks.kernels $(LAYOUTS)
	$(DEV)/python -m benchmarks.search $(addprefix --layouts=,$(LAYOUTS)) \
		$(addprefix --queries=,$(QUERIES))
	$(DEV)/python -m benchmarks.search_scale $(addprefix --layouts=,$(LAYOUTS))
	$(DEV)/python -m benchmarks.detection $(addprefix --phones=,$(LAYOUTS)) \
		$(addprefix --pages=,$(PAGES))
	$(if $(SCORED),$(DEV)/python -m benchmarks.scores $(SCORED))
	$(if $(SCREENS),$(DEV)/python -m benchmarks.trees $(SCREENS))
	$(DEV)/python -m benchmarks.alt_text $(SCREENS)
	$(DEV)/python -m benchmarks.project
	$(DEV)/python -m benchmarks.batching
	$(DEV)/python -m benchmarks.serving $(QUERIES)
	$(DEV)/python -m benchmarks.web_ui $(LAYOUTS) $(QUERIES)

clean:
	rm -rf .venv .venv-dev build dist screenlens-demo
