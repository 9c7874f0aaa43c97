"""Fixtures of the cluster tests, which need Milvus Lite and what `make test-cluster` fetches."""

import uuid

import pytest

from tests.support.milvus_lite import run_milvus_lite
from tests.support.processes import find_free_port


@pytest.fixture(scope="session")
def milvus(tmp_path_factory):
    with run_milvus_lite(tmp_path_factory.mktemp("milvus"), port := find_free_port()):
        yield f"127.0.0.1:{port}"


@pytest.fixture
def location(milvus):
    return f"milvus://{milvus}/test_{uuid.uuid4().hex}"
