"""Tests of TLS, mutual TLS and API keys over real connections."""

import asyncio
import hashlib
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from screenlens import (
    AsyncClient,
    Client,
    Credentials,
    Forbidden,
    InvalidInput,
    Overloaded,
    Unauthenticated,
    Unavailable,
    Unusable,
)
from screenlens.common.grpc_client import RemoteService
from screenlens.common.rpc import GATEWAY_DESCRIPTORS, CallContext
from screenlens.v1 import gateway_pb2, indexer_pb2
from screenlens_services.app import factory
from screenlens_services.gateway.service import Gateway
from screenlens_services.indexer.service import Indexer
from screenlens_services.serving import auth
from screenlens_services.serving.auth import SecurityConfig
from screenlens_services.serving.keys import ApiKeyFile, create_key
from tests.support.certificates import issue_certificates
from tests.support.platforms import needs_posix_modes


@pytest.fixture(scope="module")
def trusted_certificates(tmp_path_factory):
    return issue_certificates(tmp_path_factory.mktemp("ours"), "localhost", "127.0.0.1")


@pytest.fixture(scope="module")
def untrusted_certificates(tmp_path_factory):
    return issue_certificates(tmp_path_factory.mktemp("strangers"), "elsewhere.test")


@pytest.fixture
def gateway(detector, perception, generator, tmp_path):
    return Gateway(detector, Indexer(tmp_path / "library"), perception, generator)


@pytest.fixture
def key_file(tmp_path):
    return tmp_path / "keys.txt"


def get_format_version(address, **credentials):
    with Client(address, credentials=Credentials(**credentials), timeout=10) as client:
        return client.describe().format_version


def test_tls_requires_the_servers_ca_and_host_name(
    serve, gateway, trusted_certificates, untrusted_certificates
):
    address = serve(gateway, security=SecurityConfig(*trusted_certificates[1:])).address
    assert get_format_version(address, ca=trusted_certificates[0]) == 3
    misnamed = serve(gateway, security=SecurityConfig(*untrusted_certificates[1:])).address
    for target, ca in [
        (address, None),
        (f"grpcs://{address}", None),
        (address, untrusted_certificates[0]),
        (misnamed, untrusted_certificates[0]),
    ]:
        with pytest.raises(Unavailable):
            get_format_version(target, ca=ca)


def test_mutual_tls_admits_only_clients_of_its_ca(
    serve, gateway, trusted_certificates, untrusted_certificates
):
    ca, cert, key = trusted_certificates
    server = serve(gateway, security=SecurityConfig(cert, key, client_ca=ca), health_port=0)
    assert get_format_version(server.address, ca=ca, cert=cert, key=key) == 3
    for pair in [{}, {"cert": untrusted_certificates[1], "key": untrusted_certificates[2]}]:
        with pytest.raises(Unavailable):
            get_format_version(server.address, ca=ca, **pair)
    with grpc.insecure_channel(server.health_address) as channel:
        response = health_pb2_grpc.HealthStub(channel).Check(
            health_pb2.HealthCheckRequest(), timeout=10
        )
    assert response.status == response.SERVING
    with pytest.raises(Unavailable, match="it has no LibraryService"):
        get_format_version(server.health_address)


def test_async_client_uses_mutual_tls(serve, gateway, trusted_certificates, untrusted_certificates):
    def describe_library(address, **files):
        client = AsyncClient(address, credentials=Credentials(**files), timeout=10)
        return asyncio.run(client.describe())

    ca, cert, key = trusted_certificates
    address = serve(gateway, security=SecurityConfig(cert, key, client_ca=ca)).address
    assert describe_library(address, ca=ca, cert=cert, key=key)
    misnamed = serve(gateway, security=SecurityConfig(*untrusted_certificates[1:])).address
    for target, files in [
        (address, {"ca": ca}),
        (address, {"ca": untrusted_certificates[0], "cert": cert, "key": key}),
        (misnamed, {"ca": untrusted_certificates[0]}),
    ]:
        with pytest.raises(Unavailable):
            describe_library(target, **files)


