"""Connects to Milvus with the token and TLS files that the environment names."""

import os

import certifi
from pymilvus import MilvusClient

from screenlens.common.credentials import read_pem
from screenlens.common.errors import InvalidInput

_CONNECT_TIMEOUT_SECONDS = 5
_GRPC_OPTIONS = {"grpc.enable_http_proxy": 0, "grpc.max_reconnect_backoff_ms": 2000}
_TLS_VARIABLES = [f"SCREENLENS_MILVUS_TLS_{name}" for name in ("CA", "CERT", "KEY", "SERVER_NAME")]


def connect_to_milvus(host_and_port: str, *, use_tls: bool) -> MilvusClient:
    """Open a dedicated connection to the Milvus server at `host_and_port`.

    Raises:
        InvalidInput: The TLS variables are inconsistent, or name a file that is not readable PEM.
        MilvusException: The server is unreachable, or the TLS handshake fails.
    """
    return MilvusClient(
        f"{'https' if use_tls else 'http'}://{host_and_port}",
        token=os.environ.get("SCREENLENS_MILVUS_TOKEN", ""),
        timeout=_CONNECT_TIMEOUT_SECONDS,
        dedicated=True,
        grpc_options=_GRPC_OPTIONS,
        **_read_tls_options(use_tls),
    )


def _read_tls_options(use_tls: bool) -> dict[str, str]:
    settings = {name: os.environ.get(name, "") for name in _TLS_VARIABLES}
    if not use_tls and (names := [name for name, value in settings.items() if value]):
        raise InvalidInput(f"{names[0]} is set, but milvus:// has no TLS: use milvus+tls://")
    ca_path, certificate_path, key_path, server_name = settings.values()
    if bool(certificate_path) != bool(key_path):
        raise InvalidInput(
            "SCREENLENS_MILVUS_TLS_CERT and SCREENLENS_MILVUS_TLS_KEY must be set together"
        )
    for path in filter(None, (ca_path, certificate_path, key_path)):
        read_pem(path)
    if not certificate_path:
        return {"server_pem_path": ca_path, "server_name": server_name}
    # pymilvus ignores the client certificate if server_pem_path is set, or ca_pem_path is not.
    return {
        "ca_pem_path": ca_path or certifi.where(),
        "client_pem_path": certificate_path,
        "client_key_path": key_path,
        "server_name": server_name,
    }
