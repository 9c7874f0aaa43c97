"""Runs a Milvus Lite server for tests."""

import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.processes import is_listening, run_process, wait_until


@contextmanager
def run_milvus_lite(directory, port):
    """Run Milvus Lite on the loopback `port`, with its data in `directory`."""
    # Milvus Lite is not safe with concurrent writers, so it gets a single worker.
    options = ["--host", "127.0.0.1", "--port", port, "--max-workers", 1]
    command = [
        Path(sys.executable).with_name("milvus-lite"),
        "server",
        "--data-dir",
        directory / "data",
    ]
    with run_process([*command, *options], directory / "milvus.log") as process:
        wait_until(lambda: is_listening(port))
        yield process
