"""Tests with killed processes and corrupt input. `python -m benchmarks.faults` runs longer ones."""

import itertools

import pytest

from tests.support import corrupt_inputs
from tests.support.crash_injection import run_crash_trials
from tests.support.platforms import skip_on_windows, skip_unless_linux

pytestmark = pytest.mark.slow


@skip_on_windows("requires the forkserver start method")
def test_killed_writer_loses_no_acknowledged_screen(tmp_path):
    interrupted_operations = run_crash_trials(tmp_path, 60, max_lifetime_seconds=0.03)
    assert {"add", "delete", "move"} <= set(interrupted_operations)


@skip_unless_linux("requires resource.prlimit")
def test_corrupt_input_and_decompression_bombs_get_a_response_or_an_input_error(tmp_path):
    counts, _ = corrupt_inputs.send_hostile_requests(
        tmp_path,
        itertools.chain(
            corrupt_inputs.generate_bomb_requests(), corrupt_inputs.generate_corrupt_requests(240)
        ),
    )
    for input_type in ("picture", "dump", "message", "bomb"):
        assert counts[input_type, "OK"]
        assert counts[input_type, "INVALID_ARGUMENT"]
