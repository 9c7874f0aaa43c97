"""Runs the CLI in a subprocess."""

import json
import subprocess
import sys

COMMAND = [sys.executable, "-m", "screenlens"]


def run_cli(*arguments, status=0):
    """Run the CLI, assert its exit status and that it printed no traceback, and return it."""
    process = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)
    assert process.returncode == status, process.stderr
    assert "Traceback" not in process.stderr
    return process


def run_cli_json(*arguments, status=0):
    """Run the CLI with `--json`, and return each line of its output, parsed."""
    stdout = run_cli(*arguments, "--json", status=status).stdout
    return [json.loads(line) for line in stdout.splitlines()]
