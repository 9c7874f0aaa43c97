"""Handles write errors on stdout and stderr, such as a full device or a closed pipe."""

import errno
import io
import os
import sys
from collections.abc import Callable
from typing import TextIO


class _GuardedStream(io.TextIOWrapper):
    """Passes the first write error to `on_error`, and discards all later output."""

    def __init__(self, stream: io.TextIOWrapper, on_error: Callable[[OSError], None]) -> None:
        stream.flush()
        super().__init__(
            stream.buffer,
            stream.encoding,
            "backslashreplace",
            line_buffering=stream.line_buffering,
            write_through=stream.write_through,
        )
        self._on_error = on_error

    def write(self, text: str) -> int:
        try:
            return super().write(text)
        except OSError as error:
            self._handle_error(error)
            return len(text)

    def flush(self) -> None:
        try:
            super().flush()
        except OSError as error:
            self._handle_error(error)

    def _handle_error(self, error: OSError) -> None:
        # The interpreter flushes the buffer again at exit, and would print that error too.
        with open(os.devnull, "wb") as null_device:  # noqa: PTH123
            os.dup2(null_device.fileno(), self.fileno())
        self._on_error(error)


def guard_standard_streams() -> None:
    """Make a write error on stdout exit with status 1, and ignore one on stderr.

    The exit is raised as `SystemExit`, so no handler of `OSError` can attribute it to a file.
    """
    sys.stdout = _guard_stream(sys.stdout, _exit_on_stdout_error)
    sys.stderr = _guard_stream(sys.stderr, lambda error: None)


def _guard_stream(stream: TextIO | None, on_error: Callable[[OSError], None]) -> TextIO:
    if stream is None:  # The descriptor was closed at startup.
        return open(os.devnull, "w", errors="backslashreplace")  # noqa: PTH123
    return _GuardedStream(stream, on_error) if isinstance(stream, io.TextIOWrapper) else stream


def _exit_on_stdout_error(error: OSError) -> None:
    # Windows reports a closed pipe as EINVAL.
    if error.errno != errno.EPIPE and (sys.platform, error.errno) != ("win32", errno.EINVAL):
        print(f"error: stdout cannot be written: {error.strerror}", file=sys.stderr)
    sys.exit(1)
