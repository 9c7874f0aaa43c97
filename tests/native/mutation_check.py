"""Mutation testing: an off-by-one error in any CUDA kernel must fail a test on the host.

python -m tests.native.mutation_check BUILD_DIRECTORY

One build contains every mutation, and the environment variable MUTATED_KERNEL enables one of them.
"""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCE_DIRECTORY = Path("native/cuda")
# For each kernel: a source fragment, its mutation, and the test that must detect it.
# ONE is replaced by an expression that is 1 when the mutation is enabled, and otherwise 0.
MUTATIONS = {
    "collect_keys": ("i < score_count;", "i < score_count - ONE;", "nms.py -k decoded_boxes"),
    "select_top_keys": (
        "remaining = kCandidateLimit,",
        "remaining = kCandidateLimit - ONE,",
        "nms.py -k max_nms_boxes",
    ),
    "rank_predictions": (
        "[&](unsigned i) { return keys[start + i]; }",
        "[&](unsigned i) { return keys[start + i] + ONE; }",
        "nms.py -k decoded_boxes",
    ),
    "rank_boxes": ("*state = {", "*state = {-ONE + ", "nms.py -k equal_to_max_iou"),
    "suppress_tiles": ("i < chunk_size; ++i", "i + ONE < chunk_size; ++i", "nms.py -k chain"),
    "sort_rects": (
        "colour_index < layouts.",
        "colour_index < ONE + layouts.",
        "raster.py -k invalid_values",
    ),
    "paint_tiles": (
        "loaded.right > left &&",
        "loaded.right > left + int(ONE) &&",
        "raster.py -k pixel",
    ),
    "resize_bilinear": ("(fixed_point + 2)", "(fixed_point + 2 - ONE)", "resize.py -k new_size0"),
    "scan_partition": (
        "if (index < length &&",
        "if (index + ONE < length &&",
        "topk.py -k scanned_once",
    ),
    "merge_partitions": ("index < count ?", "index + ONE < count ?", "topk.py -k scanned_once"),
    "pack_queries": ("(query + 1) * k - 1]", "(query + 1) * k - 1 - ONE]", "topk.py -k of_sample"),
    "prefilter_rows": (
        "fragment_row, rows.count - 1)",
        "fragment_row, rows.count - 1 - ONE)",
        "topk.py -k 333",
    ),
    "gather_rows": (
        "threadIdx.x; d < rows.dimensions; d += kWarpSize",
        "threadIdx.x; d < rows.dimensions - ONE; d += kWarpSize",
        "topk.py -k round_trip",
    ),
}
_IS_MUTATED_SOURCE = """
inline unsigned is_mutated(const char* kernel) {
  static const char* mutated_kernel = std::getenv("MUTATED_KERNEL");
  return std::strcmp(mutated_kernel, kernel) == 0;
}
"""


def write_mutated_sources(output_directory):
    """Copy the CUDA sources to `output_directory`, with one mutation in every kernel."""
    shutil.rmtree(output_directory, ignore_errors=True)
    output_directory.mkdir()
    kernels = set()
    for path in SOURCE_DIRECTORY.iterdir():
        preamble, *sections = re.split(r"(?=__global__ )", path.read_text())
        for index, section in enumerate(sections):
            kernel = re.search(r"__launch_bounds__\(.*?\)\s+(\w+)", section)[1]
            kernels.add(kernel)
            original, mutated, _ = MUTATIONS[kernel]
            body = section.partition("\n}\n")[0]
            assert original in body, f"{kernel} does not contain {original!r}"
            mutated = mutated.replace("ONE", f'is_mutated("{kernel}")')
            sections[index] = section.replace(original, mutated, 1)
        (output_directory / path.name).write_text(
            "".join([preamble, *sections]) + _IS_MUTATED_SOURCE * (path.stem == "runtime")
        )
    assert kernels == set(MUTATIONS)


def main(build_directory):
    write_mutated_sources(directory := Path(build_directory, "mutated").resolve())
    for arguments in (
        [f"-DSCREENLENS_CUDA_SOURCE_DIR={directory}", build_directory],
        ["--build", build_directory, "--parallel", "2"],
        ["--install", build_directory, "--prefix", directory / "site"],
    ):
        subprocess.run(["cmake", *arguments], check=True, stdout=subprocess.DEVNULL)

    def run_test(mutated_kernel, test):
        """Return whether `test` passes with the mutation of `mutated_kernel` enabled."""
        command = f"-m tests.native.run_with {directory}/site pytest -x --confcutdir tests/native"
        command = [sys.executable, *command.split(), *f"tests/native/test_cuda_{test}".split()]
        environment = os.environ | {"MUTATED_KERNEL": mutated_kernel}
        return subprocess.run(command, env=environment, capture_output=True).returncode == 0

    tests = {kernel: test for kernel, (_, _, test) in MUTATIONS.items()}
    with ThreadPoolExecutor(2) as executor:
        baseline_passed = [*executor.map(lambda test: run_test("", test), set(tests.values()))]
        mutant_passed = [*executor.map(run_test, tests, tests.values())]
    assert all(baseline_passed), "a test fails with no mutation enabled"
    undetected = [kernel for kernel, passed in zip(tests, mutant_passed, strict=True) if passed]
    assert not undetected, f"no test detects the mutation of {undetected}"
    print(f"The tests detect an off-by-one error in each of {len(tests)} kernels")


if __name__ == "__main__":
    main(sys.argv[1])
