"""Slow PDFs, an oversized message and stalled uploads arrive together at `screenlens serve`."""

import os
import re
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress

import grpc
import httpx2
import psutil
import pytest

from screenlens import Client, LimitExceeded, Unavailable
from screenlens.common.grpc_client import MESSAGE_LIMITS, RemoteService
from screenlens.common.rpc import CallContext
from screenlens.v1 import gateway_pb2
from screenlens_services.app import factory
from screenlens_services.serving.server import GRACE_SECONDS
from tests.support.pdf_and_svg import SLOW_PDF
from tests.support.processes import run_server, wait_until
from tests.support.raw_clients import RawGrpcCall, create_oversized_search, start_http_upload

pytestmark = pytest.mark.slow

MAX_MEMORY_BYTES = 2 * 10**9


@contextmanager
def limit_memory(pid):
    """Sample the process tree's resident memory every 20 ms. Past the limit, kill it and fail."""
    root, samples, stopped = psutil.Process(pid), [], threading.Event()

    def sample_memory():
        while not stopped.wait(0.02):
            with suppress(psutil.Error):
                tree = [root, *root.children(recursive=True)]
                samples.append(sum(process.memory_info().rss for process in tree))
                if samples[-1] > MAX_MEMORY_BYTES:
                    for process in tree:
                        process.kill()

    sampler = threading.Thread(target=sample_memory)
    sampler.start()
    try:
        yield
    finally:
        stopped.set()
        sampler.join()
        print(f"peak resident memory: {max(samples) / 1e6:,.0f} MB")
        assert max(samples) <= MAX_MEMORY_BYTES


def repeat_detection(client, pdf):
    """Send `pdf` again whenever it reaches its time limit, until the server stops."""
    with suppress(Unavailable):
        while True:
            with pytest.raises(LimitExceeded, match="time limit"):
                client.detect(pdf)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGTERM to a handler")
def test_searches_succeed_and_sigterm_stops_the_server(gallery, tmp_path):
    log, image = tmp_path / "log", (gallery / "menu-0.png").read_bytes()
    # The admission budget of two cores, on any machine.
    options = "--port=0", "--http-port=0", "--max-megapixels=16", f"--library={tmp_path}/library"
    with ExitStack() as stack:
        threads = stack.enter_context(ThreadPoolExecutor(6))
        process, get_address = stack.enter_context(run_server(log, *options))
        stack.enter_context(limit_memory(process.pid))
        address = get_address()
        url = wait_until(lambda: re.search(r"http://[\d.:]+", log.read_text()))[0]
        gateway = stack.enter_context(closing(RemoteService(address, factory.GATEWAY_DESCRIPTORS)))
        screen_id = gateway.Index(gateway_pb2.IndexRequest(image=image), CallContext(60)).id

        def assert_searches_succeed():
            """With no retry."""
            request = gateway_pb2.SearchRequest(image=image)
            assert (
                gateway.Search(request, CallContext(20, retry_on_overload=False)).hits[0].id
                == screen_id
            )
            response = httpx2.post(f"{url}/v1/Search", content=image, trust_env=False, timeout=20)
            assert response.raise_for_status().json()["hits"][0]["id"] == screen_id

        channel = stack.enter_context(grpc.insecure_channel(address, MESSAGE_LIMITS))
        send_search = channel.unary_unary("/screenlens.v1.GatewayService/Search")
        oversized_search = create_oversized_search()
        client = stack.enter_context(Client(address, timeout=60))
        pdf_calls = [
            threads.submit(repeat_detection, client, SLOW_PDF + b"\n" * n) for n in range(4)
        ]
        oversized_call = send_search.future(oversized_search, timeout=30)
        for _ in range(25):
            stack.enter_context(start_http_upload(url, "Search", 1000, b"abc"))
            for method in ("Search", "Analyze", "IndexMany"):
                stack.enter_context(closing(RawGrpcCall(address, method, b"\0\0\0")))
        assert_searches_succeed()
        assert "the number of elements" in oversized_call.details()
        wait_until(lambda: len(psutil.Process(process.pid).children()) >= len(pdf_calls), 20)
        assert_searches_succeed()
        assert not any(call.done() for call in pdf_calls)

        os.kill(process.pid, signal.SIGTERM)
        assert process.wait(GRACE_SECONDS) == 0
    assert "still running" not in log.read_text()
    assert "Traceback" not in log.read_text()
