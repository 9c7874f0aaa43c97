"""Tests of the HTTP API, as called by scripts and by cross-site pages."""

import base64
import io
import json
import socket
import ssl
import zipfile
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

import screenlens_web
from screenlens import Client, Overloaded, Unusable
from screenlens.common.json_format import to_json_dict
from screenlens_services.gateway.service import Gateway
from screenlens_services.indexer.service import Indexer
from screenlens_services.serving.admission import AdmissionController
from screenlens_services.serving.auth import SecurityConfig
from screenlens_services.serving.keys import create_key
from tests.support.blocking_detector import BlockingDetector
from tests.support.certificates import issue_certificates

JSON = {"Content-Type": "application/json"}


@pytest.fixture
def start_server(serve, detector, perception, generator, tmp_path):
    clients = []

    def start_server(detector_service=detector, verify=True, **options):
        gateway = Gateway(detector_service, Indexer(tmp_path / "library"), perception, generator)
        server = serve(gateway, http_port=0, **options)
        clients.append(
            httpx2.Client(base_url=server.url, trust_env=False, verify=verify, timeout=60)
        )
        return server, clients[-1]

    yield start_server
    for client in clients:
        client.close()


@pytest.fixture
def image(gallery):
    return (gallery / "menu-0.png").read_bytes()


@pytest.mark.slow
def test_json_and_raw_image_bodies_give_the_grpc_response(start_server, image):
    server, http = start_server()
    added = http.post("/v1/Index", params={"source": "a & b.png"}, content=image).json()
    http.post("/v1/TagScreens", json={"ids": [added["id"]], "add": ["x", "y"]}).raise_for_status()
    with Client(server.address) as client:
        expected = to_json_dict(client.ask(image, 3, tags=["x", "y"], keep_duplicates=True))
        described = to_json_dict(client.ask(describe="portrait screen"))
    assert described["hits"][0]["matches"][0]["attribute"] == "layout:portrait"
    assert http.post("/v1/Search?options.describe=portrait+screen").json() == described
    options = {"constraints": {"tags": ["x", "y"]}, "keep_duplicates": True}
    as_json = {"image": base64.b64encode(image).decode(), "k": 3, "options": options}
    query = "k=3&options.constraints.tags=x&options.constraints.tags=y&options.keep_duplicates"
    assert http.post("/v1/Search", json=as_json).json() == expected
    assert http.post(f"/v1/Search?{query}", content=image).json() == expected
    assert [(hit["source"], hit["width"]) for hit in expected["hits"]] == [("a & b.png", 540)]
    assert http.post("/v1/DescribeLibrary").json()["screens"] == 1


def test_streams_are_ndjson_and_files_follow_the_accept_header(start_server, image):
    _, http = start_server()
    lines = http.post("/v1/Analyze?parts=elements&parts=similar", content=image).text.splitlines()
    assert sorted(json.loads(line)["part"] for line in lines) == ["elements", "similar"]
    screen = http.post("/v1/Index", content=image).json()["id"]
    thumbnail = http.post(f"/v1/GetScreen?id={screen}", headers={"Accept": "image/jpeg"})
    assert (thumbnail.content[:2], thumbnail.headers["cache-control"]) == (b"\xff\xd8", "no-store")
    code = http.post("/v1/Code", content=image, headers={"Accept": "application/zip"})
    assert zipfile.ZipFile(io.BytesIO(code.content)).namelist()[0] == "index.html"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "message"),
    [
        ("Detect", b"junk", {}, 400, "not an image"),
        ("Detect", b'{"image": ""}', {}, 400, "Content-Type: application/json"),
        ("Detect", b"{", JSON, 400, "not JSON"),
        ("Detect", b"\xff\xfe\xfd", JSON, 400, "not JSON"),
        ("Detect", b"[]", JSON, 400, "a JSON object"),
        pytest.param("Detect", b"[" * 10**6, JSON, 400, "not JSON", id="deep"),
        pytest.param("Detect", b"[" + b"0," * 10**6, JSON, 413, "values", id="wide"),
        ("Detect", b'{"colour": 1}', JSON, 400, "colour"),
        ("Detect", b'{"style": "\\ud800"}', JSON, 400, "surrogate"),
        ("Detect", b'\xef\xbb\xbf{"min_score": 2}', JSON, 400, "min_score must be"),
        ("Detect?text=perhaps", b"", {}, 400, "text"),
        ("Search?k=many", b"", {}, 400, "many"),
        ("Search?options=1", b"", {}, 400, "cannot set 'options'"),
        ("Search?k.x=1", b"", {}, 400, "cannot set 'k.x'"),
        ("Analyze", b"junk", {}, 400, "not an image"),
        ("GetScreen?id=1", b"", {}, 404, "no screen"),
        ("IndexMany", b"", {}, 404, "the method must be one of Detect"),
    ],
)
def test_invalid_request_gets_a_status_and_a_message(
    start_server, path, body, headers, status, message
):
    response = start_server()[1].post(f"/v1/{path}", content=body, headers=headers)
    assert (response.status_code, message in response.json()["error"]) == (status, True), (
        response.text
    )


