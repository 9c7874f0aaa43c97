"""The CLI, when stdout or stderr cannot be written."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from screenlens import Client

FULL_DEVICE = Path("/dev/full")
pytestmark = pytest.mark.skipif(not FULL_DEVICE.exists(), reason="needs /dev/full")

COMMANDS = [
    "--help",
    "--version",
    "library list --library library",
    "library list --library library --json",
    "score screen.png --metrics-only --csv - --report report.html",
]


@pytest.fixture(scope="module")
def run_command(tmp_path_factory, gallery):
    directory = tmp_path_factory.mktemp("output-errors")
    (directory / "screen.png").write_bytes((gallery / "menu-0.png").read_bytes())
    with Client(library=directory / "library") as client:
        client.index(directory / "screen.png")

    def run(command, **options):
        environment = os.environ | {"PYTHONUNBUFFERED": ""}
        arguments = [sys.executable, "-m", "screenlens", *command.split()]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.run(arguments, cwd=directory, env=environment, text=True, **options)

    return run


@pytest.mark.parametrize("command", COMMANDS)
def test_full_stdout_is_one_error_line(run_command, command):
    with FULL_DEVICE.open("w") as full_device:
        process = run_command(command, stdout=full_device)
    assert process.stderr.splitlines()[-1:] == [
        f"error: stdout cannot be written: {os.strerror(errno.ENOSPC)}"
    ]
    assert "Traceback" not in process.stderr
    assert process.returncode == 1


@pytest.mark.parametrize("command", COMMANDS[:4])
def test_closed_pipe_exits_quietly(run_command, command):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with os.fdopen(write_descriptor, "w") as pipe:
        process = run_command(command, stdout=pipe)
    assert (process.returncode, process.stderr) == (1, "")


@pytest.mark.slow
def test_full_stderr_does_not_fail_the_command(run_command):
    with FULL_DEVICE.open("w") as full_device:
        process = run_command("index screen.png --library library --json", stderr=full_device)
    assert (process.returncode, len(process.stdout.splitlines())) == (0, 1)


def test_closed_stdout_does_not_fail_the_command(run_command):
    process = run_command("index screen.png --library library", preexec_fn=lambda: os.close(1))
    assert process.returncode == 0, process.stderr
