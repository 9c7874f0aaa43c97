"""`AsyncClient`: parity with `Client`, event loop lifetimes, retries and cancellation."""

import asyncio
import inspect
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from screenlens import AsyncClient, Client, DeadlineExceeded, InvalidInput, Overloaded, Unavailable
from screenlens_services.gateway.service import Gateway
from screenlens_services.indexer.service import Indexer
from tests.support.blocking_detector import BlockingDetector
from tests.support.processes import find_free_port, wait_until


async def collect_parts(client, image):
    return [response async for response in client.analyze(image, "elements")]


CALLS = {
    "unary": lambda client, image: client.detect(image),
    "streaming": collect_parts,
    "indexing": lambda client, image: client.index(image),
}


@pytest.fixture
def image(gallery):
    return gallery / "menu-0.png"


@pytest.fixture
def start_server(serve, perception, generator, tmp_path):
    return lambda detector: serve(
        Gateway(detector, Indexer(tmp_path / "library"), perception, generator)
    )


@pytest.fixture
def blocked_detector():
    detector = BlockingDetector()
    yield detector
    detector.released.set()


def is_cancelled(context):
    try:
        context.check_deadline()
    except DeadlineExceeded as error:
        return "cancelled" in str(error)
    return False


def test_signatures_match_client():
    def get_signatures(client_class):
        methods = inspect.getmembers(client_class, inspect.isfunction)
        signatures = {
            name: inspect.signature(method)
            for name, method in methods
            if name == "__init__" or name[0] != "_"
        }
        return signatures | {"analyze": signatures["analyze"].replace(return_annotation=None)}

    assert get_signatures(AsyncClient) == get_signatures(Client)


@pytest.mark.slow
@pytest.mark.parametrize("is_remote", [False, True])
def test_every_method_matches_client_across_event_loops(
    is_remote, start_server, detector, image, tmp_path
):
    server = start_server(detector).address if is_remote else None
    options = {"server": server} if is_remote else {"library": tmp_path / "library"}
    client, archive = AsyncClient(**options), tmp_path / "export.zip"
    progress_threads = []

    def record_thread(*_):
        progress_threads.append(threading.current_thread())

    (result,) = asyncio.run(client.index(image, tags="menu", progress=record_thread))
    assert result.outcome == "added"
    assert asyncio.run(client.export_library(archive, progress=record_thread)) == 1
    assert progress_threads == [threading.current_thread()] * 2
    with Client(**options) as blocking_client:
        calls = {
            **dict.fromkeys(
                ["read_text", "reindex", "upgrade", "duplicates", "screens", "describe"], ()
            ),
            **dict.fromkeys(["detect", "score", "tree", "code", "alt_text", "audit"], (image,)),
            **dict.fromkeys(["parse", "search", "ask", "complete"], (image,)),
            "preview": (image, 50, 50),
            "label_icons": ([],),
            "get": (result.id,),
            "tag": (result.id, "other"),
            "import_library": (archive,),
        }
        for name, arguments in calls.items():
            actual = asyncio.run(getattr(client, name)(*arguments))
            assert actual == getattr(blocking_client, name)(*arguments), name
        assert asyncio.run(collect_parts(client, image)) == [
            *blocking_client.analyze(image, "elements")
        ]
        assert asyncio.run(client.search(image, tags="absent")) == []
        asyncio.run(client.delete(result.id))
        assert blocking_client.screens() == []
    asyncio.run(client.close())


@pytest.mark.parametrize("is_remote", [False, True])
@pytest.mark.parametrize("call", CALLS)
def test_cancellation_reaches_the_service(
    call, is_remote, start_server, blocked_detector, image, tmp_path, monkeypatch
):
    if is_remote:
        client = AsyncClient(start_server(blocked_detector).address)
    else:
        monkeypatch.setattr("screenlens_services.app.factory.Detector", lambda *_: blocked_detector)
        client = AsyncClient(library=tmp_path / "library")

    async def cancel_call():
        async with client:
            task = asyncio.create_task(CALLS[call](client, image))
            assert await asyncio.to_thread(blocked_detector.entered.wait, 20)
            (context,) = blocked_detector.calls
            assert not is_cancelled(context)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            # The channel is still open, so only the RPC's own cancellation can cause this.
            await asyncio.to_thread(wait_until, lambda: is_cancelled(context), 10)
            blocked_detector.released.set()

    asyncio.run(cancel_call())


