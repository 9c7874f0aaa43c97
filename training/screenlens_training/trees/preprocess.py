"""Conversion of screenshot and hierarchy pairs, and labelled screens, to `TreeExample`s."""

import logging
from collections.abc import Sequence
from pathlib import Path

from screenlens import Client
from screenlens.common.errors import InvalidInput
from screenlens.common.image_input import format_path
from screenlens.v1.common_pb2 import Layout
from screenlens_services.generator.view_tree.node import ViewNode
from screenlens_services.serving.messages import parse_layout
from screenlens_training.labels.element_trees import read_screens
from screenlens_training.labels.hierarchy_pairs import ScreenshotHierarchyPair
from screenlens_training.trees.dataset import TreeExample
from screenlens_training.trees.ground_truth import build_reference_tree, convert_element_tree

log = logging.getLogger(__name__)

_IMAGES_PER_LOG_MESSAGE = 100


def build_examples(
    pairs: Sequence[ScreenshotHierarchyPair], models_directory: Path | None, min_score: float
) -> list[TreeExample]:
    """Pair each ground-truth tree with the elements and text detected at `min_score`.

    Raises:
        InvalidInput: If a hierarchy has no visible view.
    """
    references = []
    for pair in pairs:
        if not (reference_tree := build_reference_tree(pair.hierarchy.root)):
            raise InvalidInput(f"{format_path(pair.image_path)}: its dump has no visible view")
        references.append((pair.image_path, reference_tree))
    return detect_examples(references, models_directory, min_score)


def detect_examples(
    references: Sequence[tuple[Path, ViewNode]], models_directory: Path | None, min_score: float
) -> list[TreeExample]:
    """Detect the elements and text of each (image path, ground-truth tree) at `min_score`."""
    examples = []
    with Client(models=models_directory) as client:
        for count, (image_path, reference_tree) in enumerate(references, 1):
            response = client.detect(image_path, min_score=min_score, text=True)
            layout = Layout(
                width=response.width, height=response.height, elements=response.elements
            )
            texts = [element.text for element in response.elements]
            examples.append(TreeExample(image_path, reference_tree, parse_layout(layout), texts))
            if count % _IMAGES_PER_LOG_MESSAGE == 0:
                log.info("read %d of %d images", count, len(references))
    return examples


def load_labelled_examples(directory: Path) -> list[TreeExample]:
    """Load a directory of synthetic or harvested screens, with their own nodes as the elements.

    A screen without layout-only groups, such as a desktop application's, has no grouping to learn,
    and is skipped.

    Raises:
        InvalidInput: If no screen has such a group.
    """
    examples = [
        TreeExample.from_reference_tree(
            directory / screen.file, convert_element_tree(screen.root), screen.width, screen.height
        )
        for screen in read_screens(directory)
        if any(not node.kind for child in screen.root.children for node in child.walk())
    ]
    if not examples:
        raise InvalidInput(f"no screen of {format_path(directory)} has a group of elements")
    return examples
