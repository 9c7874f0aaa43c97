"""API keys and their file.

Each line of the file has a key's name, scope, rate limit in calls per second, and SHA-256.
"""

import hashlib
import logging
import os
import re
import secrets
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from screenlens.common.errors import InvalidInput, Unauthenticated, Unusable

log = logging.getLogger(__name__)

Scope = Literal["read", "write"]
_NAME_PATTERN = r"[A-Za-z0-9][\w.@-]{0,63}"
_LINE_PATTERN = re.compile(
    rf"({_NAME_PATTERN})\s+(read|write)\s+(\d+(?:\.\d+)?)\s+([0-9a-fA-F]{{64}})", re.ASCII
)
_BURST_SECONDS = 2


@dataclass
class ApiKey:
    """An API key's name, scope and rate limiter. `rate` is in calls per second."""

    name: str
    scope: str
    rate: float
    _reserved_until: float = 0
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def try_acquire(self) -> float:
        """Count a call and return 0 if the rate allows it, or return the seconds until it will."""
        with self._lock:
            now, interval = time.monotonic(), 1 / self.rate
            reserved_until = max(self._reserved_until, now) + interval
            if (retry_seconds := reserved_until - now - max(_BURST_SECONDS, interval)) > 1e-6:
                return retry_seconds
            self._reserved_until = reserved_until
            return 0


class ApiKeyFile:
    """A key file that is reloaded on change, so keys are added or revoked without a restart.

    Raises:
        Unusable: The file is unreadable or malformed at construction.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self._version, self._keys = self._get_file_version(), _read_keys(path)

    def find_key(self, secret: str) -> ApiKey:
        """Return the key for `secret`.

        Raises:
            Unauthenticated: `secret` is empty or unknown, or the file has become invalid.
        """
        with self._lock:
            if (version := self._get_file_version()) != self._version:
                self._version = version
                try:
                    self._keys = _read_keys(self._path)
                except Unusable as error:
                    # Fail closed: the change may have been meant to revoke a key.
                    self._keys = {}
                    log.error("All API keys are rejected until the key file is fixed: %s", error)
            if key := self._keys.get(_hash_secret(secret)):
                return key
        raise Unauthenticated("the API key is not known" if secret else "an API key is required")

    def _get_file_version(self) -> object:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size


def create_key(path: Path, name: str, scope: Scope, rate: float) -> str:
    """Generate a key, append its hash to the key file, and return the secret, which is not stored.

    Args:
        path: The key file. It is created with mode 0600 if it does not exist.
        name: A unique name of up to 64 letters, digits and `. _ @ -`.
        scope: What the key may do.
        rate: The rate limit in calls per second, at least 0.001.

    Raises:
        InvalidInput: `name` or `rate` is invalid, or `name` is in use.
        Unusable: The file cannot be read or written.
    """
    secret = f"sl_{secrets.token_urlsafe(32)}"
    line = f"{name} {scope} {rate:f}".rstrip("0").rstrip(".") + f" {_hash_secret(secret)}"
    if (
        not re.fullmatch(_NAME_PATTERN, name, re.ASCII)
        or not _LINE_PATTERN.fullmatch(line)
        or rate < 0.001
    ):
        raise InvalidInput("a key needs a name of letters, digits and . _ @ -, and a rate above 0")
    if path.exists() and any(key.name == name for key in _read_keys(path).values()):
        raise InvalidInput(f"{path} already has a key named {name}")
    try:
        with open(path, "a+b", opener=lambda file, flags: os.open(file, flags, 0o600)) as file:
            file.seek(0)
            file.write(b"\n" * (file.read()[-1:] not in b"\n") + f"{line}\n".encode())
    except OSError as error:
        raise Unusable(f"{path} cannot be written: {error.strerror}") from None
    return secret


def _read_keys(path: Path) -> dict[str, ApiKey]:
    """Parse a key file into its keys by SHA-256 hex digest."""
    try:
        lines = path.read_text("utf-8-sig", "replace").splitlines()
    except OSError as error:
        raise Unusable(f"the keys in {path} cannot be read: {error.strerror}") from None
    keys = {}
    for line_number, line in enumerate(lines, 1):
        if line := line.partition("#")[0].strip():
            if not (match := _LINE_PATTERN.fullmatch(line)) or not float(match[3]):
                raise Unusable(f"{path}:{line_number} is not NAME read|write CALLS_A_SECOND SHA256")
            keys[match[4].lower()] = ApiKey(match[1], match[2], float(match[3]))
    return keys


def _hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