def test_cancelled_export_leaves_no_file(gallery, tmp_path):
    async def cancel_export():
        async with AsyncClient(library=tmp_path / "library") as client:
            await client.index([gallery / "menu-0.png", gallery / "photos-0.png"])
            export = client.export_library(
                tmp_path / "export.zip", progress=lambda *_: task.cancel()
            )
            task = asyncio.create_task(export)
            with pytest.raises(asyncio.CancelledError):
                await task

    asyncio.run(cancel_export())
    assert [path.name for path in tmp_path.iterdir()] == ["library"]


def test_pending_rpc_occupies_no_thread(start_server, blocked_detector):
    async def detect_concurrently():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        async with AsyncClient(start_server(blocked_detector).address) as client:
            tasks = asyncio.gather(client.detect(b"first"), client.detect(b"second"))
            async with asyncio.timeout(15):
                while len(blocked_detector.calls) < 2:
                    await asyncio.sleep(0.01)
            blocked_detector.released.set()
            return await tasks

    assert [response.width for response in asyncio.run(detect_concurrently())] == [7, 7]


@pytest.mark.parametrize("call", ["unary", "streaming"])
def test_overloaded_call_is_retried(call, start_server, image, monkeypatch):
    detector, errors = BlockingDetector(released=True), [Overloaded("full", 0.01) for _ in range(2)]
    find_elements = detector.FindElements

    def reject_then_detect(request, context):
        if errors:
            raise errors.pop()
        return find_elements(request, context)

    monkeypatch.setattr(detector, "FindElements", reject_then_detect)
    assert asyncio.run(CALLS[call](AsyncClient(start_server(detector).address), image))
    assert (errors, len(detector.calls)) == ([], 1)


@pytest.mark.parametrize("call", CALLS)
def test_timeout_raises_deadline_exceeded(call, start_server, blocked_detector, image):
    client = AsyncClient(start_server(blocked_detector).address, timeout=0.5)
    with pytest.raises(DeadlineExceeded):
        asyncio.run(CALLS[call](client, image))
    blocked_detector.released.set()


@pytest.mark.parametrize("call", CALLS)
def test_closing_during_a_call_raises_unavailable(call, start_server, blocked_detector, image):
    async def close_during_call():
        async with AsyncClient(start_server(blocked_detector).address) as client:
            task = asyncio.create_task(CALLS[call](client, image))
            assert await asyncio.to_thread(blocked_detector.entered.wait, 20)
        with pytest.raises(Unavailable):
            await task
        blocked_detector.released.set()

    asyncio.run(close_during_call())


@pytest.mark.slow
def test_stream_rejected_during_a_write_raises_a_retryable_error(
    start_server, detector, monkeypatch
):
    def reject_stream(*_):
        raise Overloaded("full", 0.01)

    monkeypatch.setattr(Gateway, "IndexMany", reject_stream)
    client = AsyncClient(start_server(detector).address)

    async def index_repeatedly():
        for _ in range(10):
            with pytest.raises((Overloaded, Unavailable)):
                await client.index([bytes([fill]) * 2**20 for fill in range(4)])

    asyncio.run(index_repeatedly())


def test_errors_match_client(start_server, detector, tmp_path):
    (path := tmp_path / "notes.png").write_text("text")
    addresses = {
        InvalidInput: start_server(detector).address,
        Unavailable: f"127.0.0.1:{find_free_port()}",
    }
    for error_class, address in addresses.items():
        with Client(address) as client, pytest.raises(error_class) as expected:
            client.detect(path)
        for call in ("unary", "streaming"):
            with pytest.raises(error_class) as actual:
                asyncio.run(CALLS[call](AsyncClient(address), path))
            assert str(actual.value) == str(expected.value)
    with pytest.raises(InvalidInput, match="HOST:PORT"):
        AsyncClient("no-port")
