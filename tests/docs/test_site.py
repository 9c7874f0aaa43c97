"""The built manual has complete generated references, and loads nothing from other servers."""

import inspect
import re
import subprocess
import sys

import pytest

import screenlens
from docs_tools.cli_reference import list_commands
from screenlens.v1 import common_pb2, gateway_pb2, indexer_pb2
from tests.support.paths import ROOT


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", directory]
    subprocess.run(command, cwd=ROOT, check=True)
    return directory


def read_reference(site_directory, name):
    return (site_directory / f"reference/{name}.html").read_text("utf-8")


def test_sdk_reference_has_every_public_name_and_client_method(site_directory):
    html = read_reference(site_directory, "sdk")
    methods = inspect.getmembers(screenlens.Client, inspect.isfunction)
    names = [*screenlens.__all__, *(f"Client.{name}" for name, _ in methods if name[0] != "_")]
    assert [name for name in names if f'id="screenlens.{name}"' not in html] == []


def test_cli_reference_has_every_command_and_option(site_directory):
    sections = read_reference(site_directory, "cli").split("<h3 ")
    for path, command in list_commands().items():
        (section,) = (text for text in sections if text.startswith(f'id="{"-".join(path)}"'))
        flags = [flag for param in command.params for flag in param.opts if flag[0] == "-"]
        assert [flag for flag in flags if flag not in section] == []


@pytest.mark.parametrize("module", [common_pb2, gateway_pb2, indexer_pb2])
def test_grpc_reference_has_every_rpc_and_field(site_directory, module):
    sections = read_reference(site_directory, "grpc").split("<h3 ")
    file = module.DESCRIPTOR
    members = {name: service.methods for name, service in file.services_by_name.items()}
    members |= {name: message.fields for name, message in file.message_types_by_name.items()}
    for name, descriptors in members.items():
        (section,) = (text for text in sections if text.startswith(f'id="{name}"'))
        assert all(f"<code>{member.name}</code>" in section for member in descriptors), name


def test_pages_load_no_external_resources(site_directory):
    pages = list(site_directory.rglob("*.html"))
    assert pages
    for page in pages:
        external_resource = r'<(?!a )\w+ [^>]*(?:src|href)="(?:https?:)?//[^"]*'
        assert re.findall(external_resource, page.read_text("utf-8")) == [], page
