"""Peers that stall, stay silent or do not read must not lock out other callers."""

import gc
import socket
import ssl
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from queue import SimpleQueue

import grpc
import httpx2
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from screenlens import Client, Overloaded
from screenlens.common.grpc_client import RemoteService
from screenlens.common.rpc import CallContext
from screenlens.v1 import gateway_pb2, indexer_pb2
from screenlens_services.app import factory
from screenlens_services.serving.admission import AdmissionController
from screenlens_services.serving.auth import SecurityConfig
from tests.support.certificates import issue_certificates
from tests.support.processes import wait_until
from tests.support.raw_clients import (
    RawGrpcCall,
    connect,
    encode_field,
    frame_message,
    read_until_closed,
    start_http_upload,
)

SERVING = "screenlens_services.serving"
STATUS_OK = b"grpc-status\x010"
LARGE_RESPONSE_BYTES = 32 * 2**20
needs_counters = pytest.mark.skipif(sys.platform == "win32", reason="no TCP counters for gRPC")


class FakeGateway:
    """Answers at once, but blocks on a PDF until the test releases it."""

    def __init__(self):
        self.released, self.pdf_count = threading.Event(), 0

    def load(self): ...
    def close(self): ...

    def __getattr__(self, name):
        return None

    def Detect(self, request, call):
        if request.image.startswith(b"%PDF"):
            self.pdf_count += 1
            self.released.wait(30)
        return gateway_pb2.DetectResponse(width=len(request.image))

    def GetScreen(self, request, call):
        return indexer_pb2.GetScreenResponse(thumbnail=bytes(LARGE_RESPONSE_BYTES))

    def Analyze(self, request, call):
        for _ in range(3):
            yield gateway_pb2.AnalyzeResponse(part="a" * 1000)

    def IndexMany(self, requests, call):
        for request in requests:
            yield gateway_pb2.IndexManyResponse(id=request.source)


@pytest.fixture
def server(serve):
    return serve(FakeGateway(), http_port=0, health_port=0, admission=AdmissionController(16))


@pytest.fixture
def keep_open():
    with ExitStack() as stack:
        yield lambda connection: stack.enter_context(closing(connection))


@pytest.fixture
def short_timeout(monkeypatch):
    monkeypatch.setattr(f"{SERVING}.transfers.STALL_TIMEOUT_SECONDS", 1.5)


@pytest.fixture
def many_open_files():
    resource = pytest.importorskip("resource")
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft_limit, 4096), hard_limit))


def assert_server_answers(server):
    with closing(RemoteService(server.address, factory.GATEWAY_DESCRIPTORS)) as gateway:
        gateway.Detect(gateway_pb2.DetectRequest(), CallContext(10, retry_on_overload=False))
    assert httpx2.post(f"{server.url}/v1/Detect", trust_env=False, timeout=10).status_code == 200


def has_data(connection):
    connection.setblocking(False)
    try:
        connection.recv(1, socket.MSG_PEEK)
    except BlockingIOError:
        return False
    except ConnectionError:
        pass
    finally:
        connection.settimeout(30)
    return True


@pytest.mark.parametrize(
    "method", ["HTTP", "Detect", "Analyze", "IndexMany", "/grpc.health.v1.Health/Check"]
)
def test_stalled_uploads_do_not_lock_out_other_callers(server, keep_open, many_open_files, method):
    for _ in range(300):
        if method == "HTTP":
            keep_open(start_http_upload(server.url, "Detect", 1000, b"abc"))
        else:
            keep_open(RawGrpcCall(server.address, method, b"\0\0\0"))
    time.sleep(0.5)
    assert_server_answers(server)


def test_stalled_health_checks_do_not_lock_out_probes(server, keep_open):
    for _ in range(8):
        keep_open(RawGrpcCall(server.health_address, "/grpc.health.v1.Health/Check", b"\0\0\0"))
    with grpc.insecure_channel(server.health_address) as channel:
        health, request = health_pb2_grpc.HealthStub(channel), health_pb2.HealthCheckRequest()
        assert health.Check(request, timeout=10) == next(health.Watch(request, timeout=10))


