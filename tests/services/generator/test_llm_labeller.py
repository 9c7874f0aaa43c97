"""The LLM labeller, tested against a fake chat completions server."""

import base64
import io
import json
import logging
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from email.utils import formatdate

import numpy as np
import pytest
from PIL import Image, ImageOps
from typer.testing import CliRunner

from screenlens.cli.app import app
from screenlens.common.errors import Unavailable
from screenlens.common.llm_config import KEY_VARIABLE, LanguageModel
from screenlens.common.rpc import CallContext
from screenlens_services.generator.alt_text.icon import Icon, Label
from screenlens_services.generator.alt_text.llm import cache, endpoint
from screenlens_services.generator.alt_text.llm.labeller import (
    MAX_CONSECUTIVE_FAILURES,
    LlmLabeller,
)
from tests.support.chat_server import (
    ChatServer,
    HttpResponse,
    make_completion,
    make_error,
    simulate_vllm,
)

KEY = "sk-test-Zq81LmN4vR7tYp02XcWb"
ICON = Icon(np.zeros((24, 48, 3), np.uint8), resource_id="zoomOut")
OFFLINE_LABEL = Label("Zoom out", 0.9, "minus")
TEXT_ICONS = [Icon(text=f"row {number}") for number in range(12)]


class FakeOfflineLabeller:
    def label_icons(self, icons, check_deadline):
        return [
            Label(decorative=True) if icon.tappable is False else OFFLINE_LABEL for icon in icons
        ]


@pytest.fixture
def start_server(monkeypatch):
    monkeypatch.setattr(endpoint, "INITIAL_BACKOFF_SECONDS", 0.001)
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    with ExitStack() as stack:
        yield lambda *responses: stack.enter_context(ChatServer(*responses))


def request_labels(server, icons=(ICON,), call_timeout=60, model="writer", url=None, **settings):
    language_model = LanguageModel(url or server.url, model, **{"cache": False, **settings})
    with closing(LlmLabeller(language_model, FakeOfflineLabeller())) as labeller:
        return labeller.label_icons(icons, CallContext(call_timeout).check_deadline)


def parse_prompt_fields(request):
    return json.loads(request["messages"][-1]["content"])


def test_prompt_has_the_icon_class_and_context_but_no_image(start_server):
    server = start_server(make_completion('"zoom out button."'))
    labels = request_labels(server, [ICON, Icon(tappable=False, resource_id="rule"), ICON])
    assert labels == [OFFLINE_LABEL, Label(decorative=True), OFFLINE_LABEL]
    (request,) = server.requests
    assert parse_prompt_fields(request) == {"shows": "minus", "id": "zoom out"}
    assert (request["model"], request["temperature"]) == ("writer", 0)
    assert server.paths == ["/v1/chat/completions"]


def test_a_vision_model_names_the_icon(start_server):
    server = start_server(
        make_completion("A dash icon."),
        make_completion("Shrink"),
        make_completion("Unknown"),
        make_completion("Shrink"),
    )
    assert request_labels(server, vision_model="eye")[0].name == "dash"
    assert request_labels(server, vision_model="eye")[0].name == "minus"
    vision_request, label_request = server.requests[:2]
    url = vision_request["messages"][0]["content"][0]["image_url"]["url"]
    assert Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).size == (128, 128)
    assert (vision_request["model"], parse_prompt_fields(label_request)["shows"]) == ("eye", "dash")
    assert (
        "vision model: HTTP 400"
        in request_labels(start_server(make_error(400)), vision_model="eye")[0].error
    )


