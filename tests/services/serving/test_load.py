"""Tests of admission control and of load balancing across replicas."""

import io
import json
import logging
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from PIL import Image

from screenlens import Client, Credentials, DeadlineExceeded, Overloaded, Unavailable
from screenlens.common.grpc_client import RemoteService
from screenlens.common.rpc import CallContext
from screenlens.v1 import detector_pb2, indexer_pb2
from screenlens_services.app import factory
from screenlens_services.indexer.service import Indexer
from screenlens_services.runtime.cpu_quota import read_cpu_quota
from screenlens_services.serving import load_balancer, logs
from screenlens_services.serving.admission import AdmissionController
from tests.support.blocking_detector import BlockingDetector
from tests.support.platforms import skip_unless_linux
from tests.support.processes import wait_until


def build_request(megapixels):
    Image.new("1", (1000, round(megapixels * 1000))).save(file := io.BytesIO(), "PNG")
    return detector_pb2.FindElementsRequest(image=file.getvalue())


@pytest.fixture
def executor():
    with ThreadPoolExecutor(12) as executor:
        yield executor


@pytest.fixture
def connect_replicas(serve, monkeypatch):
    monkeypatch.setattr(load_balancer, "REFRESH_INTERVAL_SECONDS", 0.2)
    stubs = []

    def connect(addresses, descriptors=factory.DETECTOR_DESCRIPTORS):
        stubs.append(
            load_balancer.LoadBalancedStub(",".join(addresses), descriptors, Credentials())
        )
        return stubs[-1]

    yield connect
    for item in stubs:
        item.close()


@pytest.mark.parametrize(
    ("sizes", "pixels"), [([0.01] * 6, 6e6), ([2.5] * 3, 7.5e6), ([70, 2, 1], 6e6)]
)
def test_server_admits_images_up_to_its_budget_and_rejects_the_next(serve, executor, sizes, pixels):
    blocked_detector, admission = BlockingDetector(), AdmissionController(6)
    service = RemoteService(
        serve(blocked_detector, factory.DETECTOR_DESCRIPTORS, admission=admission).address,
        factory.DETECTOR_DESCRIPTORS,
    )
    admitted = []
    for size in sizes:
        admitted.append(
            executor.submit(
                service.FindElements, build_request(size), CallContext(30, retry_on_overload=False)
            )
        )
        wait_until(lambda: len(blocked_detector.calls) == len(admitted))
    assert admission.admitted_pixels == pixels
    with pytest.raises(Overloaded, match="at capacity") as error_info:
        service.FindElements(build_request(0.01), CallContext(30, retry_on_overload=False))
    assert (error_info.value.code, error_info.value.retry_after) == ("RESOURCE_EXHAUSTED", 0.1)
    retrying_call = executor.submit(service.FindElements, build_request(1), CallContext(30))
    blocked_detector.released.set()
    assert {future.result().layout.width for future in [*admitted, retrying_call]} == {7}
    wait_until(lambda: admission.admitted_pixels == 0)


def test_gateway_propagates_overload_and_the_sdk_retries(serve, executor, tmp_path):
    blocked_detector = BlockingDetector()
    backend_address = serve(
        blocked_detector, factory.DETECTOR_DESCRIPTORS, admission=AdmissionController(1)
    ).address
    indexer = serve(Indexer(tmp_path), factory.INDEXER_DESCRIPTORS).address
    address = serve(
        factory.create_remote_gateway(backend_address, indexer, backend_address, backend_address)
    ).address
    first = executor.submit(Client(address).detect, b"")
    blocked_detector.entered.wait(10)
    with pytest.raises(Overloaded):
        Client(address, timeout=0.09).detect(b"")
    second = executor.submit(Client(address).detect, b"")
    blocked_detector.released.set()
    assert first.result().width == second.result().width == 7


@pytest.mark.slow
def test_stream_waits_for_capacity_and_loses_no_image(serve, gallery, tmp_path):
    gateway = factory.create_local_gateway(tmp_path)
    with Client(serve(gateway, admission=AdmissionController(1)).address) as client:
        assert {item.outcome for item in client.index(sorted(gallery.iterdir())[:5])} == {"added"}


def test_client_cancellation_cancels_the_call_context(serve):
    blocked_detector = BlockingDetector()
    with grpc.insecure_channel(
        serve(blocked_detector, factory.DETECTOR_DESCRIPTORS).address
    ) as channel:
        pending = channel.unary_unary("/screenlens.v1.DetectorService/FindElements").future(b"")
        blocked_detector.entered.wait(10)
        pending.cancel()
        with pytest.raises(DeadlineExceeded, match="cancelled"):
            wait_until(lambda: not blocked_detector.calls[0].check_deadline(), 20)
    blocked_detector.released.set()


def test_calls_go_to_the_least_busy_replica(serve, connect_replicas, executor):
    busy, free = BlockingDetector(), BlockingDetector(released=True)
    detectors = connect_replicas(
        serve(item, factory.DETECTOR_DESCRIPTORS).address for item in (busy, free)
    )
    while not busy.calls:
        pending = executor.submit(detectors.FindElements, build_request(0.01), CallContext(30))
        wait_until(lambda: busy.calls or pending.done())  # noqa: B023
    for _ in range(20):
        detectors.FindElements(build_request(0.01), CallContext(30))
    busy.released.set()
    assert len(busy.calls) == 1


