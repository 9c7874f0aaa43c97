"""A `Client` in a child that was forked after its parent used one."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest

from screenlens import Unusable
from screenlens_services.runtime import device
from tests.support.processes import run_server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="fork is unsafe elsewhere")

PRELUDE = """
import faulthandler, gc, os, sys, threading
from pathlib import Path
from screenlens import Client, LanguageModel

images = sorted(Path(sys.argv[1]).iterdir())

def start_child(function):
    if process_id := os.fork():
        return process_id
    faulthandler.dump_traceback_later(60, exit=True)
    function()
    sys.exit()  # Unlike multiprocessing's exit, this runs destructors.

def join_child(process_id):
    assert os.waitpid(process_id, 0)[1] == 0
"""


@pytest.fixture
def run_script(gallery, tmp_path, default_thread_counts):
    """Run a script in a new interpreter, so that pytest's threads are not forked."""

    def run(script, *arguments):
        command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script), gallery, *arguments]
        with subprocess.Popen(
            command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True
        ) as process:
            try:
                stderr = process.communicate(timeout=180)[1]
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        assert process.returncode == 0, stderr

    return run


@pytest.mark.slow
def test_used_client_works_in_pool_workers_and_then_in_the_parent(run_script):
    run_script("""
        import multiprocessing

        def index_and_search(image):
            os.chdir("/")
            (result,) = client.index(image)
            assert client.search(image, k=1)[0].id == result.id
            return client.score(image).scores["complexity"].value

        client = Client(library="library")
        client.index(images[:8])
        client.search(images[0])
        expected_scores = [client.score(path).scores["complexity"].value for path in images[8:12:2]]
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map_async(index_and_search, images[8:12:2], 1).get(60) == expected_scores
        client.index(images[12])
        assert len(client.screens()) == 11
    """)


@pytest.mark.slow
def test_new_client_works_after_the_parents_became_garbage(run_script):
    run_script("""
        def detect_elements():
            with Client() as client:
                assert client.detect(images[0]).elements
                if os.getpid() != parent_id:
                    gc.collect()

        parent_id = os.getpid()
        gc.disable()
        detect_elements()
        join_child(start_child(detect_elements))
    """)


@pytest.mark.slow
def test_fork_while_another_thread_runs_networks(run_script):
    run_script("""
        def search_until_stopped():
            while not stopped.is_set():
                client.search(images[0])

        client, stopped = Client(library="library"), threading.Event()
        client.index(images[0])
        client.search(images[0])
        thread = threading.Thread(target=search_until_stopped, daemon=True)
        thread.start()
        for image in images[2:8:2]:
            join_child(start_child(lambda: client.index(image)))
        stopped.set()
        thread.join()
        assert len(client.screens()) == 4
    """)


@pytest.mark.slow
def test_child_closes_client_with_a_language_model(run_script):
    run_script("""
        client = Client(language_model=LanguageModel("http://127.0.0.1/v1", "model", cache=False))
        join_child(start_child(client.close))
        client.close()
    """)


@pytest.mark.slow
def test_remote_client_works_in_child_and_parent(run_script, tmp_path):
    options = "--port", 0, "--library", tmp_path / "library"
    with run_server(tmp_path / "log", *options) as (_, get_address):
        script = """
            client = Client(sys.argv[2])
            client.index(images[0])
            join_child(start_child(lambda: (client.index(images[2]), client.close())))
            assert len(client.screens()) == 2
        """
        run_script(script, get_address())


@pytest.mark.slow
def test_async_client_works_in_child_forked_inside_an_event_loop(run_script, tmp_path):
    options = "--port", 0, "--library", tmp_path / "library"
    with run_server(tmp_path / "log", *options) as (_, get_address):
        script = """
            import asyncio
            from screenlens import AsyncClient

            def index_in_child():
                asyncio.run(client.index(images[2]))
                os._exit(0)  # SystemExit would unwind the parent's event loop.

            async def fork_between_calls():
                await client.index(images[0])
                await asyncio.sleep(0.5)
                join_child(start_child(index_in_child))
                assert len(await client.screens()) == 2

            client = AsyncClient(sys.argv[2])
            asyncio.run(fork_between_calls())
        """
        run_script(script, get_address())


def test_cuda_of_the_parent_process_is_refused(monkeypatch):
    monkeypatch.setattr(device, "_cuda_process_id", os.getppid())
    with pytest.raises(Unusable, match="'spawn' start method"):
        device.choose_device("cuda")
    assert device.choose_device("auto", is_server=True) is device.CPU