@pytest.mark.parametrize(
    ("response", "attempts", "cause"),
    [
        (make_error(503, "loading"), 3, "HTTP 503: loading"),
        (make_error(429, Retry_After="soon"), 3, "HTTP 429"),
        (make_error(429, Retry_After="3600"), 1, "a retry after 3,600 s"),
        (make_error(429, Retry_After=formatdate(2**32, usegmt=True)), 1, "a retry after"),
        (make_error(400, "too\x1b long"), 1, "HTTP 400: too  long"),
        (make_error(401), 1, "the key is missing"),
        (make_error(404), 1, "check the URL"),
        (HttpResponse(200, b"<html>"), 1, "not a chat completion"),
        (HttpResponse(200, b"[" * 100_000), 1, "not a chat completion"),
        (HttpResponse(200, b" " * 2**21), 1, "over 1 MiB"),
        (HttpResponse(200, b"{", (("Content-Length", "9"),)), 3, "the connection failed"),
        (make_completion(None), 1, "not a short label"),
        (make_completion("Zoom", "content_filter"), 1, "declined"),
        (make_completion("Zoom out of the", "length"), 2, "truncated"),
        (make_completion("Hm</think>Zoom out of the", "length"), 2, "not a short label"),
        (make_error(400, "The prompt exceeds the context"), 3, "exceeds the context"),
        (make_completion("<think>Hm", "length"), 2, "truncated"),
    ],
)
def test_failure_is_reported_with_the_offline_label(start_server, response, attempts, cause):
    server = start_server(response)
    (label,) = request_labels(server)
    assert cause in label.error
    assert (label.text, len(server.requests)) == (OFFLINE_LABEL.text, attempts)


def test_retry_after_header_is_respected(start_server):
    allowed_times = []

    def limit_rate(_):
        allowed_times.append(time.monotonic() + 0.1)
        early = len(allowed_times) == 1 or time.monotonic() < allowed_times[0]
        return make_error(429, Retry_After="0.1") if early else make_completion("Zoom out")

    assert request_labels(start_server(limit_rate), retries=1) == [OFFLINE_LABEL]


@pytest.mark.parametrize(
    "first_response",
    [make_error(400, "Unsupported parameter: 'max_tokens'"), make_completion("", "length")],
)
def test_reasoning_model_gets_a_larger_token_limit(start_server, first_response):
    server = start_server(first_response, make_completion("<think>A minus.</think>\nZoom out"))
    assert request_labels(server, TEXT_ICONS[:2], concurrency=1, retries=0) == [
        OFFLINE_LABEL,
        OFFLINE_LABEL,
    ]
    assert ["max_completion_tokens" in request for request in server.requests] == [
        False,
        True,
        True,
    ]


def get_token_limits(server):
    return [
        request.get("max_tokens", request.get("max_completion_tokens"))
        for request in server.requests
    ]


@pytest.mark.parametrize("first_line", ["", "Okay.\n"])
def test_reasoning_after_a_prefilled_think_tag_is_not_read_as_the_label(start_server, first_line):
    server = start_server(
        simulate_vllm(first_line + "the user needs a label " * 20 + "</think>Zoom out")
    )
    assert request_labels(server, TEXT_ICONS[:2], concurrency=1, retries=0) == [
        OFFLINE_LABEL,
        OFFLINE_LABEL,
    ]
    assert get_token_limits(server) == [24, 4096, 4096]


@pytest.mark.parametrize("opening_tag", ["", "<think>"])
@pytest.mark.parametrize("context_length", [1024, 4096])
def test_token_limit_fits_the_servers_context(start_server, opening_tag, context_length):
    output = opening_tag + "hm " * 500 + "</think>Zoom out"
    server = start_server(simulate_vllm(output, context_length))
    assert request_labels(server, TEXT_ICONS[:2], concurrency=1, retries=0) == [
        OFFLINE_LABEL,
        OFFLINE_LABEL,
    ]
    assert get_token_limits(server) == [24, 4096, None, None]
    assert request_labels(server, TEXT_ICONS, concurrency=4, retries=0) == [OFFLINE_LABEL] * len(
        TEXT_ICONS
    )


def test_reasoning_that_fills_the_context_is_an_error(start_server):
    server = start_server(simulate_vllm("Okay.\n" + "hm " * 2000 + "</think>Zoom out", 1024))
    assert all(
        "truncated" in label.error
        for label in request_labels(server, TEXT_ICONS[:2], concurrency=1)
    )


def test_verbose_model_without_reasoning_keeps_the_short_limit(start_server):
    server = start_server(simulate_vllm("Zoom out\n" + "because " * 50))
    assert request_labels(server, TEXT_ICONS[:3], concurrency=1) == [OFFLINE_LABEL] * 3
    assert get_token_limits(server) == [24, 4096, 24, 24]


