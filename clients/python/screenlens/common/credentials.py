"""A client's API key and TLS certificates."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from screenlens.common.errors import InvalidInput
from screenlens.common.paths import require_nonempty_paths

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Credentials:
    """The API key and TLS files with which a client connects to a server.

    Raises:
        InvalidInput: A path is empty, only one of `cert` and `key` is set, or `api_key` is
            malformed.
    """

    api_key: str | None = field(default=None, repr=False)
    """The key that is sent as a bearer token."""
    ca: FilePath | None = None
    """A PEM file of CA certificates that verify the server. By default, the public CAs."""
    cert: FilePath | None = None
    """The client's PEM certificate, for mutual TLS."""
    key: FilePath | None = None
    """The PEM private key of `cert`."""

    def __post_init__(self) -> None:
        require_nonempty_paths(ca=self.ca, cert=self.cert, key=self.key)
        if bool(self.cert) != bool(self.key):
            raise InvalidInput("a client certificate and its key must be set together")
        if self.api_key and not re.fullmatch(r"[!-~]{1,512}", self.api_key.strip()):
            raise InvalidInput("the API key must be 1 to 512 printable ASCII characters, no spaces")

    @classmethod
    def from_environment(cls) -> "Credentials":
        """Return the credentials in SCREENLENS_API_KEY and SCREENLENS_TLS_{CA,CERT,KEY}."""
        names = ("API_KEY", "TLS_CA", "TLS_CERT", "TLS_KEY")
        return cls(*(os.environ.get(f"SCREENLENS_{name}") or None for name in names))

    def need_tls(self, host: str) -> bool:
        """Return whether to use TLS for `host` if its address has no scheme.

        An API key requires TLS except on loopback, so that by default it never leaves the machine
        in plain text.
        """
        return bool(self.ca or self.cert or (self.api_key and not is_loopback(host)))


def is_loopback(host: str) -> bool:
    """Return whether `host` is "localhost" or a loopback IP address. No name is resolved."""
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def read_pem(file: FilePath) -> bytes:
    """Return a PEM file's bytes, or raise `InvalidInput` if it is unreadable or not PEM."""
    try:
        content = Path(file).read_bytes()
    except OSError as error:
        raise InvalidInput(f"{file} cannot be read: {error.strerror}") from None
    if b"-----BEGIN " not in content:
        raise InvalidInput(f"{file} is not a PEM file")
    return content
