"""Runs a module against a separate build of the kernels, overriding any installed build.

python -m tests.native.run_with INSTALL_DIRECTORY MODULE [ARGUMENT...]
"""

import runpy
import sys
from importlib.machinery import PathFinder

if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    sys.meta_path.insert(0, PathFinder)  # An editable install's finder would come first.
    import screenlens_native

    # Otherwise the CUDA tests would be skipped, and the check would pass.
    if not screenlens_native.gpu_names():
        sys.exit(f"{screenlens_native.__file__} finds no GPU")
    del sys.argv[:2]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
