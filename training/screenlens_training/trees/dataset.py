"""Tree training examples and their augmentation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from screenlens.common.limits import DEFAULT_MIN_SCORE
from screenlens_services.core.boxes import Box, contains_centres
from screenlens_services.core.kinds import CONTROL_KINDS, EXCLUSIVE_KIND_GROUPS
from screenlens_services.core.layout import Layout
from screenlens_services.generator.view_tree.node import ViewNode

MIN_ELEMENT_SCORE = 0.2
"""Minimum score of an example's elements. Augmentation samples a higher threshold each time."""
_CONTAINER_KINDS = (
    *("container", "card", "list", "table", "toolbar", "tabs", "bottom_navigation"),
    *("button", "icon_button", "icon_text_button", "link"),
    *("menu_item", "tab", "chip", "list_item", "table_cell", "window"),
)
_CONFUSABLE_KINDS = {
    kind: group for group in (*EXCLUSIVE_KIND_GROUPS, ("icon", "image")) for kind in group
}


@dataclass(frozen=True)
class TreeExample:
    """A screenshot's ground-truth tree, and its elements with the text of each."""

    image_path: Path
    reference_tree: ViewNode
    layout: Layout
    texts: Sequence[str]

    @classmethod
    def from_reference_tree(
        cls, image_path: Path, reference_tree: ViewNode, width: int, height: int
    ) -> "TreeExample":
        """Create an example whose elements are the tree's own nodes instead of detections."""
        nodes = [node for node in reference_tree.walk() if node.kind]
        layout = Layout.from_rows(width, height, [(node.kind, 1, *node.box) for node in nodes])
        # OCR gives a control the text of its caption.
        texts = [
            node.text or "\n".join(leaf.text for leaf in node.get_leaves() if leaf.text)
            if node.kind in CONTROL_KINDS
            else node.text
            for node in nodes
        ]
        return cls(image_path, reference_tree, layout, texts)

    def filter_elements(self, mask: NDArray[np.bool_]) -> "TreeExample":
        """Return a copy with only the elements for which `mask` is true."""
        texts = [text for text, keep in zip(self.texts, mask, strict=True) if keep]
        return replace(self, layout=self.layout.select(mask), texts=texts)

    def filter_confident_elements(self) -> "TreeExample":
        """Return a copy with only the elements above the default score threshold."""
        return self.filter_elements(self.layout.scores > DEFAULT_MIN_SCORE)


def augment_example(example: TreeExample, rng: np.random.Generator) -> TreeExample:
    """Simulate another detector, device and content: drop, relabel, jitter, stretch and mirror."""
    layout, count = example.layout, len(example.texts)
    keep_mask = layout.scores > rng.uniform(MIN_ELEMENT_SCORE, 0.5)
    keep_mask &= rng.random(count) > rng.uniform(0, 0.1)
    # A detector may miss every container of one kind, whose contents must then be grouped.
    for container_kind in _CONTAINER_KINDS:
        keep_mask &= ~np.isin(layout.kinds, container_kind) | (rng.random() > 0.3)
    subtree_boxes = [node.box for node in example.reference_tree.walk()][1:]
    for index in rng.permutation(len(subtree_boxes))[: rng.integers(3)]:
        inside = contains_centres(np.array([subtree_boxes[index]], np.float32), layout.boxes)[0]
        keep_mask &= ~inside | (inside.mean() > 0.4)

    mirrored, stretch = rng.random() < 0.1, rng.uniform(0.85, 1.18)
    width, height = layout.width, round(layout.height * stretch)

    def transform_box(box: Box) -> Box:
        left, right = (width - box[2], width - box[0]) if mirrored else box[::2]
        return left, box[1] * stretch, right, box[3] * stretch

    def transform_tree(node: ViewNode) -> ViewNode:
        return ViewNode(
            node.type,
            node.kind,
            transform_box(node.box),
            "",
            tuple(map(transform_tree, node.children)),
        )

    rows = []
    noise = rng.normal(0, 0.002 * min(width, height), (count, 4))
    for (kind, score, *box), shift, draws in zip(
        layout.to_rows(), noise, rng.random((count, 3)), strict=True
    ):
        if draws[0] < 0.06 and (confusable_kinds := _CONFUSABLE_KINDS.get(kind)):
            kind = confusable_kinds[int(draws[1] * len(confusable_kinds))]
        left, top, right, bottom = transform_box(tuple(box + shift))
        if kind == "text" and draws[2] < 0.2:
            right = left + (right - left) * (0.5 + 2.5 * draws[2])
        rows.append((kind, score, left, top, right, bottom))
    augmented_layout = Layout.from_rows(width, height, rows)
    return TreeExample(
        example.image_path, transform_tree(example.reference_tree), augmented_layout, example.texts
    ).filter_elements(keep_mask)