def test_silent_connections_are_evicted_oldest_first(server, keep_open, many_open_files):
    connections = [keep_open(connect(server.url)) for _ in range(1030)]
    assert_server_answers(server)
    wait_until(lambda: has_data(connections[0]), 10)
    assert not has_data(connections[-1])


@pytest.mark.slow
@needs_counters
def test_stalled_peers_time_out(short_timeout, server, keep_open):
    silent, partial_headers = keep_open(connect(server.url)), keep_open(connect(server.url))
    partial_headers.sendall(b"POST /v1/Detect HTTP/1.1\r\nHo")
    upload = keep_open(start_http_upload(server.url, "Detect", 1000, b"abc"))
    call = keep_open(RawGrpcCall(server.address, "Detect", b"\0\0\0"))
    assert read_until_closed(silent) == read_until_closed(partial_headers) == b""
    assert read_until_closed(upload).startswith(b"HTTP/1.1 504")
    assert b"the transfer stalled" in call.read_trailers()


@pytest.mark.slow
def test_a_stalled_tls_handshake_times_out(short_timeout, serve, keep_open, tmp_path):
    ca, cert, key = issue_certificates(tmp_path, "127.0.0.1")
    url = serve(FakeGateway(), http_port=0, security=SecurityConfig(cert, key)).url
    silent = keep_open(connect(url))
    context = ssl.create_default_context(cafile=ca)
    response = httpx2.post(f"{url}/v1/GetScreen", verify=context, trust_env=False, timeout=30)
    assert len(response.content) > LARGE_RESPONSE_BYTES
    assert read_until_closed(silent) == b""


@needs_counters
def test_slow_uploads_and_idle_streams_outlast_stalled_peers(
    short_timeout, monkeypatch, serve, keep_open
):
    monkeypatch.setattr(f"{SERVING}.server.MAX_PENDING_TRANSFERS", 8)
    monkeypatch.setattr(f"{SERVING}.http.server.MAX_WAITING_CONNECTIONS", 8)
    server = serve(FakeGateway(), http_port=0)
    requests = SimpleQueue()
    gateway = keep_open(RemoteService(server.address, factory.GATEWAY_DESCRIPTORS))
    responses = gateway.IndexMany(iter(requests.get, None), CallContext(30))
    requests.put(gateway_pb2.IndexManyRequest(source="first"))
    assert next(responses).id == "first"
    body = frame_message(encode_field(1, bytes(20_000)))
    upload = keep_open(start_http_upload(server.url, "Detect", len(body), b""))
    call = keep_open(RawGrpcCall(server.address, "Detect"))
    stalled_streams = []
    for start in range(0, len(body), 500):
        upload.sendall(body[start : start + 500])
        call.send_data(body[start : start + 500])
        stalled_streams.append(keep_open(RawGrpcCall(server.address, "IndexMany", b"\0\0\0")))
        keep_open(start_http_upload(server.url, "Detect", 1000, b"abc"))
        time.sleep(0.1)
    assert upload.recv(100).startswith(b"HTTP/1.1 200")
    assert STATUS_OK in call.read_trailers()
    assert b"evicted" in stalled_streams[0].read_trailers()
    requests.put(gateway_pb2.IndexManyRequest(source="second"))
    requests.put(None)
    assert [response.id for response in responses] == ["second"]


@pytest.mark.slow
@needs_counters
def test_uploads_over_the_memory_limit_are_evicted(monkeypatch, server, keep_open):
    monkeypatch.setattr(f"{SERVING}.transfers.MAX_BUFFERED_BYTES", 100_000)
    body = frame_message(encode_field(1, bytes(50_000)))
    uploads, calls = [], []
    for _ in range(3):
        uploads.append(keep_open(start_http_upload(server.url, "Detect", len(body), body[:40_000])))
        calls.append(keep_open(RawGrpcCall(server.address, "Detect", body[:40_000])))
        time.sleep(0.1)
    time.sleep(1)
    # Exactly one of each exceeds the limit.
    statuses, trailers = [], []
    for upload, call in zip(uploads, calls, strict=True):
        if not has_data(upload):
            upload.sendall(body[40_000:])
        call.send_data(body[40_000:])
        statuses.append(upload.recv(12)[-3:])
        trailers.append(b"evicted" in call.read_trailers())
    assert (sorted(statuses), sorted(trailers)) == ([b"200", b"200", b"429"], [False, False, True])


