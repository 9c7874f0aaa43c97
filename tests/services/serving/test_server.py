"""Tests of the gRPC server from the perspective of a gRPC client."""

import socket
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from screenlens import (
    Client,
    DeadlineExceeded,
    InvalidInput,
    ScreenlensError,
    Unavailable,
    Unusable,
)
from screenlens.common.grpc_client import RemoteService
from screenlens.common.rpc import CallContext
from screenlens.v1 import common_pb2, gateway_pb2, gateway_pb2_grpc, indexer_pb2
from screenlens_services.app import factory
from screenlens_services.gateway.service import Gateway
from screenlens_services.generator.service import Generator
from screenlens_services.indexer.service import Indexer
from screenlens_services.perception.service import Perception
from tests.support.blocking_detector import BlockingDetector

STATUS = health_pb2.HealthCheckResponse


@pytest.fixture
def gateway(detector, tmp_path):
    return Gateway(detector, Indexer(tmp_path), Perception(), Generator())


@pytest.fixture
def blocked_detector():
    detector = BlockingDetector()
    yield detector
    detector.released.set()


def get_health_status(server, name=""):
    with grpc.insecure_channel(server.address) as channel:
        request = health_pb2.HealthCheckRequest(service=name)
        return health_pb2_grpc.HealthStub(channel).Check(request, timeout=10).status


def test_server_is_healthy_only_after_loading(serve, gateway):
    server = serve(gateway, load=False)
    assert get_health_status(server) == STATUS.NOT_SERVING
    with pytest.raises(Unavailable, match="loading"):
        Client(server.address).describe()
    server.load()
    assert (
        get_health_status(server)
        == get_health_status(server, "screenlens.v1.GatewayService")
        == STATUS.SERVING
    )


def test_server_is_unhealthy_if_a_model_fails_to_load(serve, tmp_path):
    (tmp_path / "detector.onnx").write_bytes(b"junk")
    server = serve(factory.create_local_gateway(tmp_path, models=tmp_path), load=False)
    with pytest.raises(Unusable):
        server.load()
    assert get_health_status(server) == STATUS.NOT_SERVING


def test_gateway_is_ready_only_after_its_backends(serve, detector, tmp_path):
    indexer = serve(Indexer(tmp_path), factory.INDEXER_DESCRIPTORS, load=False)
    backend, loading = (
        serve(detector, factory.DETECTOR_DESCRIPTORS),
        serve(Perception(), factory.PERCEPTION_DESCRIPTORS, load=False),
    )
    remote = factory.create_remote_gateway(backend.address, indexer.address, *[loading.address] * 2)
    server = serve(remote, load=False)
    with pytest.raises(Unavailable, match="IndexerService"):
        server.load()
    indexer.load()
    server.load()
    assert get_health_status(server) == STATUS.SERVING
    # It does not wait for perception or the generator.
    with Client(server.address) as client, pytest.raises(Unavailable, match=loading.address):
        client.score(np.zeros((8, 8, 3), np.uint8))


def test_client_can_call_by_reflection_alone(serve, gateway, gallery):
    with grpc.insecure_channel(serve(gateway).address) as channel:
        database = ProtoReflectionDescriptorDatabase(channel)
        assert "screenlens.v1.LibraryService" in database.get_services()
        method = DescriptorPool(database).FindServiceByName("screenlens.v1.GatewayService")
        detect = method.methods_by_name["Detect"]
        request = GetMessageClass(detect.input_type)(image=(gallery / "menu-0.png").read_bytes())
        response = channel.unary_unary("/screenlens.v1.GatewayService/Detect")(
            request.SerializeToString()
        )
    assert "drawer" in {
        element.kind
        for element in GetMessageClass(detect.output_type).FromString(response).elements
    }


