"""Reads catalogue.toml, which lists the built-in web sources."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from screenlens_training.harvest.web.source import ViewportClass

_CATALOGUE_PATH = Path(__file__).with_name("catalogue.toml")


@dataclass(frozen=True)
class CatalogueEntry:
    """One table of catalogue.toml. `WebSource` documents the attributes that it shares.

    A source is either a package's prebuilt HTML (`template`), or pages that the composer builds
    from a component library (`adapter`).

    Attributes:
        family: The group within which sources are held out.
        pages: For a template, glob patterns of its HTML files. For an adapter, layouts of
            composer/layouts, as `module/name`.
        template: The npm package of the HTML files, as `name@version`.
        template_directory: The subdirectory of `template` that is the site's root.
        excluded_pages: A regular expression. Template pages whose path it matches are skipped.
        adapter: The name of a module in composer/adapters.
        variant: The platform that an adapter imitates, `ios` or `md`, if it has both.
        packages: Other npm packages, as `name@version`, served under /node_modules/NAME.
        resources: Stylesheets and scripts added to every page, relative to /node_modules.
        replacements: Regular expressions and their replacements, applied to the template's HTML.
    """

    name: str
    family: Literal["template", "library", "mobile", "application"]
    licence: str
    screen_count: int
    pages: Sequence[str]
    held_out: bool = False
    viewports: Sequence[ViewportClass] = ()
    theme_scripts: Sequence[str] = ()
    template: str = ""
    template_directory: str = ""
    excluded_pages: str = ""
    adapter: str = ""
    variant: str = ""
    packages: Sequence[str] = ()
    resources: Sequence[str] = ()
    replacements: Mapping[str, str] = field(default_factory=dict)


def read_catalogue() -> list[CatalogueEntry]:
    """Return the entries in file order, each merged over the defaults of its family."""
    catalogue = tomllib.loads(_CATALOGUE_PATH.read_text(encoding="utf-8"))
    entries = []
    for name, table in catalogue["sources"].items():
        attributes = catalogue["defaults"][table["family"]] | table
        if "adapter" in attributes:
            for key, values in catalogue["composer"].items():
                attributes[key] = [*values, *attributes.get(key, ())]
        entries.append(CatalogueEntry(name=name, **attributes))
    return entries