def test_overloaded_replicas_call_is_retried_on_another(serve, connect_replicas, executor):
    full, free = BlockingDetector(), BlockingDetector(released=True)
    addresses = [
        serve(item, factory.DETECTOR_DESCRIPTORS, admission=AdmissionController(1)).address
        for item in (full, free)
    ]
    executor.submit(
        RemoteService(addresses[0], factory.DETECTOR_DESCRIPTORS).FindElements,
        build_request(1),
        CallContext(30),
    )
    full.entered.wait(10)
    detectors = connect_replicas(addresses)
    for _ in range(20):
        assert (
            detectors.FindElements(
                build_request(1), CallContext(30, retry_on_overload=False)
            ).layout.width
            == 7
        )
    full.released.set()


@pytest.mark.parametrize("grace", [0, 5])
def test_stopping_one_of_two_replicas_under_load_fails_no_call(
    serve, connect_replicas, executor, grace
):
    first, second = BlockingDetector(released=True), BlockingDetector(released=True)
    servers = [
        serve(item, factory.DETECTOR_DESCRIPTORS, admission=AdmissionController(99))
        for item in (first, second)
    ]
    detectors, done = connect_replicas(server.address for server in servers), threading.Event()

    def call_until_done():
        while not done.is_set():
            detectors.FindElements(build_request(0.001), CallContext(30, retry_on_overload=False))

    callers = [executor.submit(call_until_done) for _ in range(6)]
    try:
        wait_until(lambda: len(first.calls) > 30)
        servers[0].stop(grace)
        served = len(second.calls)
        wait_until(lambda: len(second.calls) > served + 60)
    finally:
        done.set()
    assert [caller.exception() for caller in callers] == [None] * 6


def test_only_idempotent_calls_are_retried(serve, connect_replicas, tmp_path):
    class FailingIndexer(Indexer):
        calls = 0

        def fail(self, request, context):
            FailingIndexer.calls += 1
            raise Unavailable("failed with an unknown outcome")

        DeleteScreens = GetScreen = fail

    indexers = connect_replicas(
        (serve(FailingIndexer(tmp_path), factory.INDEXER_DESCRIPTORS).address for _ in range(2)),
        factory.INDEXER_DESCRIPTORS,
    )
    with pytest.raises(Unavailable):
        indexers.DeleteScreens(indexer_pb2.DeleteScreensRequest(), CallContext(30))
    assert FailingIndexer.calls == 1
    with pytest.raises(Unavailable):
        indexers.GetScreen(indexer_pb2.GetScreenRequest(), CallContext(30))
    assert FailingIndexer.calls == 3


@skip_unless_linux("binds 127.0.0.2")
def test_replicas_follow_dns_changes(serve, connect_replicas, monkeypatch):
    old, new = BlockingDetector(released=True), BlockingDetector(released=True)
    port = int(serve(old, factory.DETECTOR_DESCRIPTORS).address.rpartition(":")[2])
    hosts, getaddrinfo = ["127.0.0.1"], socket.getaddrinfo

    def resolve_fake_name(host, *rest, **options):
        if not hosts:
            raise socket.gaierror
        return [
            item for replica_host in hosts for item in getaddrinfo(replica_host, *rest, **options)
        ]

    monkeypatch.setattr(socket, "getaddrinfo", resolve_fake_name)
    detectors = connect_replicas([f"detectors.test:{port}"])

    def count_routed_calls(detector):
        before = len(detector.calls)
        for _ in range(20):
            detectors.FindElements(build_request(0.001), CallContext(30))
        return len(detector.calls) - before

    assert count_routed_calls(old) == 20
    serve(new, factory.DETECTOR_DESCRIPTORS, host="127.0.0.2", port=port)
    hosts.append("127.0.0.2")
    wait_until(lambda: count_routed_calls(new))
    hosts.pop(0)
    wait_until(lambda: len(detectors._channels) == 1)
    hosts.clear()
    detectors._refresh_replicas()
    assert count_routed_calls(new) == 20


def test_request_id_appears_in_every_services_log(serve, tmp_path, caplog):
    backend_address = serve(BlockingDetector(released=True), factory.DETECTOR_DESCRIPTORS).address
    address = serve(
        factory.create_remote_gateway(
            backend_address,
            serve(Indexer(tmp_path), factory.INDEXER_DESCRIPTORS).address,
            backend_address,
            backend_address,
        )
    ).address
    caplog.set_level(logging.INFO, logs.request_logger.name)
    caplog.handler.setFormatter(logs._JsonFormatter())
    with grpc.insecure_channel(address) as channel:
        detect = channel.unary_unary("/screenlens.v1.GatewayService/Detect").with_call
        ids = [
            dict(detect(b"", 30, [("x-request-id", request_id)])[1].trailing_metadata())[
                "x-request-id"
            ]
            for request_id in ("ours-1", 'not "an" id')
        ]
    assert ids[0] == "ours-1"
    assert ids[1].isalnum()
    lines = [json.loads(line) for line in caplog.text.splitlines()]
    for request_id in ids:
        logged = [
            (line["message"], line["code"]) for line in lines if line["request_id"] == request_id
        ]
        assert logged == [("DetectorService.FindElements", "OK"), ("GatewayService.Detect", "OK")]


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "150000 100000\n"}, 2),
        (
            {
                "cpu.max": "max 100000",
                "pod/cpu.max": "20000 100000",
                "pod/own/cpu.max": "max 100000",
            },
            1,
        ),
        ({"cpu/cpu.cfs_quota_us": "400000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 4),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 99),
        ({}, 99),
    ],
)
def test_cgroup_cpu_quota_is_read(tmp_path, files, cores):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": "0::/pod/own\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert min(read_cpu_quota(tmp_path), 99) == cores