@pytest.mark.slow
def test_errors_map_to_status_codes(serve, gateway, gallery):
    image = (gallery / "menu-0.png").read_bytes()
    with grpc.insecure_channel(serve(gateway).address) as channel:
        stub = gateway_pb2_grpc.GatewayServiceStub(channel)
        for send, request, code in [
            (stub.Search, gateway_pb2.SearchRequest(image=image), "OK"),
            (stub.Search, gateway_pb2.SearchRequest(image=image, k=1001), "INVALID_ARGUMENT"),
            (stub.Detect, gateway_pb2.DetectRequest(image=image, min_score=2), "INVALID_ARGUMENT"),
            (
                stub.Index,
                gateway_pb2.IndexRequest(image=image, source="x" * 4097),
                "INVALID_ARGUMENT",
            ),
            (stub.Detect, gateway_pb2.DetectRequest(), "INVALID_ARGUMENT"),
            (stub.Detect, gateway_pb2.DetectRequest(image=bytes(66 << 20)), "RESOURCE_EXHAUSTED"),
            (
                channel.unary_unary("/screenlens.v1.GatewayService/Detect"),
                b"\xff",
                "INVALID_ARGUMENT",
            ),
            (channel.unary_unary("/screenlens.v1.LibraryService/GetScreen"), b"", "NOT_FOUND"),
        ]:
            assert send.future(request, timeout=30).code().name == code


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"width": 0}, "width"),
        ({"sights": [{"region": {"right": 1, "bottom": 2}}]}, "region"),
        ({"sights": [{"region": {"right": 1, "bottom": 1}, "glance": b"short"}]}, "length"),
        ({"elements": [{"box": {"left": float("nan")}}]}, "finite"),
        ({"elements": [{"score": 2}]}, "scores"),
        ({"elements": [{}] * 5001}, "number of elements"),
    ],
)
def test_indexer_validates_layouts(serve, tmp_path, change, message):
    indexer = RemoteService(
        serve(Indexer(tmp_path), factory.INDEXER_DESCRIPTORS).address, factory.INDEXER_DESCRIPTORS
    )
    layout = common_pb2.Layout(**{"width": 9, "height": 9, "model": "any"} | change)
    with pytest.raises(InvalidInput, match=message):
        indexer.FindNearest(indexer_pb2.FindNearestRequest(layout=layout), CallContext(10))


def test_callers_deadline_propagates_to_the_backend(serve, blocked_detector, tmp_path):
    backend = serve(blocked_detector, factory.DETECTOR_DESCRIPTORS).address
    gateway = factory.create_remote_gateway(
        backend, serve(Indexer(tmp_path), factory.INDEXER_DESCRIPTORS).address, backend, backend
    )
    with pytest.raises(DeadlineExceeded):
        Client(serve(gateway).address, timeout=1).detect(b"")
    blocked_detector.released.set()
    assert 0 < blocked_detector.time_given < 1.1


def test_deadline_applies_in_process(gallery, tmp_path):
    with pytest.raises(DeadlineExceeded):
        Client(library=tmp_path, timeout=1e-9).detect(gallery / "menu-0.png")


def test_internal_error_is_logged_and_not_sent(serve, blocked_detector, tmp_path, caplog):
    blocked_detector.released.set()
    client = Client(
        serve(Gateway(blocked_detector, Indexer(tmp_path), Perception(), Generator())).address
    )
    with pytest.raises(ScreenlensError) as failure:
        client.detect(b"crash")
    assert failure.value.code == "INTERNAL"
    assert "a secret" not in str(failure.value)
    assert "a secret" in caplog.text
    assert client.detect(b"").width == 7


def test_stopping_finishes_active_requests_and_rejects_new_ones(serve, blocked_detector, tmp_path):
    server = serve(Gateway(blocked_detector, Indexer(tmp_path), Perception(), Generator()))
    with ThreadPoolExecutor(2) as pool:
        active_call = pool.submit(Client(server.address).detect, b"")
        blocked_detector.entered.wait(10)
        stopping = pool.submit(server.stop)
        with pytest.raises(Unavailable):
            call_repeatedly(Client(server.address).describe)
        assert not stopping.done()
        blocked_detector.released.set()
        assert active_call.result().width == 7


def call_repeatedly(function):
    for _ in range(10_000):
        function()


def test_metrics_count_requests_by_status(serve, gateway, gallery):
    server = serve(gateway, metrics_port=0)
    client = Client(server.address)
    client.detect(gallery / "menu-0.png")
    with pytest.raises(InvalidInput):
        client.detect(b"")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    text = opener.open(f"http://127.0.0.1:{server.metrics_port}/metrics").read().decode()
    detect = 'method="Detect",service="GatewayService"'
    assert {
        "screenlens_ready 1.0",
        "screenlens_requests_in_progress 0.0",
        f'screenlens_requests_total{{code="OK",{detect}}} 1.0',
        f'screenlens_requests_total{{code="INVALID_ARGUMENT",{detect}}} 1.0',
        f"screenlens_request_seconds_count{{{detect}}} 2.0",
    } <= set(text.splitlines())


def test_port_in_use_is_an_error(serve, gateway):
    port = int(serve(gateway).address.rpartition(":")[2])
    with pytest.raises(Unusable, match="in use"):
        serve(gateway, port=port)


def test_unreachable_server_error_names_the_address():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(Unavailable, match=address):
            Client(address).describe()


def test_proxy_in_the_environment_is_ignored(serve, gateway, monkeypatch):
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        for name in ("no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        assert Client(serve(gateway).address).describe().format_version == 3
