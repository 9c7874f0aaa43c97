"""Search by description through the SDK and the CLI, with the bundled models."""

import asyncio
import json

import pytest
from typer.testing import CliRunner

from screenlens import AsyncClient, Boxes, Client, InvalidInput
from screenlens.cli.app import app
from screenlens.common.json_format import to_json_dict
from screenlens.demo.templates import draw_screen

DESCRIPTION = "authentication form on a phone"


@pytest.fixture(scope="module")
def library_directory(tmp_path_factory):
    """A library of a sign-in screen and another, whose text recognition is deferred."""
    directory = tmp_path_factory.mktemp("described")
    for template in ("sign-in", "places"):
        draw_screen(template, 0).reduce(2).save(directory / f"{template}.png")
    with Client(library=directory / "library") as client:
        client.index(sorted(directory.glob("*.png")), text=False)
    return directory / "library"


@pytest.mark.slow
def test_every_interface_gives_the_same_explained_hits(library_directory, tmp_path):
    with Client(library=library_directory) as client:
        response = client.ask(describe=DESCRIPTION)
        assert client.get(response.hits[0].id).texts
    best = response.hits[0]
    matches = {match.query.text: match for match in best.matches}
    assert best.source.endswith("sign-in.png")
    assert "authentication" in matches
    assert matches["phone"].attribute in ("style:mobile", "layout:portrait")
    assert not matches["phone"].HasField("hit")

    async def search_async():
        async with AsyncClient(library=library_directory) as client:
            return await client.search(describe=DESCRIPTION)

    assert asyncio.run(search_async()) == list(response.hits)
    arguments = ["search", "--describe", DESCRIPTION, "--library", str(library_directory)]
    printed = json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout)
    assert printed["hits"] == to_json_dict(response)["hits"]
    table = CliRunner().invoke(app, [*arguments, "--why", "--sheet", str(tmp_path / "hits.png")])
    assert (table.exit_code, matches["phone"].attribute in table.stdout) == (0, True)


def test_description_is_validated(library_directory):
    with Client(library=library_directory) as client:
        with pytest.raises(InvalidInput, match="description's length must be from 0 to 500"):
            client.search(describe="x" * 501)
        with pytest.raises(InvalidInput, match="no word"):
            client.complete(Boxes(9, 9, [("button", (0, 0, 9, 9))]), describe=" ")
