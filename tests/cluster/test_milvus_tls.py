"""milvus+tls://, against Milvus Lite behind a proxy that terminates TLS."""

import asyncio
import ssl
import threading
import uuid
from contextlib import closing, contextmanager, suppress

import certifi
import pytest

from screenlens import InvalidInput, Unavailable
from screenlens_services.indexer.storage.milvus import connection
from screenlens_services.indexer.storage.milvus.store import MilvusStore
from tests.support import certificates
from tests.support.synthetic_library import MODELS, build_screen, search_numbers


@pytest.fixture(scope="module")
def tls_files(tmp_path_factory):
    """The server's and the client's CA, certificate and key. Their CAs differ."""
    directory = tmp_path_factory.mktemp("tls")
    return {
        "server": certificates.issue_certificates(directory / "server", "127.0.0.1", "milvus.test"),
        "client": certificates.issue_certificates(directory / "client", "client.test"),
    }


@contextmanager
def run_tls_proxy(backend_address, tls_files, *, require_client_certificate):
    """Yield the address of a new library behind the proxy."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*tls_files["server"][1:])
    context.set_alpn_protocols(["h2"])
    if require_client_certificate:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(tls_files["client"][0])

    async def copy_stream(reader, writer):
        with closing(writer), suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)

    async def forward_connection(reader, writer):
        backend_reader, backend_writer = await asyncio.open_connection(*backend_address.split(":"))
        await asyncio.gather(
            copy_stream(reader, backend_writer), copy_stream(backend_reader, writer)
        )

    stop = threading.Event()
    with asyncio.Runner() as runner:
        server = runner.run(asyncio.start_server(forward_connection, "127.0.0.1", 0, ssl=context))
        thread = threading.Thread(target=runner.run, args=(asyncio.to_thread(stop.wait),))
        thread.start()
        port = server.sockets[0].getsockname()[1]
        try:
            yield f"milvus+tls://127.0.0.1:{port}/test_{uuid.uuid4().hex}"
        finally:
            stop.set()
            thread.join()
            server.close()


def set_tls_variables(monkeypatch, **values):
    for name, value in values.items():
        monkeypatch.setenv(f"SCREENLENS_MILVUS_TLS_{name}", str(value))


def assert_usable(address):
    with closing(MilvusStore(address)) as library:
        library.add_screens([build_screen(1)], MODELS)
        assert search_numbers(library, 0) == [1]


def assert_refused(address):
    with pytest.MonkeyPatch.context() as patch, closing(MilvusStore(address)) as library:
        patch.setattr(connection, "_CONNECT_TIMEOUT_SECONDS", 1)
        with pytest.raises(Unavailable, match="Milvus at"):
            library.describe()


def test_server_is_verified_against_a_private_ca(milvus, tls_files, monkeypatch):
    with run_tls_proxy(milvus, tls_files, require_client_certificate=False) as address:
        assert_refused(address)
        set_tls_variables(monkeypatch, CA=tls_files["client"][0])
        assert_refused(address)
        set_tls_variables(monkeypatch, CA=tls_files["server"][0])
        assert_usable(address)
        set_tls_variables(monkeypatch, SERVER_NAME="other.test")
        assert_refused(address)
        set_tls_variables(monkeypatch, SERVER_NAME="milvus.test")
        assert_usable(address)


@pytest.mark.parametrize("has_public_ca", [False, True])
def test_client_certificate_is_presented(milvus, tls_files, monkeypatch, has_public_ca):
    ca_path, (_, certificate_path, key_path) = tls_files["server"][0], tls_files["client"]
    with run_tls_proxy(milvus, tls_files, require_client_certificate=True) as address:
        if has_public_ca:
            monkeypatch.setattr(certifi, "where", lambda: str(ca_path))
        else:
            set_tls_variables(monkeypatch, CA=ca_path)
            assert_refused(address)
        set_tls_variables(monkeypatch, CERT=certificate_path, KEY=key_path)
        assert_usable(address)


@pytest.mark.parametrize(
    ("scheme", "variables", "expected_message"),
    [
        ("milvus", {"CA": "ca.crt"}, r"use milvus\+tls://"),
        ("milvus+tls", {"CERT": "tls.crt"}, "must be set together"),
        ("milvus+tls", {"CA": "missing.crt"}, r"missing\.crt cannot be read"),
        ("milvus+tls", {"CA": certificates.__file__}, "not a PEM file"),
    ],
)
def test_invalid_tls_settings_are_refused(milvus, monkeypatch, scheme, variables, expected_message):
    set_tls_variables(monkeypatch, **variables)
    with pytest.raises(InvalidInput, match=expected_message):
        MilvusStore(f"{scheme}://{milvus}").describe()
