"""Listing, counting prefixes and any-of constraints, through the SDK, HTTP and the CLI."""

import asyncio
import json
import shutil
from contextlib import closing
from dataclasses import replace

import httpx2
import pytest
from typer.testing import CliRunner

from screenlens import AsyncClient, Client, InvalidInput
from screenlens.cli.app import app
from screenlens_services.app import factory
from screenlens_services.gateway.service import Gateway
from screenlens_services.indexer.listing.page_tokens import build_token
from screenlens_services.indexer.service import Indexer
from screenlens_services.indexer.storage.sqlite.database import FILE_NAME
from screenlens_services.indexer.storage.sqlite.store import SqliteStore
from screenlens_services.serving.auth import SecurityConfig
from screenlens_services.serving.keys import create_key
from tests.support.listing_contract import build_text
from tests.support.paths import DATA_DIRECTORY
from tests.support.synthetic_library import MODELS, build_file, build_screen, run_query


@pytest.fixture
def library(tmp_path):
    """Screen 3 has replaced screen 1."""
    (tmp_path / "app").mkdir()
    files = {1: "app/login.png", 2: "web/cart.png", 3: "app/login.png", 4: "app/Basket.png"}
    with closing(SqliteStore(tmp_path / "library")) as store:
        for number, name in files.items():
            screen = build_screen(number, build_file(str(tmp_path / name), number))
            store.add_screens([replace(screen, text=build_text(f"Checkout {name}"))], MODELS)
        store.change_tags(["2", "4"], ["Shop"], [])
        store.change_tags(["3"], ["auth"], [])
    return tmp_path / "library"


@pytest.fixture
def gateway(library, serve, detector, perception, generator):
    """A gateway whose indexer is another server."""
    return factory.create_remote_gateway(
        serve(detector, factory.DETECTOR_DESCRIPTORS).address,
        serve(Indexer(library), factory.INDEXER_DESCRIPTORS).address,
        serve(perception, factory.PERCEPTION_DESCRIPTORS).address,
        serve(generator, factory.GENERATOR_DESCRIPTORS).address,
    )


def get_ids(screens):
    return "".join(screen.id for screen in screens)


@pytest.mark.slow
def test_both_clients_list_and_count_through_servers(gateway, serve, tmp_path):
    address = serve(gateway).address
    with Client(address) as client:
        assert get_ids(client.screens(directory=tmp_path / "app", order="name")) == "413"
        first_page = client.list_screen_page(1, tags="shop", descending=True)
        assert (get_ids(first_page.screens), first_page.match_count) == ("4", 2)
        assert get_ids(client.get("3", include_versions=True).earlier_versions) == "1"
        assert not client.get("3").earlier_versions
        assert not client.ask(tags="shop").HasField("match_count")

    async def check_async_client():
        async with AsyncClient(address) as client:
            page = await client.list_screen_page(
                1, first_page.next_page_token, tags="shop", descending=True
            )
            assert (get_ids(page.screens), page.next_page_token) == ("2", "")
            assert get_ids(await client.screens(name="LOG", exclude_replaced=True)) == "3"
            assert await client.count_tags() == {"auth": 1, "Shop": 2}
            assert await client.count_directories(tags="auth") == {(tmp_path / "app").as_posix(): 1}
            response = await client.ask(
                k=1, words="che", match_prefixes=True, any_tags=["shop", "x"], count_matches=True
            )
            assert (len(response.hits), response.match_count) == (1, 2)

    asyncio.run(check_async_client())


def test_read_only_key_lists_over_http(library, serve, detector, perception, generator, tmp_path):
    headers = {"Authorization": f"Bearer {create_key(tmp_path / 'keys', 'reader', 'read', 1000)}"}
    server = serve(
        Gateway(detector, Indexer(library), perception, generator),
        http_port=0,
        security=SecurityConfig(None, None, None, tmp_path / "keys"),
    )
    with httpx2.Client(base_url=server.url, trust_env=False, headers=headers) as http:

        def call_rpc(name, **fields):
            return http.post(f"/v1/{name}", json=fields).raise_for_status().json()

        assert call_rpc("ListTags")["tags"][1] == {"name": "Shop", "screen_count": 2}
        assert len(call_rpc("ListDirectories")["directories"]) == 2
        assert call_rpc("ListScreens", filter={"name": "%"}, count_matches=True)["match_count"] == 0
        for tag_count in (65, 10_001):
            response = http.post("/v1/ListTags", json={"filter": {"any_tags": ["a"] * tag_count}})
            assert response.status_code == 400


def test_invalid_requests_are_rejected(library):
    with Client(library=library) as client:
        for options, message in [
            ({"order": "size"}, "order must be"),
            ({"page_size": 1001}, "page_size"),
            ({"name": "a" * 4097}, "name's length"),
            ({"tags": " "}, "tag's length"),
            *(
                ({"order": "name", "page_token": token}, "page token")
                for token in ("7", "\u00e9", "e30=", build_token("name", "1", "a", 0))
            ),
        ]:
            with pytest.raises(InvalidInput, match=message):
                client.list_screen_page(**options)
        for filters, message in [
            ({"match_prefixes": True}, "the search needs"),
            ({"any_styles": ["web", ""]}, "style must be"),
            ({"any_kinds": ["button", "buton"]}, "not a kind"),
            ({"any_colours": "bleu"}, "bleu"),
            ({"any_tags": map(str, range(65))}, "number of words and constraints"),
        ]:
            with pytest.raises(InvalidInput, match=message):
                client.search(**filters)
        with pytest.raises(TypeError, match="'tag'"):
            client.screens(tag="shop")


def test_cli_lists_and_counts(library, tmp_path, monkeypatch):
    def run_command(command):
        result = CliRunner().invoke(app, [*command.split(), "--library", str(library)])
        assert result.exit_code == 0, result.output
        return result.stdout

    def list_values(command, field="id"):
        return [json.loads(line)[field] for line in run_command(f"{command} --json").splitlines()]

    monkeypatch.chdir(tmp_path)
    assert list_values("library list --directory app --exclude-replaced --order name") == [*"43"]
    assert list_values("library list --any-tag auth --any-tag shop --descending") == [*"432"]
    assert list_values("library versions 3") == ["1"]
    assert list_values("library directories --tag shop --name t", "screen_count") == [1, 1]
    assert run_command("library tags").split()[2:] == ["1", "auth", "2", "Shop"]
    search = "search --words che --prefix --with-any slider,map --any-style mobile --any-tag auth"
    assert "1 matching screen in all" in run_command(f"{search} --count")


def test_released_library_is_listed_and_matches_prefixes_without_a_write(tmp_path):
    shutil.copy(DATA_DIRECTORY / "release-0.6.0" / FILE_NAME, tmp_path)
    content = (tmp_path / FILE_NAME).read_bytes()
    with Client(library=tmp_path) as client:
        sign_in, replaced_home, *_, home = client.screens()
        assert client.count_tags()["flow"] == 2
        assert [*client.get(home.id, include_versions=True).earlier_versions] == [replaced_home]
        assert len(client.screens(order="name")) == 7
    with closing(SqliteStore(tmp_path)) as store:
        models = store.describe().state.models
        hits = run_query(store, models=models, words="forg", match_prefixes=True).hits
        assert sign_in.id in [hit.screen.id for hit in hits]
    assert (tmp_path / FILE_NAME).read_bytes() == content