@pytest.mark.parametrize("path_suffix", ["", "/", "/chat/completions"])
def test_azure_url_keeps_its_query_and_sends_the_api_key_header(start_server, caplog, path_suffix):
    caplog.set_level(logging.DEBUG)
    server = start_server(make_completion("Zoom out"), make_error(400, f"Bad key {KEY}"))
    deployment, query = "/openai/deployments/writer", "?api-version=2025-04-01-preview"
    url = server.url.removesuffix("/v1") + deployment + path_suffix + query
    first, second = request_labels(server, TEXT_ICONS[:2], url=url, key=KEY, concurrency=1)
    assert first == OFFLINE_LABEL
    assert server.paths[0] == f"{deployment}/chat/completions{query}"
    assert (server.azure_keys[0], server.keys[0]) == (KEY, None)
    assert KEY not in second.error + caplog.text


def test_entra_token_is_sent_to_azure_as_a_bearer_token(start_server):
    server, token = start_server(make_completion("Zoom out")), "eyJ0eXAi.eyJhdWQi.c2ln-_"
    assert request_labels(server, url=f"{server.url}?api-version=2024-10-21", key=token) == [
        OFFLINE_LABEL
    ]
    assert (server.azure_keys, server.keys) == ([None], [f"Bearer {token}"])


def test_slow_stream_exceeds_the_timeout(start_server):
    def stream_slowly():
        while not server.stopped.wait(0.01):
            yield b" "

    server = start_server(HttpResponse(200, stream_slowly()))
    assert "timeout of 0.1 s" in request_labels(server, timeout=0.1, retries=0)[0].error


def test_labels_received_before_the_deadline_are_returned(start_server):
    server = start_server(
        make_completion("Zoom out"), lambda _: server.stopped.wait() and make_completion("Late")
    )
    first, *rest = request_labels(server, TEXT_ICONS[:3], call_timeout=1, concurrency=1)
    assert first == OFFLINE_LABEL
    assert all("exceeded its timeout" in label.error for label in rest)


@pytest.mark.parametrize(
    ("status", "request_count"), [(401, 1), (500, MAX_CONSECUTIVE_FAILURES * 3), (400, 12)]
)
def test_batch_aborts_after_permanent_or_repeated_errors(start_server, status, request_count):
    server = start_server(make_error(status))
    assert all(
        f"HTTP {status}" in label.error
        for label in request_labels(server, TEXT_ICONS, concurrency=1)
    )
    assert len(server.requests) == request_count


def test_connection_error_names_the_host():
    with ChatServer() as server:
        pass
    assert "cannot connect to 127.0.0.1" in request_labels(server, retries=0)[0].error


def test_concurrency_is_bounded_over_all_calls(start_server):
    barrier, active_requests, concurrency_samples = threading.Barrier(3, timeout=30), [], []

    def respond_slowly(request):
        active_requests.append(1)
        barrier.wait()
        time.sleep(0.01)
        concurrency_samples.append(len(active_requests))
        active_requests.pop()
        return make_completion(parse_prompt_fields(request)["text"])

    language_model = LanguageModel(
        start_server(respond_slowly).url, "writer", concurrency=3, cache=False
    )
    with (
        closing(LlmLabeller(language_model, FakeOfflineLabeller())) as labeller,
        ThreadPoolExecutor() as pool,
    ):
        calls = pool.map(
            labeller.label_icons,
            [TEXT_ICONS[:6], TEXT_ICONS[6:]],
            [CallContext(60).check_deadline] * 2,
        )
        assert [label.text for call in calls for label in call] == [f"Row {n}" for n in range(12)]
    assert max(concurrency_samples) == 3


def test_close_cancels_a_pending_call(start_server):
    server = start_server(lambda _: labeller.close() or make_completion("Late"))
    labeller = LlmLabeller(LanguageModel(server.url, "writer", cache=False), FakeOfflineLabeller())
    with pytest.raises(Unavailable):
        labeller.label_icons([ICON], CallContext(60).check_deadline)


@pytest.mark.slow
def test_alt_text_command_prints_the_label_or_the_error(start_server, tmp_path):
    server, file = (
        start_server(make_completion("Shrink map"), make_error(401)),
        tmp_path / "ic_minus.png",
    )
    ImageOps.expand(Image.new("RGB", (32, 4)), (8, 22), "white").save(file)
    llm_options = "--llm-url", server.url, "--llm", "writer", "--llm-cache", "off"
    runs = [
        CliRunner().invoke(app, ["alt-text", str(file), "--json", *llm_options]) for _ in range(2)
    ]
    succeeded, failed = (json.loads(run.stdout)["icons"][0] for run in runs)
    assert (succeeded["alt_text"], succeeded["error"]) == ("Shrink map", "")
    assert "HTTP 401" in failed["error"]
    assert [run.exit_code for run in runs] == [0, 1]