def test_peers_that_do_not_read_a_stream_hold_no_capacity(server, keep_open):
    for _ in range(20):
        keep_open(RawGrpcCall(server.address, "Analyze", frame_message(b""), window_bytes=0))
        time.sleep(0.02)
    assert_server_answers(server)


@pytest.mark.slow
@needs_counters
def test_responses_that_are_not_read_time_out(short_timeout, server, keep_open):
    download = keep_open(start_http_upload(server.url, "GetScreen", 0, b""))
    calls = [
        keep_open(RawGrpcCall(server.address, path, frame_message(b""), window_bytes=0))
        for path in ("Analyze", "/screenlens.v1.LibraryService/GetScreen")
    ]
    assert all(STATUS_OK not in call.read_trailers() for call in calls)
    wait_until(lambda: has_data(download), 30)
    time.sleep(2.5)
    assert len(read_until_closed(download)) < LARGE_RESPONSE_BYTES


@pytest.mark.slow
@needs_counters
def test_stalled_peers_do_not_use_up_the_grace_period(server, keep_open):
    keep_open(RawGrpcCall(server.address, "IndexMany", b"\0\0\0"))
    keep_open(start_http_upload(server.url, "Detect", 1000, b"abc"))
    assert_server_answers(server)
    with ThreadPoolExecutor(1) as threads:
        threads.submit(server.stop, 60).result(15)


def test_slow_pdfs_do_not_take_the_capacity_of_other_requests(serve):
    gateway = FakeGateway()
    server = serve(gateway, http_port=0, admission=AdmissionController(16))
    with ThreadPoolExecutor(4) as threads, Client(server.address, timeout=30) as client:
        try:
            for _ in range(4):
                threads.submit(client.detect, b"%PDF-1.4")
            wait_until(lambda: gateway.pdf_count == 4, 10)
            assert_server_answers(server)
            with pytest.raises(Overloaded):
                Client(server.address, timeout=0.09).detect(b"%PDF-1.4")
        finally:
            gateway.released.set()


def test_a_stream_is_not_read_while_streams_hold_too_much(monkeypatch, serve, keep_open):
    monkeypatch.setattr(f"{SERVING}.stream_budget.PAUSE_BYTES", 2_500)
    received, release = [], threading.Event()

    class ReadAheadGateway(FakeGateway):
        def IndexMany(self, requests, call):
            queue = SimpleQueue()

            def read_requests():
                for request in requests:
                    received.append(request)
                    queue.put(request)
                queue.put(None)

            threading.Thread(target=read_requests).start()
            release.wait(30)
            yield from super().IndexMany(iter(queue.get, None), call)

    gateway = keep_open(
        RemoteService(serve(ReadAheadGateway()).address, factory.GATEWAY_DESCRIPTORS)
    )
    requests = [gateway_pb2.IndexManyRequest(image=bytes(1_000))] * 10
    with ThreadPoolExecutor(1) as threads:
        responses = threads.submit(list, gateway.IndexMany(requests, CallContext(30)))
        wait_until(lambda: len(received) >= 3, 10)
        time.sleep(0.3)
        received_count = len(received)
        release.set()
        assert (received_count, len(responses.result())) == (3, 10)


def test_an_idle_stream_does_not_retain_its_last_request(serve, keep_open, tmp_path):
    image_bytes = 1_234_567
    message = frame_message(encode_field(1, bytes(image_bytes)))
    server = serve(factory.create_local_gateway(tmp_path))

    def count_copies():
        gc.collect()
        sizes = (trace.size for trace in tracemalloc.take_snapshot().traces)
        return sum(image_bytes <= size < image_bytes + 100 for size in sizes)

    tracemalloc.start()
    try:
        call = keep_open(RawGrpcCall(server.address, "IndexMany", message))
        assert b"INVALID_ARGUMENT" in call.read_response()
        wait_until(lambda: count_copies() == 0, 5)
    finally:
        tracemalloc.stop()
