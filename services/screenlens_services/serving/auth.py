"""TLS configuration, API key authentication, authorisation and rate limits."""

import ssl
import time
from dataclasses import dataclass
from pathlib import Path

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.descriptor_pb2 import MethodOptions
from google.protobuf.message import Message

from screenlens.common.credentials import is_loopback, read_pem
from screenlens.common.errors import Forbidden, InvalidInput, Overloaded, Unusable
from screenlens_services.serving.keys import ApiKey, ApiKeyFile

# The read scope may call these, because a search may depend on them and they change no screen.
_MAINTENANCE_METHODS = ("ReadText", "Reindex")


@dataclass(frozen=True)
class SecurityConfig:
    """A server's TLS and authentication options. `cert`, `key` and `client_ca` are PEM files."""

    cert: Path | None = None
    key: Path | None = None
    client_ca: Path | None = None
    api_keys: Path | None = None
    plain_text: bool = False
    """Whether another layer, such as a service mesh, encrypts and authenticates connections."""

    def validate_for_host(self, host: str) -> None:
        """Check that the options are consistent and secure enough for listening on `host`.

        Raises:
            InvalidInput: The options conflict, or `host` is not a loopback address and has neither
                TLS with authentication nor `plain_text`.
        """
        if bool(self.cert) != bool(self.key) or (self.client_ca and not self.cert):
            raise InvalidInput("TLS needs both --tls-cert and --tls-key")
        if self.plain_text and self.cert:
            raise InvalidInput("--plain-text cannot be combined with --tls-cert")
        is_secured = self.cert and (self.client_ca or self.api_keys)
        if not (is_secured or self.plain_text or is_loopback(host)):
            raise InvalidInput(
                f"listening on {host} needs --tls-cert, --tls-key, and --api-keys "
                "or --client-ca. Behind a service mesh that provides these, pass --plain-text"
            )

    def load_credentials(self) -> grpc.ServerCredentials | None:
        """Return the gRPC server credentials, or None without TLS.

        Raises:
            Unusable: `key` is encrypted or does not match `cert`.
        """
        if not (self.cert and self.key):
            return None
        pair = read_pem(self.key), read_pem(self.cert)
        try:
            # Check the pair here, because gRPC would only report that it cannot listen.
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(
                self.cert, self.key, password=""
            )
        except ssl.SSLError:
            raise Unusable(f"{self.key} is not the unencrypted key of {self.cert}") from None
        client_ca_pem = read_pem(self.client_ca) if self.client_ca else None
        return grpc.ssl_server_credentials(
            [pair], client_ca_pem, require_client_auth=bool(client_ca_pem)
        )


class Authenticator:
    """Checks API keys against the file `api_keys`. Without one, every caller has full access."""

    def __init__(self, api_keys: Path | None) -> None:
        self._keys = ApiKeyFile(api_keys) if api_keys else None

    def authenticate(self, authorization: str, method: MethodDescriptor) -> ApiKey | None:
        """Check a call's `Authorization` header, before its request is read.

        Returns:
            The caller's key, or None if the server has no key file.

        Raises:
            Unauthenticated: The key is missing or unknown.
            Forbidden: `method` writes, and the key's scope is "read".
        """
        if not self._keys:
            return None
        scheme, _, secret = authorization.partition(" ")
        key = self._keys.find_key(secret.strip() if scheme.lower() == "bearer" else "")
        is_read_only = method.GetOptions().idempotency_level == MethodOptions.NO_SIDE_EFFECTS
        if not is_read_only and method.name not in _MAINTENANCE_METHODS:
            _require_write_scope(key, method)
        return key


def require_permission(key: ApiKey | None, method: MethodDescriptor, request: Message) -> None:
    """Raise `Forbidden` if the parsed request needs the write scope, as a full Reindex does."""
    if key and method.name == "Reindex" and not getattr(request, "only_upgrade", False):
        _require_write_scope(key, method)


def check_rate_limit(key: ApiKey | None) -> None:
    """Count one call against `key`'s rate limit, or raise `Overloaded` if it is exceeded."""
    if key and (retry_seconds := key.try_acquire()):
        raise Overloaded(
            f"API key {key.name!r} is limited to {key.rate:g} calls a second", retry_seconds
        )


def wait_for_rate_limit(key: ApiKey | None) -> None:
    """Count one stream message against `key`'s rate limit, sleeping until it is allowed."""
    while key and (retry_seconds := key.try_acquire()):
        time.sleep(retry_seconds)


def _require_write_scope(key: ApiKey, method: MethodDescriptor) -> None:
    if key.scope != "write":
        raise Forbidden(
            f"API key {key.name!r} has scope {key.scope!r}; {method.name} requires scope 'write'"
        )
