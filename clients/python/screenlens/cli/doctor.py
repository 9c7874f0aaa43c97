"""The `doctor` command."""

import platform
from collections.abc import Callable
from pathlib import Path

import typer

from screenlens.cli import options, output, plugins
from screenlens.common.devices import DeviceName
from screenlens.common.errors import NotFound, ScreenlensError
from screenlens.common.version import __version__
from screenlens.sdk.client import Client
from screenlens.sdk.local import has_services

_SERVER_TIMEOUT_SECONDS = 20


def doctor(
    library: options.Library = None,
    as_json: options.Json = False,
    models: options.Models = None,
    device: options.Device = "auto",
    server: options.Server = None,
) -> None:
    """Report the installation's state and check that it works.

    Example: screenlens doctor --library designs
    """
    checks: dict[str, Callable[[], str]] = {
        "screenlens": lambda: __version__,
        "python": lambda: f"{platform.python_version()} on {platform.platform(terse=True)}",
    }
    if server is None and has_services():
        checks |= plugins.build_service_checks(models, device)
    checks["server" if server else "library"] = lambda: _check_library(
        server, library, models, device
    )

    results, status = {}, 0
    for name, check in checks.items():
        try:
            results[name] = check()
        except ScreenlensError as error:
            results[name], status = f"PROBLEM: {error}", 1
    if as_json:
        output.print_json(results)
    else:
        output.print_table(["part", "state"], results.items())
    raise typer.Exit(status)


def _check_library(
    server: str | None, library: str | None, models: Path | None, device: DeviceName
) -> str:
    """Describe the library, and run a search in it unless it is missing or outdated."""
    location = server or options.resolve_library(library)
    timeout = _SERVER_TIMEOUT_SECONDS if server else None
    with Client(server, library=library, models=models, device=device, timeout=timeout) as client:
        try:
            description = client.describe()
        except NotFound:
            return f"{location}: none yet"
        summary = (
            f"{location}: {description.screens:,} screens, format {description.format_version}"
        )
        if description.outdated:
            return f"{summary}, an earlier release's models: the shipped ones will upgrade it"
        from PIL import Image

        # A search calls every service, and fails if the models differ from the library's.
        client.search(Image.new("RGB", (1, 1)), k=1)
    return f"{summary}, search works"
