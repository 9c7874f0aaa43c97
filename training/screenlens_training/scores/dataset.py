"""Reader for CSV files of human ratings of images."""

import hashlib
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from screenlens.common.errors import InvalidInput, LimitExceeded, NotFound
from screenlens.common.image_input import prefix_errors_with_path, to_image_bytes
from screenlens.common.metric_names import SCALES
from screenlens_services.perception.ratings import MAX_RATING, MIN_RATING
from screenlens_training.common.csv_reader import CsvRow, read_table

MAX_IMAGES = 3_000
MAX_MEAN_RATINGS = 9_000
MAX_APPEAL_COLUMNS = 3
APPEAL_PREFIX = "appeal"
"""Columns with this prefix are other studies' preference ratings, each on an arbitrary scale."""
# Within this range, a comma cannot be a thousands separator.
_MAX_RATING_RANGE = (-100, 100)
_MISSING_VALUES = (
    "",
    "-",
    "\N{EN DASH}",
    "\N{EM DASH}",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
    ".",
)
_NUMBER_PATTERN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d\d?)?", re.ASCII)


@dataclass(frozen=True)
class RatingsDataset:
    """Mean ratings of distinct images. `digests` are 64-bit hashes of the image files."""

    image_paths: list[Path]
    digests: NDArray[np.uint64]
    columns: list[str]
    """The rated members of SCALES, followed by the appeal columns."""
    ratings: NDArray[np.float64]
    """Shape (images, columns): the mean of each image's ratings, or NaN."""

    def __getitem__(self, rows: NDArray[np.bool_]) -> "RatingsDataset":
        image_paths = list(compress(self.image_paths, rows.tolist()))
        return RatingsDataset(image_paths, self.digests[rows], self.columns, self.ratings[rows])


def read_ratings(
    csv_paths: Sequence[Path], scale: tuple[float, float] = (MIN_RATING, MAX_RATING)
) -> RatingsDataset:
    """Read and average the ratings in CSV files. Files with equal content are one image.

    Args:
        csv_paths: Files with a `file` column and rating columns.
        scale: Minimum and maximum of the ratings, which are mapped linearly to 1 to 7.

    Raises:
        InvalidInput: If `scale` or a rating is invalid, or a file has no ratings.
        NotFound: If a rated image does not exist.
        LimitExceeded: If there are too many images, ratings or appeal columns.
    """
    if not _MAX_RATING_RANGE[0] <= scale[0] < scale[1] <= _MAX_RATING_RANGE[1]:
        raise InvalidInput(f"scale must be increasing and within -100 to 100, got {scale}")
    digests: dict[Path, int] = {}
    headings: dict[str, None] = {}
    ratings_by_digest: dict[int, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for csv_path in csv_paths:
        rating_count = 0
        for row in read_table(csv_path):
            headings |= dict.fromkeys(row.cells)
            for column, cell in _get_rating_cells(row).items():
                if row.image_path not in digests:
                    digests[row.image_path] = _hash_image(row)
                ratings_by_digest[digests[row.image_path]][column].append(
                    _parse_rating(row, column, cell, scale)
                )
                rating_count += 1
            if len(ratings_by_digest) > MAX_IMAGES:
                raise LimitExceeded(f"{csv_path} is over the limit of {MAX_IMAGES:,} images")
        if not rating_count:
            raise InvalidInput(
                f"{csv_path} has no rating in a column {', '.join(SCALES)} or {APPEAL_PREFIX}"
            )
    if sum(map(len, ratings_by_digest.values())) > MAX_MEAN_RATINGS:
        raise LimitExceeded(f"images times rated columns is over the limit of {MAX_MEAN_RATINGS:,}")
    rated_columns = {
        column for image_ratings in ratings_by_digest.values() for column in image_ratings
    }
    scales = [column for column in SCALES if column in rated_columns]
    appeals = [column for column in headings if column in rated_columns - set(SCALES)]
    if not scales:
        raise InvalidInput(
            f"the ratings need a column {' or '.join(SCALES)}, beside {APPEAL_PREFIX}"
        )
    if len(appeals) > MAX_APPEAL_COLUMNS:
        raise LimitExceeded(
            f"{len(appeals)} {APPEAL_PREFIX} columns are over the limit of {MAX_APPEAL_COLUMNS}"
        )
    paths = {digest: path for path, digest in digests.items()}
    # Sorted by digest, so that the folds do not depend on the order of the rows.
    order, columns = sorted(ratings_by_digest), scales + appeals
    means = [
        [np.mean(ratings_by_digest[digest].get(column, np.nan)) for column in columns]
        for digest in order
    ]
    return RatingsDataset(
        [paths[digest] for digest in order], np.array(order, np.uint64), columns, np.array(means)
    )


def _get_rating_cells(row: CsvRow) -> dict[str, str]:
    """Return the row's non-missing rating cells, by column name."""
    cells = {}
    for name, cell in row.cells.items():
        # A heading may include the scale, as in "Complexity (1-7)".
        column = name if name.startswith(APPEAL_PREFIX) else re.sub(r"\s*[(\[].*", "", name)
        if cell.casefold() not in _MISSING_VALUES and (
            column in SCALES or column.startswith(APPEAL_PREFIX)
        ):
            if column in cells:
                raise InvalidInput(f"{row.location} has two ratings of {column}: keep one column")
            cells[column] = cell
    return cells


def _parse_rating(row: CsvRow, column: str, cell: str, scale: tuple[float, float]) -> float:
    text = unicodedata.normalize("NFKC", cell).lower().replace("\N{MINUS SIGN}", "-").lstrip("'")
    if not _NUMBER_PATTERN.fullmatch(text):
        raise InvalidInput(f"{row.location}: the {column} {cell!r:.40} is not a number")
    rating, (minimum, maximum) = (
        float(text.replace(",", ".")),
        scale if column in SCALES else _MAX_RATING_RANGE,
    )
    if not minimum <= rating <= maximum:
        advice = ": correct it, or give your scale, as in --scale 0 10" if column in SCALES else ""
        raise InvalidInput(
            f"{row.location}: the {column} {cell} is not from {minimum:g} to {maximum:g}{advice}"
        )
    rescaled = MIN_RATING + (MAX_RATING - MIN_RATING) * (rating - minimum) / (maximum - minimum)
    return rescaled if column in SCALES else rating


def _hash_image(row: CsvRow) -> int:
    if not os.path.isfile(row.image_path):  # noqa: PTH113
        raise NotFound(f"{row.location}: there is no image {row.image_path}")
    with prefix_errors_with_path(row.image_path):
        return int.from_bytes(
            hashlib.sha256(to_image_bytes(row.image_path, compress=False)).digest()[:8]
        )
