"""An X session in a sandbox that has no network and can write only to a temporary directory."""

import json
import os
import shutil
import socket
import struct
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from screenlens_training.harvest.desktop.documents import write_documents
from screenlens_training.harvest.desktop.themes import Theme, write_settings

PACKAGES = (
    *("bubblewrap", "xvfb", "xfwm4", "xfconf", "dbus-daemon", "at-spi2-core", "python3-gi"),
    *("python3-xlib", "gir1.2-atspi-2.0", "gir1.2-gtk-3.0", "librsvg2-common", "qt5ct"),
    *("libqt5svg5", "shared-mime-info"),
)
"""The Debian packages that a session needs."""
GUEST_DIRECTORY = "/run/session"
"""The path of the session's temporary directory inside the sandbox."""
GUEST_HOME = f"{GUEST_DIRECTORY}/home"
GUEST_PYTHON = "/usr/bin/python3"

_NOBODY_ID = 65534
_REQUEST_TIMEOUT_S = 60
_POLL_INTERVAL_S = 0.12


class SessionError(Exception):
    """The session or its application failed to start, exited or stopped responding."""


class Session:
    """The client of `guest/agent.py`."""

    def __init__(self, directory: Path, connection: socket.socket, theme: Theme) -> None:
        self.theme = theme
        self._directory = directory
        self._connection = connection
        self._responses = connection.makefile("rb")

    def call(self, method: str, *arguments: object) -> Any:
        """Call a method of the agent and return its result.

        Raises:
            SessionError: The agent exited or timed out.
        """
        try:
            self._connection.sendall(json.dumps([method, arguments]).encode() + b"\n")
            return json.loads(self._responses.readline())
        except (OSError, ValueError) as error:
            raise SessionError(f"{method} failed ({error}): {self.read_log_tail()}") from None

    def read_log_tail(self) -> str:
        """Return the end of the output of the session's processes."""
        return (self._directory / "log").read_text(errors="replace")[-600:].strip()

    @cached_property
    def framebuffer(self) -> NDArray[np.uint8]:
        """Return a live view of the screen, as a BGRX array of shape (height, width, 4)."""
        width, height = self.theme.size
        xwd_file = np.memmap(self._directory / "Xvfb_screen0", np.uint8, "r").view(np.ndarray)
        header = struct.unpack_from(">20I", xwd_file.data)
        header_size, colour_count = header[0], header[19]
        start = header_size + 12 * colour_count
        return xwd_file[start : start + width * height * 4].reshape(height, width, 4)

    def wait_until_stable(self, duration_s: float = 0.24) -> NDArray[np.uint8]:
        """Return the screen once it is unchanged for `duration_s`, or 2 s later than that."""
        sample, changed_at = _subsample(self.framebuffer).copy(), time.monotonic()
        deadline = changed_at + duration_s + 2
        while time.monotonic() < min(changed_at + duration_s, deadline):
            time.sleep(_POLL_INTERVAL_S)
            previous, sample = sample, _subsample(self.framebuffer).copy()
            if _samples_differ(previous, sample):
                changed_at = time.monotonic()
        return self.framebuffer.copy()

    def has_changed_since(self, capture: NDArray[np.uint8]) -> bool:
        """Return whether the screen differs from `capture` by more than a caret or a spinner."""
        return _samples_differ(_subsample(capture), _subsample(self.framebuffer))


def _subsample(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return pixels[::5, ::5, 1]


def _samples_differ(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> bool:
    return bool(np.count_nonzero(first != second) > first.size // 1000)


@contextmanager
def open_session(theme: Theme, working_directory: Path | None = None) -> Iterator[Session]:
    """Start a session, and kill all of its processes on exit.

    Args:
        theme: The appearance.
        working_directory: A directory that stays readable in the sandbox even if it is under /tmp.
    """
    with tempfile.TemporaryDirectory(prefix="screenlens-", ignore_cleanup_errors=True) as name:
        directory = Path(name)
        shutil.copytree(Path(__file__).with_name("guest"), directory / "guest")
        (directory / "runtime").mkdir(mode=0o700)
        write_documents(directory / "home")
        environment = {
            **write_settings(theme, directory / "home"),
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": GUEST_HOME,
            "XDG_RUNTIME_DIR": f"{GUEST_DIRECTORY}/runtime",
            "DISPLAY": ":0",
            "LANG": "C.UTF-8",
            "GSETTINGS_BACKEND": "keyfile",
            "GTK_OVERLAY_SCROLLING": "0",
            "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1",
            "QT_XCB_GL_INTEGRATION": "none",
        }
        credentials: dict[str, Any] = {}
        if os.geteuid() == 0:
            credentials = {"user": _NOBODY_ID, "group": _NOBODY_ID, "extra_groups": []}
            for path in (directory, *directory.rglob("*")):
                os.chown(path, _NOBODY_ID, _NOBODY_ID)
        mounts = []
        if working_directory and Path("/tmp") in working_directory.parents:
            mounts = ["--ro-bind", str(working_directory), str(working_directory)]
        connection, guest_connection = socket.socketpair()
        connection.settimeout(_REQUEST_TIMEOUT_S)
        with connection, guest_connection, (directory / "log").open("wb") as log:
            process = subprocess.Popen(
                [
                    *("bwrap", "--unshare-all", "--die-with-parent", "--ro-bind", "/", "/"),
                    *("--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--tmpfs", "/run"),
                    *("--dir", "/tmp/.X11-unix", *mounts, "--bind", name, GUEST_DIRECTORY),
                    *("--chdir", GUEST_HOME, "dbus-run-session", "--", GUEST_PYTHON),
                    *(f"{GUEST_DIRECTORY}/guest/agent.py", str(guest_connection.fileno())),
                ],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[guest_connection.fileno()],
                **credentials,
            )
            guest_connection.close()
            try:
                session = Session(directory, connection, theme)
                session.call("start", *theme.size, GUEST_DIRECTORY)
                yield session
            finally:
                process.kill()
                process.wait()
