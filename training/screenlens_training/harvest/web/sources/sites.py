"""Assembles a catalogue entry's packages into a static site, and serves it."""

import json
import math
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from random import Random
from urllib.parse import parse_qs, quote, urlencode, urlsplit

from screenlens_training import synthetic
from screenlens_training.harvest.web.source import WebPage
from screenlens_training.harvest.web.sources.catalogue import CatalogueEntry
from screenlens_training.harvest.web.sources.npm_packages import fetch_packages, get_package_name
from screenlens_training.harvest.web.static_server import serve_directory

_COMPOSER_DIRECTORY = Path(__file__).with_name("composer")
_WORDS_PATH = Path(synthetic.__file__).with_name("words.json")
_SCREENS_PER_COMPOSED_PAGE = 2
_CDN_REPLACEMENTS = {
    r"https://(?:cdn\.jsdelivr\.net/npm|unpkg\.com)/(@?[^@\s]+)@[\d.]+/": r"/node_modules/\1/",
    # The pinned version of a package may differ from the one that a page's hash was made for.
    r'\sintegrity="[^"]*"': "",
}
_PURPOSE_PATTERNS = {
    "sign-in": r"login|sign-?in",
    "sign-up": r"register|sign-?up",
    "error": r"error|40\d|50\d",
    "pricing": r"pricing",
    "settings": r"setting",
    "checkout": r"checkout",
    "documentation": r"documentation",
    "landing": r"landing|presentation",
    "article": r"article",
    "profile": r"profile",
    "chat": r"chat",
    "mail": r"mail|inbox",
    "calendar": r"calendar",
    "product": r"product|e.commerce",
    "gallery": r"gallery",
    "editor": r"editor",
    "files": r"files|file_manager",
    "table": r"(?<![a-z])(?:data)?table|orders",
    "form": r"\bforms?(?![a-z])",
    "dashboard": r"dashboard|^index(?:-?\d)?$",
}


@contextmanager
def open_site(entry: CatalogueEntry, cache_directory: Path) -> Iterator[list[WebPage]]:
    """Fetch the packages of `entry`, serve its site on a loopback port, and yield its pages.

    Args:
        entry: The source to serve.
        cache_directory: Directory in which downloaded packages persist between runs.
    Raises:
        Unusable: If a package cannot be downloaded.
    """
    package_directories = fetch_packages(
        filter(None, [entry.template, *entry.packages]), cache_directory / "npm"
    )
    with tempfile.TemporaryDirectory(prefix="site-", dir=cache_directory) as temporary_directory:
        site_directory = Path(temporary_directory)
        if entry.adapter:
            paths = _prepare_composer(entry, site_directory)
        else:
            template_directory = package_directories[entry.template] / entry.template_directory
            _link_tree(template_directory, site_directory)
            paths = _prepare_template(entry, site_directory)
        for specifier in entry.packages:
            _link_tree(
                package_directories[specifier],
                site_directory / "node_modules" / get_package_name(specifier),
            )
        # A run that captures fewer screens than there are pages still samples the whole site.
        Random(entry.name).shuffle(paths)
        with serve_directory(site_directory) as origin:
            yield [
                WebPage(f"{origin}/{path}", purpose, render_script=_build_render_script(path))
                for path, purpose in paths
            ]


def infer_purpose(page_name: str) -> str:
    """Return the purpose that a file stem or layout name implies, or an empty string."""
    matches = (name for name, pattern in _PURPOSE_PATTERNS.items() if re.search(pattern, page_name))
    return next(matches, "")


def _build_render_script(path: str) -> str:
    layouts = parse_qs(urlsplit(path).query).get("layout")
    return f"composePage({json.dumps(layouts[0])})" if layouts else ""


def _link_tree(source_directory: Path, destination_directory: Path) -> None:
    shutil.copytree(
        source_directory, destination_directory, copy_function=os.link, dirs_exist_ok=True
    )


def _prepare_template(entry: CatalogueEntry, site_directory: Path) -> list[tuple[str, str]]:
    """Point the template's pages at local resources, and return their URL paths and purposes."""
    paths = []
    for file in sorted({file for pattern in entry.pages for file in site_directory.glob(pattern)}):
        path = file.relative_to(site_directory).as_posix()
        if entry.excluded_pages and re.search(entry.excluded_pages, path):
            continue
        html = file.read_text(encoding="utf-8")
        for pattern, replacement in {**entry.replacements, **_CDN_REPLACEMENTS}.items():
            html = re.sub(pattern, replacement, html)
        file.unlink()  # It is a hard link to the cached package, which must not change.
        file.write_text(_add_resources(entry, html), encoding="utf-8")
        paths.append((quote(path), infer_purpose(file.stem)))
    return paths


def _prepare_composer(entry: CatalogueEntry, site_directory: Path) -> list[tuple[str, str]]:
    """Install the page composer, and return the URL paths and purposes of seeded pages."""
    shutil.copytree(_COMPOSER_DIRECTORY, site_directory, dirs_exist_ok=True)
    shutil.copy(_WORDS_PATH, site_directory)
    index_path = site_directory / "index.html"
    html = _add_resources(entry, index_path.read_text(encoding="utf-8"))
    index_path.write_text(html, encoding="utf-8")
    random = Random(entry.name)
    layouts = cycle(random.sample(entry.pages, len(entry.pages)))
    paths = []
    for layout in islice(layouts, math.ceil(entry.screen_count / _SCREENS_PER_COMPOSED_PAGE)):
        query = {
            "adapter": entry.adapter,
            "variant": entry.variant,
            "layout": layout,
            "seed": random.getrandbits(31),
        }
        paths.append((f"index.html?{urlencode(query)}", infer_purpose(layout)))
    return paths


def _add_resources(entry: CatalogueEntry, html: str) -> str:
    """Insert `entry.resources` at the start of the head, so that the page's own styles win."""
    tags = "".join(
        f'<link rel="stylesheet" href="/node_modules/{path}">'
        if path.endswith(".css")
        else f'<script charset="utf-8" src="/node_modules/{path}"></script>'
        for path in entry.resources
    )
    return html.replace("<head>", f"<head>{tags}", 1)
