"""The mixture of harvested, synthetic and public datasets that trains the bundled detector."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from screenlens_services.detector.model import DetectorModel
from screenlens_training.detector import public_datasets
from screenlens_training.detector.dataset import DetectorExample, WeightedDataset
from screenlens_training.detector.prepared_dataset import (
    LABELS_FILE_NAME,
    read_prepared_dataset,
    write_prepared_dataset,
)
from screenlens_training.labels import read_labels

log = logging.getLogger(__name__)

_GROUP_WEIGHTS = {
    "harvested": 54,
    "synthetic-screens": 14,
    "synthetic-sketches": 4.5,
    "vins": 17,
    "hierarchies": 5,
    "sketch-pages": 3.5,
    "sketch-sheets": 0.7,
    "sketch-mobile": 1.3,
}
"""The percentage of training images from each group of datasets."""


def prepare_release_datasets(
    data_directory: Path,
    harvested_directories: Sequence[Path],
    synthetic_directories: Sequence[Path],
    teacher: DetectorModel,
    prepared_directory: Path,
) -> None:
    """Write each dataset that `prepared_directory` lacks, as GROUP/NAME.

    Args:
        data_directory: Contains mobile/, sketch/, trees/ and enrico/.
        harvested_directories: One source each, with a labels.json.
        synthetic_directories: Generator outputs, each with a labels.json.
        teacher: Labels the text lines of the public datasets.
        prepared_directory: The output, which `read_release_datasets` reads on any machine.
    """
    datasets = {
        "vins/train": public_datasets.iter_vins_examples(data_directory, teacher),
        "hierarchies/train": public_datasets.iter_hierarchy_examples(data_directory),
    }
    for source in public_datasets.SKETCH_SOURCES:
        examples = public_datasets.iter_sketch_examples(data_directory, source, teacher)
        datasets[f"sketch-{source}/train"] = examples
    for group, directories in (
        ("harvested", harvested_directories),
        ("synthetic", synthetic_directories),
    ):
        for directory in directories:
            datasets[f"{group}/{directory.name}"] = _iter_examples(directory)
    for name, examples in datasets.items():
        if not (prepared_directory / name / LABELS_FILE_NAME).exists():
            log.info("preparing %s", name)
            write_prepared_dataset(examples, prepared_directory / name)


def read_release_datasets(prepared_directory: Path) -> list[WeightedDataset]:
    """Read the prepared datasets, joined into groups with their sampling weights."""
    groups: dict[str, list[DetectorExample]] = {}
    for path in sorted(prepared_directory.glob(f"*/*/{LABELS_FILE_NAME}")):
        for example in read_prepared_dataset(path.parent):
            group = path.parents[1].name
            if group == "synthetic":
                group += "-sketches" if example.screen.style == "sketch" else "-screens"
            groups.setdefault(group, []).append(example)
    return [WeightedDataset(examples, _GROUP_WEIGHTS[group]) for group, examples in groups.items()]


def _iter_examples(directory: Path) -> Iterator[DetectorExample]:
    yield from map(DetectorExample.from_screen, read_labels(directory / "labels.json"))
