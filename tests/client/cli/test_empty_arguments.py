"""An empty string, as from an unset shell variable, never selects a default or a directory."""

import subprocess
import sys

import pytest

from screenlens import Client, Credentials, InvalidInput, LanguageModel
from screenlens.export import Export


@pytest.mark.parametrize(
    ("arguments", "previous"),
    [
        (["index", "IMAGE", "--library", ""], "--library"),
        (["index", "IMAGE", "--library="], "--library"),
        (["index", ""], "index"),
        (["detect", "IMAGE", "--models", ""], "--models"),
        (["detect", "IMAGE", "--server", ""], "--server"),
        (["code", "IMAGE", "-o", ""], "-o"),
        (["library", "export", ""], "export"),
    ],
)
def test_command_rejects_empty_argument(arguments, previous, gallery, tmp_path):
    arguments = [gallery / "menu-0.png" if value == "IMAGE" else value for value in arguments]
    process = subprocess.run(
        [sys.executable, "-m", "screenlens", *arguments],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert process.stderr == f"error: the argument after {previous} must not be an empty string\n"
    assert process.returncode == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("library", lambda client, image: Client(library="")),
        ("models", lambda client, image: Client(models="")),
        ("server", lambda client, image: Client("")),
        ("ca", lambda client, image: Credentials(ca="")),
        ("cache", lambda client, image: LanguageModel("http://127.0.0.1/v1", "model", cache="")),
        ("path", lambda client, image: client.detect("")),
        ("path", lambda client, image: client.audit(image, hierarchy="")),
        ("output", lambda client, image: client.code(image, output="")),
        ("file", lambda client, image: client.export_library("")),
        ("file", lambda client, image: client.import_library("")),
        ("folder", lambda client, image: Export(client, "", "coco")),
    ],
)
def test_sdk_rejects_empty_argument(name, call, gallery, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Client() as client, pytest.raises(InvalidInput, match=f"{name} must not be an empty"):
        call(client, gallery / "menu-0.png")
    assert not list(tmp_path.iterdir())
