"""Isolation between concurrent `IndexMany` streams."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest.mock import Mock

from screenlens.common.rpc import CallContext
from screenlens.v1.gateway_pb2 import IndexManyRequest, IndexResponse
from screenlens_services.gateway.service import Gateway
from tests.support.processes import wait_until

SVG = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'


def test_slow_drawings_do_not_block_another_streams_images(gallery, monkeypatch):
    released, blocked_images = threading.Event(), []

    def index_page(_, image, *__):
        if image == SVG:
            blocked_images.append(image)
            released.wait(60)
        return IndexResponse(id="screen")

    def index_images(images):
        requests = [IndexManyRequest(image=image) for image in images]
        return [response.id for response in gateway.IndexMany(requests, CallContext(60))]

    monkeypatch.setattr(Gateway, "_index_page", index_page)
    gateway = Gateway(Mock(), Mock(), Mock(), Mock())
    thread_count = gateway._index_thread_count
    with closing(gateway), ThreadPoolExecutor(2) as callers:
        try:
            drawings = callers.submit(index_images, [SVG] * thread_count)
            wait_until(lambda: len(blocked_images) == thread_count, 10)
            png = (gallery / "menu-0.png").read_bytes()
            assert callers.submit(index_images, [png]).result(10) == ["screen"]
        finally:
            released.set()
        assert drawings.result() == ["screen"] * thread_count
