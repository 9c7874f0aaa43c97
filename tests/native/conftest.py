"""These tests need only NumPy and pytest, so that they run on a GPU machine with no network."""

import pytest

import screenlens_native as native


@pytest.fixture(params=native.instruction_sets())
def instruction_set(request):
    native.use_instruction_set(request.param)
    yield request.param
    native.use_instruction_set(native.instruction_sets()[0])