def test_gateway_and_backends_authenticate_each_other(
    serve, detector, tmp_path, trusted_certificates, untrusted_certificates
):
    ca, cert, key = trusted_certificates
    security = SecurityConfig(cert, key, client_ca=ca)
    backends = [
        serve(detector, factory.DETECTOR_DESCRIPTORS, security=security),
        serve(Indexer(tmp_path), factory.INDEXER_DESCRIPTORS, security=security),
    ]
    peers = [server.address.replace("127.0.0.1", "localhost") for server in backends] * 2
    assert (
        get_format_version(
            serve(
                factory.create_remote_gateway(*peers, Credentials(None, *trusted_certificates))
            ).address
        )
        == 3
    )
    with pytest.raises(Unavailable, match="DetectorService is ready"):
        serve(
            factory.create_remote_gateway(
                *peers, Credentials(None, ca, *untrusted_certificates[1:])
            )
        )


def test_every_call_requires_a_key_and_writes_require_the_write_scope(serve, gateway, key_file):
    reader = create_key(key_file, "reader", "read", 1000)
    address = serve(gateway, security=SecurityConfig(api_keys=key_file)).address

    def get_status_codes(key):
        codes, headers = {}, [("authorization", f"Bearer {key}")] * bool(key)
        with grpc.insecure_channel(address) as channel:
            for method in (method for service in GATEWAY_DESCRIPTORS for method in service.methods):
                route = f"/{method.containing_service.full_name}/{method.name}"
                call = channel.stream_stream(route)(iter([b""]), 30, headers)
                with suppress(grpc.RpcError):
                    list(call)
                codes[method.name] = call.code().name
        return codes

    assert (
        set(get_status_codes(None).values())
        == set(get_status_codes(reader[:-1]).values())
        == {"UNAUTHENTICATED"}
    )
    write_methods = {
        name for name, code in get_status_codes(reader).items() if code == "PERMISSION_DENIED"
    }
    assert write_methods == {
        "Index",
        "IndexMany",
        "ImportScreen",
        "RecogniseFile",
        "FinishIndexing",
        "ForgetFiles",
        "DeleteScreens",
        "TagScreens",
        "Reindex",
    }
    writer = create_key(key_file, "writer", "write", 1000)
    assert not {"PERMISSION_DENIED", "UNAUTHENTICATED"} & set(get_status_codes(writer).values())


def test_read_key_can_search_text_and_revoked_key_is_rejected(
    serve, gateway, key_file, gallery, monkeypatch
):
    reader, writer = (create_key(key_file, scope, scope, 100) for scope in ("read", "write"))
    address = serve(gateway, security=SecurityConfig(api_keys=key_file)).address
    monkeypatch.setenv("SCREENLENS_API_KEY", f"{writer}\n")
    with (
        Client(address) as write_client,
        Client(address, credentials=Credentials(reader)) as read_client,
    ):
        (added,) = write_client.index(gallery / "sign-in-0.png")
        assert [hit.id for hit in read_client.search(words="password")] == [added.id]
        read_client.upgrade()
        with pytest.raises(Forbidden, match="API key 'read' has scope 'read'"):
            read_client.delete(added.id)
        key_file.write_text(key_file.read_text().partition("\n")[2])
        with pytest.raises(Unauthenticated, match="not known"):
            read_client.describe()
        assert write_client.describe().screens == 1
        key_file.write_text(f"{key_file.read_text()}half a line")
        with pytest.raises(Unauthenticated):
            write_client.describe()
    assert writer not in key_file.read_text() + repr(Credentials(writer))


