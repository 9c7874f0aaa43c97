"""Tests the lazily loaded service commands, with and without the services installed."""

import subprocess
import sys

import pytest
import typer

from screenlens.cli.app import app
from screenlens.cli.plugins import SERVICE_COMMAND_SUMMARIES

CLIENT_ONLY_SCRIPT = (
    "import sys; sys.modules.update(screenlens_services=None, numpy=None);"
    "from screenlens.cli.app import main; main()"
)


def run_client_only(*arguments):
    command = [sys.executable, "-c", CLIENT_ONLY_SCRIPT, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(("name", "summary"), SERVICE_COMMAND_SUMMARIES.items())
def test_placeholder_summary_matches_loaded_command(name, summary):
    group = typer.main.get_command(app)
    command = group.get_command(None, name)
    assert command is not group.commands[name]
    assert command.help.splitlines()[0] == summary


def test_client_only_help_lists_service_commands():
    stdout = run_client_only("--help").stdout
    assert all(summary in stdout for summary in SERVICE_COMMAND_SUMMARIES.values())


@pytest.mark.parametrize("command", ["serve", "engines build", "keys create a --file k", "doctor"])
def test_client_only_install_reports_missing_services(command):
    process = run_client_only(*command.split())
    assert process.returncode == 1
    assert "only the client is installed" in process.stdout + process.stderr
    assert "Traceback" not in process.stderr