def test_oversized_body_is_rejected_before_it_is_read(start_server):
    server, _ = start_server()
    with socket.create_connection(
        ("127.0.0.1", int(server.url.rpartition(":")[2])), 30
    ) as connection:
        connection.sendall(
            b"POST /v1/Detect HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999\r\n\r\n"
        )
        assert connection.recv(999).startswith(b"HTTP/1.1 413")


def test_cross_site_requests_are_rejected(start_server):
    server, http = start_server(http_hosts=["Lens.test"])
    port = server.url.rpartition(":")[2]

    def get_status(**headers):
        http_headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return http.post("/v1/DescribeLibrary", headers=http_headers).status_code

    assert get_status() == get_status(origin=server.url, sec_fetch_site="same-origin") == 200
    assert (
        get_status(host=f"localhost:{port}")
        == get_status(host="lens.test", origin="https://lens.test")
        == 200
    )
    for headers in (
        {"origin": "http://elsewhere.test"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec_fetch_site": "same-site"},
        {"host": f"elsewhere.test:{port}", "origin": f"http://elsewhere.test:{port}"},
        {"host": "127.0.0.1.elsewhere.test"},
        {"host": "["},
    ):
        assert get_status(**headers) in (400, 403), headers
    assert http.get("/v1/DescribeLibrary").status_code in (404, 405)
    assert "access-control-allow-origin" not in http.options("/v1/Detect").headers
    page = http.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert "frame-ancestors 'none'" in page.raise_for_status().headers["content-security-policy"]


def test_http_enforces_keys_scopes_rate_limits_and_client_certificates(start_server, tmp_path):
    (ca, cert, key), keys = issue_certificates(tmp_path / "tls", "127.0.0.1"), tmp_path / "keys"
    reader = {"Authorization": f"Bearer {create_key(keys, 'reader', 'read', 0.01)}"}
    ssl_context = ssl.create_default_context(cafile=ca)
    ssl_context.load_cert_chain(cert, key)
    server, http = start_server(verify=ssl_context, security=SecurityConfig(cert, key, ca, keys))
    assert http.get("/").status_code == 200
    assert http.post("/v1/ListScreens").status_code == 401
    assert http.post("/v1/DeleteScreens", headers=reader).status_code == 403
    assert http.post("/v1/ListScreens", headers=reader).status_code == 200
    rate_limited = http.post("/v1/ListScreens", headers=reader)
    assert (rate_limited.status_code, int(rate_limited.headers["retry-after"]) > 50) == (429, True)
    with pytest.raises(httpx2.TransportError):
        httpx2.get(server.url, verify=ssl.create_default_context(cafile=ca), trust_env=False)


def test_http_shares_the_grpc_budget_and_finishes_requests_on_stop(start_server):
    blocked_detector = BlockingDetector()
    server, http = start_server(blocked_detector, admission=AdmissionController(1))
    with ThreadPoolExecutor(2) as executor:
        pending = executor.submit(http.post, "/v1/Detect", headers={"X-Request-Id": "mine"})
        blocked_detector.entered.wait(10)
        with pytest.raises(Overloaded, match="at capacity"):
            Client(server.address, timeout=0.09).describe()
        assert http.post("/v1/Detect").status_code == 429
        executor.submit(server.stop)
        blocked_detector.released.set()
    assert (pending.result().json()["width"], pending.result().headers["x-request-id"]) == (
        7,
        "mine",
    )


def test_only_web_ui_files_are_served_and_they_reference_no_other_host(start_server):
    _, http = start_server()
    for path in (path for path in screenlens_web.FILES.rglob("*") if path.is_file()):
        text = http.get(f"/{path.relative_to(screenlens_web.FILES)}").raise_for_status().text
        assert "://" not in text.replace("http://www.w3.org/2000/svg", "")
        assert "innerHTML" not in text
    for path in ("/%2e%2e/__init__.py", "/demo/..%2f..%2f__init__.py", "/demo/menu-99.png"):
        assert http.get(path).status_code == 404


def test_port_in_use_is_an_error(start_server, serve, tmp_path):
    port = int(start_server()[0].url.rpartition(":")[2])
    with pytest.raises(Unusable, match="cannot serve HTTP"):
        serve(Indexer(tmp_path), [], http_port=port)
