"""Measure how often a description finds its screen first, and in the top 5.

python -m benchmarks.accuracy.descriptions DIRECTORY... [--library DIR] [--descriptions FILE]

The directories are indexed, unless `--library` already has their screens. A hit is right if its
file name, without the suffix, matches one of the description's patterns. Near-duplicates are
ranked separately, so they use up ranks.
"""

import tempfile
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

import typer

from screenlens import Client

_DESCRIPTIONS_PATH = Path(__file__).with_suffix(".tsv")
_TOP_COUNTS = (1, 5, 10)


def read_descriptions(path: Path) -> dict[str, list[str]]:
    """Return each description in a tab-separated file with its file name patterns."""
    lines = path.read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if line and not line.startswith("#"))
    return {description: patterns.split() for description, patterns in rows}


def find_first_rank(sources: list[str], patterns: list[str]) -> int | None:
    """Return the rank, from 1, of the first of `sources` that matches a pattern, if any does."""
    for rank, source in enumerate(sources, 1):
        if any(fnmatchcase(Path(source).stem, pattern) for pattern in patterns):
            return rank
    return None


def main(
    directories: Annotated[list[Path] | None, typer.Argument(exists=True)] = None,
    library: Path | None = None,
    descriptions: Path = _DESCRIPTIONS_PATH,
    show_misses: bool = False,
) -> None:
    with tempfile.TemporaryDirectory() as scratch, Client(library=library or scratch) as client:
        if directories:
            client.index(directories)
        sources, ranks = [screen.source for screen in client.screens()], []
        for description, patterns in read_descriptions(descriptions).items():
            if not find_first_rank(sources, patterns):
                raise typer.BadParameter(f"no screen is named {' or '.join(patterns)}")
            hits = client.search(describe=description, k=max(_TOP_COUNTS), keep_duplicates=True)
            ranks.append(rank := find_first_rank([hit.source for hit in hits], patterns))
            if show_misses and (rank is None or rank > 5):
                print(f"{rank or '-':>2}  {description}")
    print(f"{len(ranks)} descriptions, {len(sources)} screens")
    for count in _TOP_COUNTS:
        print(f"top {count}: {sum(rank <= count for rank in ranks if rank) / len(ranks):.2f}")


if __name__ == "__main__":
    typer.run(main)
