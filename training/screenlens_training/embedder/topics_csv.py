"""Reader for CSV files that give each screen's topic and split."""

from pathlib import Path
from typing import NamedTuple

from screenlens.common.errors import InvalidInput
from screenlens_training.common.csv_reader import read_table


class TopicScreen(NamedTuple):
    """An image path, with its case-folded topic and split."""

    path: Path
    topic: str
    split: str


def read_topics(path: Path) -> list[TopicScreen]:
    """Read a CSV file with the columns `file`, `topic` and `split`, all of which are required."""
    screens = []
    for row in read_table(path):
        topic, split = (row.cells.get(column, "").casefold() for column in ("topic", "split"))
        if not (topic and split):
            raise InvalidInput(f"{row.location} lacks a topic or a split")
        screens.append(TopicScreen(row.image_path, topic, split))
    return screens