def test_only_the_configured_key_is_sent(start_server, monkeypatch):
    server = start_server(make_completion("Next"))
    monkeypatch.setenv("OPENAI_API_KEY", "theirs")
    request_labels(server)
    monkeypatch.setenv(KEY_VARIABLE, f"{KEY}\n")
    errors = [request_labels(server, key=key)[0].error for key in (None, "", "x")]
    assert (server.keys, errors) == ([None, f"Bearer {KEY}", None, "Bearer x"], [""] * 3)


@pytest.mark.parametrize(
    "echo",
    [
        make_error(401, KEY),
        make_error(400, f"{'.' * 275} {KEY}"),
        make_error(500, f"bad {KEY[:20]}***"),
        HttpResponse(500, b"", (("X-Key", KEY),), f"Bad {KEY}"),
        HttpResponse(200, b"", ((f"{KEY} {KEY}", ""),)),
        make_completion(f"Use {KEY[:-3]}"),
    ],
)
def test_echoed_key_is_absent_from_labels_logs_and_cache(start_server, caplog, tmp_path, echo):
    caplog.set_level(logging.DEBUG)
    (label,) = request_labels(start_server(echo), key=KEY, cache=tmp_path, retries=0)
    assert label.error
    stored = (tmp_path / cache.FILE_NAME).read_bytes()
    assert KEY[:12] not in f"{label} {caplog.text} {stored}"


def test_a_redirect_is_not_followed(start_server):
    redirect_target = start_server(make_completion("Zoom out"))
    server = start_server(make_error(307, Location=f"{redirect_target.url}/chat/completions"))
    assert "redirect" in request_labels(server, key=KEY)[0].error
    assert not redirect_target.requests


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_is_not_reached_through_a_proxy(start_server, monkeypatch, host):
    server, proxy = (
        start_server(make_completion("Zoom out")),
        start_server(make_completion("Proxied")),
    )
    monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    url = f"http://{host}:{server.server_port}/v1/chat/completions/"
    assert request_labels(server, url=url) == [OFFLINE_LABEL]
    monkeypatch.setattr(endpoint, "is_local_host", lambda _: False)
    assert request_labels(server, url=url)[0].text == "Proxied"


def test_is_local_host_accepts_only_local_addresses():
    local_hosts = ["::1", "127.1", "0.0.0.0", "::ffff:127.0.0.1", "llm.localhost", "localhost."]
    assert all(map(endpoint.is_local_host, local_hosts))
    assert not endpoint.is_local_host("192.0.2.1")


def test_cache_hits_only_for_an_identical_request(start_server, tmp_path):
    server = start_server(make_error(400), make_completion("Zoom out"))
    assert request_labels(server, cache=tmp_path)[0].error
    assert (
        request_labels(server, cache=tmp_path)
        == request_labels(server, cache=tmp_path, key=KEY)
        == [OFFLINE_LABEL]
    )
    assert len(server.requests) == 2
    request_labels(server, cache=tmp_path, model="other")
    request_labels(server, cache=tmp_path, url=f"{server.url}/other")
    request_labels(server, TEXT_ICONS[:1], cache=tmp_path)
    assert len(server.requests) == 5


def test_the_cache_is_bounded_in_size_and_age(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_ENTRIES", 2)
    response_cache = cache.ResponseCache(tmp_path)
    for word in "abc":
        response_cache.put(word.encode(), word)
    assert [response_cache.get(word.encode()) for word in "abc"] == [None, "b", "c"]
    with closing(sqlite3.connect(tmp_path / "answers-1.sqlite")) as database, database:
        database.execute("UPDATE answers SET at = at - 31 * 86400 WHERE answer = 'b'")
    assert [response_cache.get(word.encode()) for word in "bc"] == [None, "c"]


def test_corrupt_cache_logs_a_single_warning(start_server, tmp_path, caplog):
    (tmp_path / cache.FILE_NAME).write_text("not a database" * 20)
    assert request_labels(
        start_server(make_completion("Zoom out")), TEXT_ICONS[:2], cache=tmp_path
    ) == [
        OFFLINE_LABEL,
        OFFLINE_LABEL,
    ]
    assert caplog.text.count("cannot be used") == 1
