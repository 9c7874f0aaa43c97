"""Calls the SDK of this release or of another one, in a subprocess."""

import base64
import hashlib
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from screenlens.v1.gateway_pb2 import DetectResponse, ParseResponse

_WORKER_PATH = Path(__file__).with_name("sdk_worker.py")


class TimedResponse(NamedTuple):
    content: bytes
    wall_seconds: float
    cpu_seconds: float


class Release:
    """A running `sdk_worker`. Fields that an older release lacks have their default values."""

    def __init__(self, worker: subprocess.Popen, response_directory: Path | None) -> None:
        self._worker, self._response_directory = worker, response_directory

    def detect(self, path: Path, **options: object) -> DetectResponse:
        return DetectResponse.FromString(self._load_or_call("detect", path, options))

    def parse(self, path: Path) -> ParseResponse:
        return ParseResponse.FromString(self._load_or_call("parse", path, {}))

    def call_method(self, method: str, path: Path, **options: object) -> TimedResponse:
        """Call the `Client` method named `method` on the image at `path`."""
        print(json.dumps([method, str(path), options]), file=self._worker.stdin, flush=True)
        if not (line := self._worker.stdout.readline()):
            raise RuntimeError(f"the worker exited during {method} of {path}")
        encoded, *seconds = json.loads(line)
        return TimedResponse(base64.b64decode(encoded), *seconds)

    def _load_or_call(self, method: str, path: Path, options: dict[str, object]) -> bytes:
        if not self._response_directory:
            return self.call_method(method, path, **options).content
        digest = hashlib.sha256(path.read_bytes() + repr(options).encode()).hexdigest()
        response_path = self._response_directory / f"{method}-{digest[:24]}.pb"
        if not response_path.exists():
            self._response_directory.mkdir(parents=True, exist_ok=True)
            response_path.write_bytes(self.call_method(method, path, **options).content)
        return response_path.read_bytes()


@contextmanager
def open_release(
    python: Path | None = None,
    models_directory: Path | None = None,
    response_directory: Path | None = None,
) -> Iterator[Release]:
    """Start a worker.

    Args:
        python: The interpreter that has the release installed. The default is this one.
        models_directory: Models that replace the bundled ones.
        response_directory: A cache of responses by image content. Use one for each model and
            version of the code.
    """
    command = [python or sys.executable, "-P", _WORKER_PATH, *filter(None, [models_directory])]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as worker:
        yield Release(worker, response_directory)
