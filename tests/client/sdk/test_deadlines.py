"""In-process work has a deadline only if the caller sets one."""

import itertools
from types import SimpleNamespace

import pytest

from screenlens import Client, DeadlineExceeded
from screenlens.common import rpc
from screenlens.v1.indexer_pb2 import AdvanceReadingRequest
from screenlens_services.app import factory
from screenlens_services.gateway import ocr_worker
from screenlens_services.gateway.service import Gateway
from screenlens_services.indexer.service import Indexer
from tests.support.blocking_detector import BlockingDetector
from tests.support.processes import wait_until

SECONDS_PER_WEEK = 7 * 86_400


@pytest.fixture
def fast_clock(monkeypatch):
    """Advance the clock of every `CallContext` by a week each time that it is read."""
    ticks = itertools.count(step=SECONDS_PER_WEEK)
    monkeypatch.setattr(rpc, "time", SimpleNamespace(monotonic=lambda: next(ticks)))


@pytest.mark.slow
def test_local_calls_have_no_default_deadline(fast_clock, gallery, tmp_path):
    image = gallery / "sign-in-0.png"
    with Client(library=tmp_path / "library") as client:
        (result,) = client.index(image, text=False)
        client.read_text()
        client.reindex()
        assert [hit.id for hit in client.search(image)] == [result.id]
        assert client.parse(image).targets


def test_explicit_timeout_applies_in_process(fast_clock, gallery):
    with Client(timeout=5) as client, pytest.raises(DeadlineExceeded, match="timeout of 5 s"):
        client.detect(gallery / "menu-0.png")


def test_ocr_worker_of_local_gateway_has_no_deadline(
    fast_clock, gallery, tmp_path, monkeypatch, detector, perception, generator
):
    monkeypatch.setattr(ocr_worker, "IDLE_SECONDS", 0)
    with Client(library=tmp_path / "library") as client:
        client.index(gallery / "sign-in-0.png", text=False)
    indexer = Indexer(tmp_path / "library")

    def count_unread_screens():
        return indexer.AdvanceReading(AdvanceReadingRequest(), rpc.CallContext(None)).unread

    assert count_unread_screens() == 1
    gateway = Gateway(detector, indexer, perception, generator)
    try:
        gateway.load()
        wait_until(lambda: count_unread_screens() == 0, 60)
    finally:
        gateway.close()


def test_remote_calls_keep_their_default_deadline(serve, tmp_path, perception, generator):
    detector = BlockingDetector(released=True)
    gateway = Gateway(detector, Indexer(tmp_path / "library"), perception, generator)
    with Client(serve(gateway, factory.GATEWAY_DESCRIPTORS).address) as client:
        client.detect(b"image")
    assert 0 < detector.time_given <= 61