def test_rate_limited_call_gets_a_retry_delay(serve, gateway, key_file):
    slow, other = (
        create_key(key_file, "slow", "read", 0.01),
        create_key(key_file, "other", "read", 20),
    )
    address = serve(gateway, security=SecurityConfig(api_keys=key_file)).address
    assert get_format_version(address, api_key=slow) == 3
    with pytest.raises(Overloaded, match=r"0\.01 calls a second") as error_info:
        get_format_version(address, api_key=slow)
    assert 50 < error_info.value.retry_after <= 100
    service, request = (
        RemoteService(address, GATEWAY_DESCRIPTORS, Credentials(other)),
        indexer_pb2.DescribeLibraryRequest(),
    )
    assert all(service.DescribeLibrary(request, CallContext(30)).format_version for _ in range(50))


@pytest.mark.slow
def test_stream_is_throttled_to_its_keys_rate(serve, gateway, key_file, monkeypatch):
    waits, sleep = [], auth.time.sleep
    monkeypatch.setattr(auth, "time", SimpleNamespace(sleep=lambda s: waits.append(s) or sleep(s)))
    key = create_key(key_file, "bulk", "write", 10)
    service = RemoteService(
        serve(gateway, security=SecurityConfig(api_keys=key_file)).address,
        GATEWAY_DESCRIPTORS,
        Credentials(key),
    )
    assert (
        len(list(service.IndexMany([gateway_pb2.IndexManyRequest()] * 40, CallContext(30)))) == 40
    )
    assert waits


def test_key_file_accepts_bom_crlf_and_comments_and_rejects_invalid_keys(key_file):
    digest = hashlib.sha256(b"secret").hexdigest().upper()
    key_file.write_bytes(f"\ufeff# Ours\r\n\r\n ci\twrite  2.5 {digest} # The build".encode())
    second = create_key(key_file, "second", "read", 10)
    keys = [ApiKeyFile(key_file).find_key(secret) for secret in ("secret", second)]
    assert [(key.name, key.scope, key.rate) for key in keys] == [
        ("ci", "write", 2.5),
        ("second", "read", 10),
    ]
    for name, rate in [
        ("ci", 1),
        ("two words", 1),
        ("a\nb write 1", 1),
        ("x", 0),
        ("x", float("nan")),
    ]:
        with pytest.raises(InvalidInput):
            create_key(key_file, name, "read", rate)
    key_file.write_text(f"ci admin 1 {digest}")
    with pytest.raises(Unusable, match=r"keys\.txt:1"):
        ApiKeyFile(key_file)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "lens.test"])
def test_non_loopback_host_requires_tls_and_authentication(host, trusted_certificates, key_file):
    ca, cert, key = trusted_certificates
    for unsafe in [SecurityConfig(), SecurityConfig(cert, key), SecurityConfig(api_keys=key_file)]:
        with pytest.raises(InvalidInput, match="--plain-text"):
            unsafe.validate_for_host(host)
    for safe in [
        SecurityConfig(cert, key, ca),
        SecurityConfig(cert, key, api_keys=key_file),
        SecurityConfig(plain_text=True),
    ]:
        safe.validate_for_host(host)
    assert Credentials("key").need_tls(host)


@needs_posix_modes
def test_cli_rejects_an_insecure_host_and_creates_keys(key_file):
    def run(*arguments):
        command = [sys.executable, "-m", "screenlens", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=60)

    rejected = run("serve", "detector", "--host", "192.0.2.1")
    assert (rejected.returncode, "--tls-cert" in rejected.stderr) == (1, True)
    created = run("keys", "create", "ci", "--file", key_file, "--scope", "write")
    assert ApiKeyFile(key_file).find_key(created.stdout.strip()).scope == "write"
    assert key_file.stat().st_mode & 0o077 == 0


def test_invalid_certificate_files_get_clear_errors(
    serve, gateway, trusted_certificates, untrusted_certificates, tmp_path
):
    with pytest.raises(Unusable, match="is not the unencrypted key of"):
        serve(gateway, security=SecurityConfig(trusted_certificates[1], untrusted_certificates[2]))
    (tmp_path / "junk").write_bytes(b"0\x82")
    for name, message in [("junk", "not a PEM file"), ("none", "cannot be read")]:
        with pytest.raises(InvalidInput, match=message):
            get_format_version("127.0.0.1:1", ca=tmp_path / name)
