"""Web sources for a user's own directory of HTML files, or site."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from urllib.parse import quote, urlsplit

from screenlens.common.errors import InvalidInput
from screenlens_training.harvest.web.source import WebPage, WebSource
from screenlens_training.harvest.web.static_server import serve_directory

_SCREENS_PER_FILE, _SCREENS_PER_URL, _MIN_SCREEN_COUNT = 1.4, 8, 20


def create_directory_source(
    directory: Path, name: str, runs_scripts: bool = True, allowed_origins: Sequence[str] = ()
) -> WebSource:
    """Return a source of the HTML files under `directory`, which is served on a loopback port.

    Raises:
        InvalidInput: If `directory` has no HTML files, or an allowed origin is not a URL.
    """
    for origin in allowed_origins:
        _validate_url(origin)
    paths = sorted(
        path.relative_to(directory)
        for path in directory.rglob("*")
        if path.suffix.lower() in (".html", ".htm")
    )
    paths = [path for path in paths if "node_modules" not in path.parts]
    if not paths:
        raise InvalidInput(f"{directory} has no .html files")

    @contextmanager
    def open_pages(_cache_directory: Path) -> Iterator[list[WebPage]]:
        with serve_directory(directory) as origin:
            yield [WebPage(f"{origin}/{quote(path.as_posix())}") for path in paths]

    return WebSource(
        name,
        licence="",
        open_pages=open_pages,
        screen_count=max(round(_SCREENS_PER_FILE * len(paths)), _MIN_SCREEN_COUNT),
        viewports=(*("desktop",) * 12, "tablet", "phone", "phone"),
        runs_scripts=runs_scripts,
        allowed_origins=tuple(allowed_origins),
        # Another origin may be a live backend.
        is_disposable=not allowed_origins,
    )


def create_site_source(urls: Sequence[str], name: str, allowed_origins: Sequence[str]) -> WebSource:
    """Return a source of live pages, on which only safe controls are clicked.

    Raises:
        InvalidInput: If one of `urls` or `allowed_origins` is not an HTTP or HTTPS URL.
    """
    for url in (*urls, *allowed_origins):
        _validate_url(url)
    return WebSource(
        name,
        licence="",
        open_pages=lambda _cache_directory: nullcontext([WebPage(url) for url in urls]),
        screen_count=max(_SCREENS_PER_URL * len(urls), _MIN_SCREEN_COUNT),
        allowed_origins=tuple(allowed_origins),
        is_disposable=False,
    )


def _validate_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        # These characters are wildcards and separators in Chromium's proxy rules.
        has_host = parts.hostname and not set(parts.hostname) & set("*;, <") and parts.port != 0
    except ValueError as error:
        raise InvalidInput(f"{url!r} is not a valid URL: {error}") from None
    if parts.scheme not in ("http", "https") or not has_host:
        raise InvalidInput(f"{url!r} must start with http:// or https:// and name one host")
