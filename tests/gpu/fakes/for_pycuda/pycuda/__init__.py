"""A fake pycuda, for use with the host build of the CUDA kernels."""
