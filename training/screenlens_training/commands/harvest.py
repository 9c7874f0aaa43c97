"""The `screenlens train harvest` command."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer
from platformdirs import user_cache_path

from screenlens.cli.output import print_diagnostic
from screenlens.common.errors import InvalidInput, Unusable
from screenlens_training.commands.options import SeedOption
from screenlens_training.commands.output_directory import prepare_output_path
from screenlens_training.harvest.contact_sheets import write_contact_sheets
from screenlens_training.harvest.web.photos import load_photos
from screenlens_training.harvest.web.source import WebSource
from screenlens_training.harvest.web.user_sources import create_directory_source, create_site_source
from screenlens_training.labels.element_trees import AnnotatedScreen

_DEFAULT_SCREEN_COUNT = 40
_MAX_SCREEN_COUNT = 5000
"""The limit on --count, because all labels of a source are stored in memory."""


@dataclass(frozen=True)
class _HarvestJob:
    name: str
    held_out: bool
    harvest: Callable[[Path], Sequence[AnnotatedScreen]]
    """Writes the source's dataset to a directory, and returns its screens."""


def harvest_screens(
    output: Annotated[
        Path,
        typer.Option("--output", "-o", file_okay=False, metavar="DIR", help="Output directory."),
    ],
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Harvest only this built-in source. Repeatable."),
    ] = None,
    html: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, metavar="DIR", help="Your own static site."),
    ] = None,
    url: Annotated[
        list[str] | None,
        typer.Option("--url", metavar="URL", help="A page of your own running site. Repeatable."),
    ] = None,
    application: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="The command line of your own GTK or Qt application."),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="Another origin that your pages may load. Repeatable."),
    ] = None,
    pages: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            metavar="DIR",
            help="Saved pages to harvest as well, with their scripts disabled.",
        ),
    ] = None,
    count: Annotated[
        int | None,
        typer.Option(min=1, max=_MAX_SCREEN_COUNT, help="Screens per source. [default: varies]"),
    ] = None,
    photos: Annotated[
        list[Path] | None,
        typer.Option(
            exists=True, dir_okay=False, help="A COCO file to crop photographs from. Repeatable."
        ),
    ] = None,
    cache: Annotated[
        Path | None,
        typer.Option(file_okay=False, metavar="DIR", help="Where downloaded sources are stored."),
    ] = None,
    seed: SeedOption = 0,
) -> None:
    """Capture exactly labelled screens from the built-in sources, or from your own interface.

    Sources that are complete in the output directory are skipped, so a stopped run resumes.

    Example: screenlens train harvest -o harvest --url http://localhost:3000
    """
    from screenlens_training.harvest.desktop import harvester
    from screenlens_training.harvest.desktop.applications import APPLICATIONS, Application
    from screenlens_training.harvest.web.capture import harvest_web_source
    from screenlens_training.harvest.web.sources import SOURCES

    cache_directory = cache or user_cache_path("screenlens") / "harvest"
    user_sources = list(_iter_user_sources(html, url or [], allow_origin or []))
    web_sources = [
        *user_sources,
        *([create_directory_source(pages, "pages", False)] if pages else []),
    ]

    def create_web_job(web_source: WebSource) -> _HarvestJob:
        def harvest(directory: Path) -> Sequence[AnnotatedScreen]:
            resized = replace(web_source, screen_count=count or web_source.screen_count)
            library = load_photos(photos or [], cache_directory)
            return harvest_web_source(resized, directory, cache_directory, library, seed)

        return _HarvestJob(web_source.name, web_source.held_out, harvest)

    def create_desktop_job(target: Application) -> _HarvestJob:
        resized = replace(target, screen_count=count or target.screen_count)
        harvest = partial(harvester.harvest_application, resized, seed=seed)
        return _HarvestJob(target.name, target.held_out, harvest)

    jobs = list(map(create_web_job, web_sources))
    if application is not None:
        command = _split_command_line(application)
        jobs.append(
            create_desktop_job(harvester.define_application(command, _DEFAULT_SCREEN_COUNT))
        )
    if source or not (user_sources or application):
        built_in_jobs = [*map(create_web_job, SOURCES), *map(create_desktop_job, APPLICATIONS)]
        jobs += _select_jobs(built_in_jobs, source or [])
    prepare_output_path(output / "train", allow_overwrite=True)
    _run_jobs(jobs, output)


def _iter_user_sources(
    html_directory: Path | None, urls: Sequence[str], allowed_origins: Sequence[str]
) -> Iterator[WebSource]:
    if html_directory:
        name = _create_source_name("html", html_directory.resolve().name)
        yield create_directory_source(html_directory, name, allowed_origins=allowed_origins)
    if urls:
        site = create_site_source(urls, "", allowed_origins)
        yield replace(
            site, name=_create_source_name("url", urlsplit(urls[0]).netloc.rpartition("@")[2])
        )
    if allowed_origins and not (html_directory or urls):
        raise InvalidInput("--allow-origin requires --url or --html")


def _split_command_line(command_line: str) -> list[str]:
    try:
        return shlex.split(command_line)
    except ValueError as error:
        raise InvalidInput(f"--application is not a valid command line: {error}") from None


def _create_source_name(prefix: str, text: str) -> str:
    return f"{prefix}-{re.sub(r'[^A-Za-z0-9]+', '-', text)[:60]}".rstrip("-")


def _select_jobs(jobs: list[_HarvestJob], names: Sequence[str]) -> list[_HarvestJob]:
    known_names = [job.name for job in jobs]
    if unknown_names := [name for name in names if name not in known_names]:
        raise InvalidInput(f"--source {unknown_names[0]} is not one of {', '.join(known_names)}")
    return [job for job in jobs if not names or job.name in names]


def _run_jobs(jobs: Sequence[_HarvestJob], output_directory: Path) -> None:
    """Run the jobs whose labels do not exist yet. A failed job does not stop the others."""
    failures: list[str] = []
    for job in jobs:
        directory = output_directory / ("test" if job.held_out else "train") / job.name
        if (directory / "labels.json").exists():
            typer.echo(f"Skipped {job.name}, because {directory} is complete")
            continue
        try:
            screens = job.harvest(directory)
        except Unusable as error:
            print_diagnostic(f"Skipped {job.name}: {error}")
            failures.append(job.name)
            continue
        if screens:
            write_contact_sheets(directory, screens)
            typer.echo(f"Wrote {len(screens)} screens to {directory}")
        else:
            print_diagnostic(f"Skipped {job.name}: no screen could be captured")
            failures.append(job.name)
    if failures:
        raise Unusable(f"these sources were not harvested: {', '.join(failures)}")
