"""`analyze`: several results for one image from a single streaming call."""

import asyncio
import json
import threading
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from screenlens import AsyncClient, Client, InvalidInput
from screenlens.cli.app import app
from screenlens.common.analysis_parts import ANALYSIS_PARTS
from screenlens_services.app import factory
from screenlens_services.core import instrumentation
from screenlens_services.gateway.service import Gateway
from screenlens_services.indexer.service import Indexer
from screenlens_services.perception.service import Perception
from tests.support.processes import find_free_port


def get_results_by_part(responses):
    return {
        response.part: response.error_code or getattr(response, response.part)
        for response in responses
    }


@pytest.mark.slow
def test_each_part_equals_the_result_of_its_method(lens, gallery):
    image = gallery / "menu-0.png"
    lens.index([gallery / "menu-1.png", gallery / "photos-0.png"])
    assert get_results_by_part(lens.analyze(image, k=1)) == {
        "elements": lens.detect(image),
        "text": lens.detect(image, text=True),
        "similar": lens.ask(image, 1),
        "scores": lens.score(image),
        "tree": lens.tree(image),
        "alt_text": lens.alt_text(image),
    }
    assert (
        get_results_by_part(lens.analyze(image, "similar", filters={"tags": "none"}))[
            "similar"
        ].hits
        == []
    )
    with pytest.raises(InvalidInput, match="not an image"):
        list(lens.analyze(b"junk"))
    with pytest.raises(InvalidInput, match="part must be one of"):
        list(lens.analyze(image, "colours"))


@pytest.mark.slow
def test_decoding_detection_and_ocr_run_once(gallery, tmp_path, monkeypatch):
    stages = []
    observer = SimpleNamespace(
        record_stage=lambda name, _: stages.append(name), record_batch=lambda *_: None
    )
    monkeypatch.setattr(instrumentation, "observers", [observer])
    with Client(library=tmp_path) as lens:
        assert get_results_by_part(lens.analyze(gallery / "menu-0.png"))["similar"] == "NOT_FOUND"
    assert [stages.count(name) for name in ("decode", "detect", "read")] == [1, 1, 1]


@pytest.mark.slow
def test_slow_part_does_not_delay_other_parts(serve, detector, generator, gallery, tmp_path):
    released = threading.Event()

    class Slow(Perception):
        def Assess(self, request, context):
            released.wait(60)
            raise KeyError("a secret")

    with Client(serve(Gateway(detector, Indexer(tmp_path), Slow(), generator)).address) as lens:
        responses = lens.analyze(gallery / "menu-0.png")
        assert {next(responses).part for _ in ANALYSIS_PARTS[1:]} == set(ANALYSIS_PARTS) - {
            "scores"
        }
        released.set()
        (last,) = responses
    assert (last.part, last.error_code, "secret" in last.error) == ("scores", "INTERNAL", False)


def test_unavailable_service_fails_only_its_parts(serve, detector, gallery, tmp_path):
    unused_address = f"127.0.0.1:{find_free_port()}"
    live_addresses = (
        serve(detector, factory.DETECTOR_DESCRIPTORS).address,
        serve(Indexer(tmp_path), factory.INDEXER_DESCRIPTORS).address,
    )
    address, image = (
        serve(
            factory.create_remote_gateway(*live_addresses, unused_address, unused_address)
        ).address,
        gallery / "menu-0.png",
    )

    async def collect_parts():
        async with AsyncClient(address) as lens:
            return get_results_by_part([response async for response in lens.analyze(image)])

    parts = asyncio.run(collect_parts())
    assert {part for part in ANALYSIS_PARTS if parts[part] == "UNAVAILABLE"} == {
        "scores",
        "tree",
        "alt_text",
    }
    assert any(element.text for element in parts["text"].elements)

    command = ["analyze", str(image), "--server", address, "--part", "elements", "--part", "tree"]
    result = CliRunner().invoke(app, [*command, "--json"])
    lines = {line["part"]: line for line in map(json.loads, result.stdout.splitlines())}
    assert (result.exit_code, lines["elements"]["elements"]["style"]) == (1, "mobile")
    assert unused_address in lines["tree"]["error"]
    assert "elements, mobile" in CliRunner().invoke(app, command).stdout
