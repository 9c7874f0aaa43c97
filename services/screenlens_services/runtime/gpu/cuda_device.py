"""The CUDA device: its context and its error handling."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import tensorrt as trt
from pycuda import driver

from screenlens.common.errors import Unavailable, Unusable
from screenlens_native import DeviceError

log = logging.getLogger(__name__)


class _TensorRtLogger(trt.ILogger):  # type: ignore[misc]
    def __init__(self) -> None:
        trt.ILogger.__init__(self)
        self.last_error = "no reason given"

    def log(self, severity: trt.ILogger.Severity, msg: str) -> None:
        levels = trt.ILogger.Severity
        if severity in (levels.INTERNAL_ERROR, levels.ERROR):
            self.last_error = msg
            log.error("TensorRT: %s", msg)
        elif severity == levels.WARNING:
            log.info("TensorRT: %s", msg)


TENSORRT_LOGGER = _TensorRtLogger()
"""TensorRT uses the first logger that it receives for the whole process."""


class CudaDevice:
    """CUDA device 0, in the primary context that the native kernels and TensorRT also use.

    Raises:
        Unusable: TensorRT is not version 11, or CUDA cannot be initialised.
    """

    def __init__(self) -> None:
        self.tensorrt_version: str = trt.__version__
        if not self.tensorrt_version.startswith("11."):
            raise Unusable(f"the GPU needs TensorRT 11, but found TensorRT {self.tensorrt_version}")
        try:
            driver.init()
            gpu = driver.Device(0)
            self.name: str = gpu.name()
            self._context = gpu.retain_primary_context()
        except driver.Error as error:
            raise Unusable(f"the GPU cannot be used: {error}") from None
        self.is_lost = False
        """Whether a sticky error occurred, after which CUDA rejects all of the process's work."""

    @contextmanager
    def push_context(self) -> Iterator[None]:
        """Make the context current for the block.

        pycuda can run and free memory only in a current context, and aborts the process if a thread
        exits with one.
        """
        self._context.push()
        try:
            yield
        finally:
            self._context.pop()

    @contextmanager
    def use_context(self) -> Iterator[None]:
        """Make the context current for the block, and convert GPU errors to `Unavailable`."""
        try:
            with self.push_context():
                yield
        except (driver.Error, DeviceError) as error:
            raise self.handle_error(error) from error

    def handle_error(self, error: Exception) -> Unavailable:
        """Set `is_lost` if the context no longer works, and return the error to raise."""
        try:
            with self.push_context():
                self._context.synchronize()
        except driver.Error:
            self.is_lost = True
            log.error("The GPU is lost until a restart, and the CPU takes over: %s", error)
        return Unavailable(f"the GPU failed: {error}")
