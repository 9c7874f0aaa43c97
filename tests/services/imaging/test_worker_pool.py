"""PDF, HEIF and SVG are decoded in worker processes that can be killed."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from screenlens import Client, DeadlineExceeded, InvalidInput, LimitExceeded, Unavailable
from screenlens.common.rpc import CallContext
from screenlens_services.imaging import worker_pool
from screenlens_services.imaging.decode import count_pages, decode_image
from tests.support.images import HEIC_FILE
from tests.support.pdf_and_svg import (
    RED,
    RED_CORNER,
    RED_PNG,
    SLOW_PDF,
    build_mask_chain,
    build_pdf,
    build_slow_pdf,
    build_svg,
)
from tests.support.processes import run_server

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals or fork")


SLOW_SVG = build_mask_chain(40, 2)


def wait_until(get_value):
    deadline = time.monotonic() + 20
    while not (value := get_value()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def list_workers(parent_pid=None):
    workers = []
    for child in psutil.Process(parent_pid).children():
        with suppress(psutil.Error):
            if any(argument.endswith("worker_process.py") for argument in child.cmdline()):
                workers.append(child)
    return workers


def wait_for_busy_worker(parent_pid=None):
    """Return a worker that has used more CPU time than starting takes."""

    def find_busy_worker():
        workers = list_workers(parent_pid)
        return next((worker for worker in workers if worker.cpu_times().user > 0.4), None)

    return wait_until(find_busy_worker)


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(autouse=True)
def empty_pool():
    worker_pool._kill_workers()
    yield
    worker_pool._kill_workers()


@pytest.fixture
def operations(monkeypatch):
    """The name of every operation that is sent to a worker."""
    names, send_request = [], worker_pool.DecoderJob.send_request

    def record_request(job, operation, *args, **kwargs):
        names.append(operation)
        return send_request(job, operation, *args, **kwargs)

    monkeypatch.setattr(worker_pool.DecoderJob, "send_request", record_request)
    return names


@pytest.mark.parametrize(
    ("file_format", "data"), [("PDF", SLOW_PDF), ("HEIF", HEIC_FILE)], ids=["PDF", "HEIF"]
)
def test_the_timeout_kills_the_worker(file_format, data, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(worker_pool.TIMEOUT_SECONDS, file_format, 0.5 if file_format == "PDF" else 0)
        with pytest.raises(LimitExceeded, match=f"{file_format} file exceeded the time limit"):
            decode_image(data)
    assert list_workers() == []
    assert decode_image(build_pdf(RED_CORNER))[0, 0].tolist() == RED


def test_the_memory_limit_kills_the_worker(monkeypatch):
    monkeypatch.setattr(worker_pool, "MAX_MEMORY_BYTES", 100 * 2**20)
    assert decode_image(build_pdf(RED_CORNER))[0, 0].tolist() == RED
    with pytest.raises(LimitExceeded, match="memory limit of 100 MiB"):
        decode_image(build_pdf(RED_CORNER, page="/MediaBox[0 0 5000 5000]"))
    assert len(list_workers()) == 1


@pytest.mark.slow
def test_a_slow_pdf_delays_no_other_file_and_can_be_cancelled():
    call = CallContext(60)
    with ThreadPoolExecutor(1) as executor:
        slow_result = executor.submit(decode_image, SLOW_PDF, check_deadline=call.check_deadline)
        worker = wait_for_busy_worker()
        for data in (build_pdf(RED_CORNER), RED_PNG):
            assert decode_image(data)[0, 0].tolist() == RED
        assert count_pages(SLOW_PDF) == 1
        assert not slow_result.done()
        call.cancel()
        assert isinstance(slow_result.exception(), DeadlineExceeded)
    assert has_exited(worker)


def test_a_clients_timeout_kills_the_worker():
    with Client(timeout=0.5) as client, pytest.raises(DeadlineExceeded):
        client.preview(SLOW_PDF, 100, 100)
    assert list_workers() == []


def test_a_crash_is_an_error_and_the_next_file_is_decoded():
    with ThreadPoolExecutor(1) as executor:
        result = executor.submit(decode_image, SLOW_PDF)
        wait_for_busy_worker().kill()
        with pytest.raises(InvalidInput, match="PDF decoder crashed"):
            result.result()
    assert count_pages(SLOW_PDF) == 1


def test_a_shutdown_aborts_only_slow_jobs():
    count_pages(data := build_pdf(RED_CORNER))
    with worker_pool.abort_slow_jobs():
        assert decode_image(data)[0, 0].tolist() == RED
        with pytest.raises(Unavailable, match="shutting down"):
            decode_image(SLOW_PDF)


def test_each_pdf_is_sent_and_opened_once(operations, monkeypatch):
    monkeypatch.setattr(worker_pool, "_DOCUMENT_WAIT_SECONDS", 20)
    documents = [build_pdf(*[RED_CORNER] * page_total) for page_total in (12, 13)]
    with ThreadPoolExecutor(4) as executor:
        list(executor.map(decode_image, [documents[0]] * 12, range(1, 13)))
    for page_number in range(1, 4):
        for data in documents:
            decode_image(data, page_number)
    assert operations.count("open_pdf") == 2


def test_an_idle_worker_exits(monkeypatch):
    monkeypatch.setattr(worker_pool, "_MAX_IDLE_SECONDS", 0.05)
    decode_image(build_svg(""))
    wait_until(lambda: not list_workers())
    assert count_pages(build_pdf("")) == 1


def test_a_worker_survives_the_thread_that_first_used_it():
    thread = threading.Thread(target=count_pages, args=[data := build_pdf("")])
    thread.start()
    thread.join()
    workers = list_workers()
    decode_image(data)
    assert list_workers() == workers != []


@posix_only
@pytest.mark.parametrize(
    ("signal_name", "data"),
    [("SIGINT", SLOW_PDF), ("SIGTERM", SLOW_PDF), ("SIGKILL", SLOW_PDF), ("SIGKILL", SLOW_SVG)],
    ids=["SIGINT", "SIGTERM", "SIGKILL", "SIGKILL-svg"],
)
def test_a_worker_dies_with_its_parent(signal_name, data, tmp_path):
    if data is SLOW_SVG and sys.platform != "linux":
        pytest.skip("only Linux has a parent-death signal")
    (path := tmp_path / "slow").write_bytes(data)
    program = (
        "import signal, sys; from screenlens_services.imaging.decode import decode_image;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "decode_image(open(sys.argv[1], 'rb').read())"
    )
    with subprocess.Popen([sys.executable, "-c", program, path]) as parent:
        try:
            worker = wait_for_busy_worker(parent.pid)
            parent.send_signal(signal.Signals[signal_name])
            parent.wait(10)
            wait_until(lambda: has_exited(worker))
        finally:
            parent.kill()


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_has_its_own_workers():
    decode_image(data := build_pdf(RED_CORNER))
    parent_workers = list_workers()
    if (child_pid := os.fork()) == 0:
        is_correct = False
        try:
            signal.alarm(20)
            is_correct = count_pages(data) == 1 and len(list_workers()) == 1
            worker_pool._kill_workers()
        finally:
            os._exit(0 if is_correct else 1)
    assert os.waitpid(child_pid, 0)[1] == 0
    assert decode_image(data)[0, 0].tolist() == RED
    assert list_workers() == parent_workers


@pytest.mark.slow
def test_a_pdf_with_many_slow_pages_fails_after_one_timeout(operations, monkeypatch, tmp_path):
    monkeypatch.setitem(worker_pool.TIMEOUT_SECONDS, "PDF", 2)
    with Client(library=tmp_path / "library") as client:
        slow_result, png_result = client.index([build_slow_pdf(50), RED_PNG])
    assert (slow_result.outcome, png_result.outcome) == ("failed", "added")
    assert "page 1: decoding the PDF file exceeded the time limit" in str(slow_result.error)
    assert operations.count("open_pdf") == 1


@posix_only
def test_ctrl_c_during_indexing_kills_the_worker(tmp_path):
    def interrupt_main_thread():
        worker = wait_for_busy_worker()
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
        return worker

    # Not SIGINT itself, which a shell ignores in background jobs.
    previous_handler = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    start_time = time.monotonic()
    try:
        with Client(library=tmp_path / "library") as client, ThreadPoolExecutor(1) as executor:
            worker = executor.submit(interrupt_main_thread)
            with pytest.raises(KeyboardInterrupt):
                list(client.index([build_slow_pdf(3)]))
            wait_until(lambda: has_exited(worker.result()))
    finally:
        signal.signal(signal.SIGUSR1, previous_handler)
    assert time.monotonic() - start_time < worker_pool.TIMEOUT_SECONDS["PDF"]


@pytest.mark.slow
@posix_only
def test_a_stopping_server_aborts_a_slow_pdf(tmp_path):
    arguments = "--port", 0, "--library", tmp_path / "library"
    with (
        run_server(tmp_path / "log", *arguments) as (server, get_address),
        Client(get_address()) as client,
        ThreadPoolExecutor(1) as executor,
    ):
        result = executor.submit(client.detect, SLOW_PDF)
        worker = wait_for_busy_worker(server.pid)
        for data in (build_pdf(RED_CORNER), RED_PNG):
            assert client.detect(data).width
        server.terminate()
        assert server.wait(15) == 0
        assert has_exited(worker)
        assert isinstance(result.exception(), Unavailable)
