"""Runs networks with TensorRT. Only the `cache` module can be imported without the `gpu` extra."""
