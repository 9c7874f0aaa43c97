"""The built-in web sources: templates, component libraries and applications that render offline."""

from functools import partial

from screenlens_training.harvest.web.source import WebSource
from screenlens_training.harvest.web.sources.catalogue import CatalogueEntry, read_catalogue
from screenlens_training.harvest.web.sources.sites import open_site


def _create_source(entry: CatalogueEntry) -> WebSource:
    return WebSource(
        name=entry.name,
        licence=entry.licence,
        open_pages=partial(open_site, entry),
        screen_count=entry.screen_count,
        held_out=entry.held_out,
        viewports=tuple(entry.viewports or WebSource.viewports),
        theme_scripts=tuple(entry.theme_scripts),
        ready_selector="html[data-ready]" if entry.adapter else "",
    )


SOURCES = tuple(map(_create_source, read_catalogue()))
