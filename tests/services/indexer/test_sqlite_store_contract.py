"""Runs the `Store` contract tests on SQLite."""

import pytest

from tests.support.store_contract import StoreContractSuite


@pytest.fixture
def location(tmp_path):
    return tmp_path / "library"


class TestSqlite(StoreContractSuite):
    pass
