"""Limits on a request's repeated fields and nesting, which apply before it is parsed."""

import json

import grpc
import httpx2
import pytest
from google.protobuf import descriptor_pb2, struct_pb2
from google.protobuf.json_format import MessageToDict

from screenlens import InvalidInput, LimitExceeded, ScreenlensError
from screenlens.common import limits
from screenlens.v1 import common_pb2, gateway_pb2, indexer_pb2
from screenlens_services.app import factory
from screenlens_services.serving.request_limits import check_json_request, parse_request
from tests.support.raw_clients import encode_field

SERVICES = {service for services in factory.SERVICE_DESCRIPTORS.values() for service in services}
METHODS = [method for service in SERVICES for method in service.methods]


class RejectingService:
    """Fails any call that reaches it, with the status INTERNAL."""

    def load(self): ...
    def close(self): ...

    def __getattr__(self, name):
        return self._reject_call

    def _reject_call(self, request, call):
        raise ScreenlensError("the request reached the service")


def list_repeated_fields(descriptor, path=()):
    for field in descriptor.fields:
        if field.is_repeated:
            yield (*path, field)
        if field.message_type and field not in path:
            yield from list_repeated_fields(field.message_type, (*path, field))


def test_every_repeated_field_of_every_method_is_bounded_over_grpc(serve):
    cases = [
        (method, path) for method in METHODS for path in list_repeated_fields(method.input_type)
    ]
    assert len(cases) > 50
    with grpc.insecure_channel(serve(RejectingService(), list(SERVICES)).address) as channel:
        for method, (*parents, field) in cases:
            body = encode_field(field.number, b"") * (limits.MAX_HISTORY + 1)
            for parent in reversed(parents):
                body = encode_field(parent.number, body)
            send = channel.unary_stream(f"/{method.containing_service.full_name}/{method.name}")
            call = send(body, timeout=30)
            assert call.code().name == "INVALID_ARGUMENT", (method.name, field.name)
            assert f"the number of {field.name} must be" in call.details()


def test_every_repeated_field_of_every_method_is_bounded_in_json():
    for method in METHODS:
        for *parents, field in list_repeated_fields(method.input_type):
            fields = {field.json_name: [{}] * (limits.MAX_HISTORY + 1)}
            for parent in reversed(parents):
                fields = {parent.name: [fields] if parent.is_repeated else fields}
            with pytest.raises(InvalidInput, match=f"the number of {field.name} must be"):
                check_json_request(method.input_type, fields)


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("Search", json.dumps({"layout": {"elements": [{}] * 5001}}), 400, "number of elements"),
        ("Search", f"[{','.join(['[' * 50 + ']' * 50] * 30_000)}]", 413, "values"),
        ("TagScreens?" + "add&" * 10_001, "", 400, "number of add"),
    ],
    ids=["list", "nested lists", "query"],
)
def test_http_requests_are_bounded(serve, path, body, status, message):
    url = f"{serve(RejectingService(), http_port=0).url}/v1/{path}"
    headers = {"Content-Type": "application/json"}
    response = httpx2.post(url, content=body, headers=headers, trust_env=False, timeout=30)
    assert (response.status_code, message in response.text) == (status, True), response.text


@pytest.mark.slow
def test_requests_at_the_documented_limits_are_accepted():
    box = {"left": 1, "top": 1, "right": 2, "bottom": 2}
    history = {
        "files": [{"source": "a" * 200, "digest": b"1", "page": 1, "pages": 2, "current": True}]
        * limits.MAX_HISTORY,
        "volumes": [{"source": "a"}] * limits.MAX_HISTORY,
        "tags": ["tag"] * limits.MAX_HISTORY,
        "text": {"elements": [{"text": "a" * 200, "box": box}] * limits.MAX_ELEMENTS},
    }
    for request in (
        gateway_pb2.ImportScreenRequest(history=history),
        indexer_pb2.ForgetFilesRequest(files=history["files"]),
    ):
        assert parse_request(type(request), request.SerializeToString()) == request


def test_merged_occurrences_of_a_message_share_its_limit():
    body = encode_field(3, encode_field(4, b"") * 2_501) * 2
    with pytest.raises(InvalidInput, match="number of elements"):
        parse_request(gateway_pb2.SearchRequest, body)


@pytest.mark.parametrize("field", [encode_field(1, b""), encode_field(15, b"")])
def test_singular_and_unknown_fields_cannot_repeat_without_limit(field):
    assert parse_request(gateway_pb2.SearchRequest, field * 100).image == b""
    with pytest.raises(InvalidInput, match="the number of"):
        parse_request(gateway_pb2.SearchRequest, field * (limits.MAX_REPEATED_ITEMS + 1))


def test_nested_lists_share_a_total_limit():
    body = encode_field(1, encode_field(9, b"") * 2_000) * limits.MAX_ICONS
    with pytest.raises(LimitExceeded, match="1,000,000 fields"):
        parse_request(gateway_pb2.LabelIconsRequest, body)


def test_recursive_messages_packed_numbers_and_maps_are_bounded():
    """No request has these yet."""
    node = root = common_pb2.TreeNode()
    for _ in range(limits.MAX_REQUEST_DEPTH):
        node = node.children.add()
    with pytest.raises(LimitExceeded, match="nesting"):
        parse_request(common_pb2.TreeNode, root.SerializeToString())
    with pytest.raises(LimitExceeded, match="nesting"):
        check_json_request(root.DESCRIPTOR, MessageToDict(root))
    location = descriptor_pb2.SourceCodeInfo.Location(path=[300] * limits.MAX_REPEATED_ITEMS)
    assert parse_request(type(location), location.SerializeToString()) == location
    location.path.append(1)
    with pytest.raises(InvalidInput, match="number of path"):
        parse_request(type(location), location.SerializeToString())
    entries = struct_pb2.Struct(fields={str(n): {} for n in range(limits.MAX_REPEATED_ITEMS + 1)})
    with pytest.raises(InvalidInput, match="number of fields"):
        parse_request(struct_pb2.Struct, entries.SerializeToString())


@pytest.mark.parametrize("body", [b"\x1a\x05\x22", b"\x10" + b"\xff" * 11, b"\x7b", b"\x15\0"])
def test_a_malformed_request_is_invalid(body):
    with pytest.raises(InvalidInput, match="not a valid SearchRequest"):
        parse_request(gateway_pb2.SearchRequest, body)


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_compressed_request_is_rejected(serve, compression):
    request = gateway_pb2.DetectRequest(image=bytes(2**20)).SerializeToString()
    with grpc.insecure_channel(serve(RejectingService()).address) as channel:
        detect = channel.unary_unary("/screenlens.v1.GatewayService/Detect")
        with pytest.raises(grpc.RpcError) as error:
            detect(request, timeout=10, compression=compression)
    assert error.value.code() == grpc.StatusCode.UNIMPLEMENTED
    assert "Compression" in error.value.details()
