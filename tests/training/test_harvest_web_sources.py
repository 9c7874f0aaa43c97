import json
import re
import shutil
from collections import defaultdict
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

import pytest

from screenlens.common.errors import Unusable
from screenlens_training.harvest.web import sources
from screenlens_training.harvest.web.sources.catalogue import CatalogueEntry, read_catalogue
from screenlens_training.harvest.web.sources.npm_packages import fetch_packages, get_package_name
from screenlens_training.harvest.web.sources.sites import infer_purpose, open_site

ENTRIES = read_catalogue()
COMPOSER_DIRECTORY = Path(sources.__file__).with_name("composer")
requires_npm = pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")


def write_files(directory, contents):
    for name, text in contents.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, encoding="utf-8")


def read_url(url):
    with build_opener(ProxyHandler({})).open(url) as response:
        return response.read().decode()


def test_packages_are_pinned_and_provide_every_resource():
    for entry in ENTRIES:
        assert bool(entry.template) != bool(entry.adapter), entry.name
        assert re.fullmatch(r"MIT|Apache-2\.0|BSD-[23]-Clause", entry.licence), entry.name
        for specifier in filter(None, [entry.template, *entry.packages]):
            assert re.fullmatch(r".+@\d+\.\d+\.\d+", specifier), entry.name
        prefixes = tuple(f"{get_package_name(specifier)}/" for specifier in entry.packages)
        assert all(path.startswith(prefixes) for path in entry.resources), entry.name


def test_adapters_and_layouts_exist():
    for entry in filter(lambda entry: entry.adapter, ENTRIES):
        assert (COMPOSER_DIRECTORY / f"adapters/{entry.adapter}.js").is_file(), entry.name
        for module, name in (layout.split("/") for layout in entry.pages):
            script = (COMPOSER_DIRECTORY / f"layouts/{module}.js").read_text(encoding="utf-8")
            assert re.search(rf'^  "?{name}"?:', script, re.MULTILINE), (entry.name, name)


def test_held_out_sources_never_change():
    held_out_names = defaultdict(set)
    for entry in filter(lambda entry: entry.held_out, ENTRIES):
        held_out_names[entry.family].add(entry.name)
    assert held_out_names == {
        "template": {"sneat", "themekit"},
        "library": {"bulma", "naive-ui"},
        "mobile": {"vant"},
        "application": {"swagger-ui", "tabulator"},
    }


@pytest.mark.parametrize(
    ("page_name", "expected"),
    [
        ("auth-login-basic", "sign-in"),
        ("index2", "dashboard"),
        ("form_wizards", "form"),
        ("web/table", "table"),
        ("sortable-nestable", ""),
        ("information", ""),
    ],
)
def test_infer_purpose(page_name, expected):
    assert infer_purpose(page_name) == expected


def test_template_is_served_with_local_resources_and_the_cache_is_unchanged(tmp_path):
    html = '<head><script src="https://unpkg.com/@a/lib@1.0.0/lib.js" integrity="x"></script>old'
    write_files(tmp_path / "npm/kit@1.0.0/dist", {"login page.html": html, "blank.html": html})
    write_files(tmp_path / "npm/@a+lib@1.2.0", {"lib.js": "script", "lib.css": "stylesheet"})
    entry = CatalogueEntry(
        name="kit",
        family="template",
        licence="MIT",
        screen_count=2,
        pages=["*.html"],
        template="kit@1.0.0",
        template_directory="dist",
        excluded_pages="blank",
        packages=["@a/lib@1.2.0"],
        resources=["@a/lib/lib.css"],
        replacements={"old": "new"},
    )
    with open_site(entry, tmp_path) as (page,):
        served_html = read_url(page.url)
        paths = re.findall(r'(?:href|src)="(/[^"]*)"', served_html)
        assert [read_url(urljoin(page.url, path)) for path in paths] == ["stylesheet", "script"]
    assert page.purpose == "sign-in"
    assert served_html.endswith('lib.js"></script>new')
    assert (tmp_path / "npm/kit@1.0.0/dist/login page.html").read_text(encoding="utf-8") == html
    assert [path.name for path in tmp_path.iterdir()] == ["npm"]


def test_composed_pages_are_distinct_and_reproducible(tmp_path):
    entry = CatalogueEntry("kit", "library", "MIT", 12, ["web/chat", "web/mail"], adapter="base")
    runs = []
    for _ in range(2):
        with open_site(entry, tmp_path) as pages:
            assert "main.js" in read_url(pages[0].url)
            assert "latin" in json.loads(read_url(urljoin(pages[0].url, "words.json")))
            runs.append([page.url.partition("?")[2] for page in pages])
    assert runs[0] == runs[1]
    assert len(set(runs[0])) == 6
    assert {page.purpose for page in pages} == {"chat", "mail"}


@requires_npm
@pytest.mark.slow
def test_failed_download_is_reported_and_not_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm-cache"))
    with pytest.raises(Unusable, match=r"could not download htm@3\.1\.1"):
        fetch_packages(["htm@3.1.1"], tmp_path / "packages")
    assert not list((tmp_path / "packages").iterdir())
