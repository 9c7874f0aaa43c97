"""Recognition and selection of a dataset's training, validation and test splits."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Literal, TypeVar

from screenlens_training.labels.validation_report import FileLocation, LabelReport

Split = Literal["train", "val"]
SplitName = Literal["train", "val", "test", "all"]
"""The split "all" contains the items that belong to no named split."""

Item = TypeVar("Item", bound=Hashable)

_SPLIT_BY_KEYWORD: dict[str, SplitName] = {
    **dict.fromkeys(["train", "training", "trainval"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_IGNORED_WORDS = {"obj", "data", "set", "images", "labels", "annotations", "instances", "coco"}


@lru_cache(4096)
def parse_split_name(name: str) -> SplitName:
    """Return the split that a file or directory name denotes, or "all".

    `train2017` and `obj_valid_data` denote splits. `train-tickets` does not: it may be an app.
    """
    words = [
        word for word in re.findall(r"[^\W\d_]+", name.casefold()) if word not in _IGNORED_WORDS
    ]
    return _SPLIT_BY_KEYWORD.get(words[0], "all") if len(words) == 1 else "all"


def find_first_split(names: Iterable[str]) -> SplitName:
    """Return the first split that any of `names` denotes, or "all"."""
    return next((split for name in names if (split := parse_split_name(name)) != "all"), "all")


def select_split(
    items_by_split: Mapping[SplitName, Sequence[Item]],
    split: Split,
    report: LabelReport,
    get_location: Callable[[Item], FileLocation],
) -> tuple[SplitName, list[Item]]:
    """Select the items for `split`, falling back to another split if it is empty.

    Args:
        items_by_split: The dataset's items.
        split: The requested split. "val" falls back to "test", then to the training items.
        report: Receives warnings about unassigned items and overlapping splits.
        get_location: Returns an item's location, for those warnings.

    Returns:
        The split's name and its unique items. Validation items that overlap the training items are
            named "train", because they are not held out.
    """
    train, val, test, unassigned = (
        items_by_split.get(name, ()) for name in ("train", "val", "test", "all")
    )
    if train:
        for item in unassigned:
            report.add_warning("In no split of the dataset, skipped", get_location(item))
    training = dict.fromkeys(train or unassigned)
    if split == "val" and (validation := dict.fromkeys(val or test)):
        if overlap := [item for item in validation if item in training]:
            for item in overlap:
                report.add_warning("Also in the training split", get_location(item))
            return "train", list(validation)
        return "val" if val else "test", list(validation)
    if training:
        return "train" if train or val or test else "all", list(training)
    return "val" if val else "test", list(dict.fromkeys(val or test))
