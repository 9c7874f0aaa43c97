"""Metrics that compare predicted view trees with ground-truth trees."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

import numpy as np

from screenlens_services.core.boxes import compute_areas, contains_centres
from screenlens_services.generator.view_tree.build import build_tree
from screenlens_services.generator.view_tree.model import TreeModel
from screenlens_services.generator.view_tree.node import ViewNode
from screenlens_training.common.image_io import read_image
from screenlens_training.trees.dataset import TreeExample
from screenlens_training.trees.ground_truth import classify_node


def score_trees(
    model: TreeModel | None, examples: Sequence[TreeExample], beam_width: int
) -> dict[str, float]:
    """Return grouping and similarity metrics of `model`, or of XY-cut if it is None."""
    predicted = [
        model.predict_tree(
            example.layout, example.texts, partial(read_image, example.image_path), beam_width
        )
        if model
        else build_tree(example.layout, example.texts)
        for example in examples
    ]
    reference = [example.reference_tree for example in examples]
    return compute_mean_grouping_metrics(reference, predicted) | compute_tree_similarity_metrics(
        reference, predicted
    )


def find_containing_leaves(
    reference_leaves: Sequence[ViewNode], leaves: Sequence[ViewNode]
) -> list[int]:
    """Return, per leaf, the index of the smallest reference leaf containing its centre, or -1."""
    reference_boxes, boxes = (
        np.array([leaf.box for leaf in nodes], np.float32).reshape(-1, 4)
        for nodes in (reference_leaves, leaves)
    )
    areas = np.where(
        contains_centres(reference_boxes, boxes), compute_areas(reference_boxes)[:, None], np.inf
    )
    indices: list[int] = (
        np.vstack([np.full(len(boxes), np.inf), areas]).argmin(axis=0) - 1
    ).tolist()
    return indices


def compute_grouping_metrics(reference: ViewNode, predicted: ViewNode) -> dict[str, float]:
    """Return one screen's leaf recall, leaf precision and grouping F1.

    F1 is omitted if the reference has no group of matched leaves, and precision if there are no
    predicted leaves.
    """
    reference_leaves, leaves = (
        reference.get_leaves(),
        [leaf for leaf in predicted.get_leaves() if leaf.kind],
    )
    matches = find_containing_leaves(reference_leaves, leaves)
    matched_indices = set(matches) - {-1}

    def collect_groups(
        root: ViewNode, tree_leaves: Sequence[ViewNode], leaf_indices: Sequence[int]
    ) -> set[frozenset[int]]:
        index_by_id = dict(zip(map(id, tree_leaves), leaf_indices, strict=True))
        groups = (
            frozenset(
                matched_indices.intersection(
                    index_by_id.get(id(leaf)) for leaf in node.get_leaves()
                )
            )
            for node in root.walk()
        )
        return {group for group in groups if 2 <= len(group) < len(matched_indices)}

    metrics = {"leaves found": len(matched_indices) / len(reference_leaves)}
    if leaves:
        metrics["leaf precision"] = len(matched_indices) / len(leaves)
    if expected_groups := collect_groups(reference, reference_leaves, range(len(reference_leaves))):
        predicted_groups = collect_groups(predicted, leaves, matches)
        metrics["grouping F1"] = (
            2
            * len(expected_groups & predicted_groups)
            / (len(expected_groups) + len(predicted_groups))
        )
    return metrics


def compute_mean_grouping_metrics(
    reference: Sequence[ViewNode], predicted: Sequence[ViewNode]
) -> dict[str, float]:
    """Average each grouping metric over the screens for which it is defined."""
    screens = [compute_grouping_metrics(*pair) for pair in zip(reference, predicted, strict=True)]
    names = ("grouping F1", "leaves found", "leaf precision")
    values = {name: [screen[name] for screen in screens if name in screen] for name in names}
    return {name: fmean(samples) for name, samples in values.items() if samples}


def tokenize_tree(node: ViewNode) -> list[str]:
    """Serialise a tree depth-first as class names and braces, the paper's output format."""
    name, children = classify_node(node)
    child_tokens = [token for child in children for token in tokenize_tree(child)]
    return [name, "{", *child_tokens, "}"] if child_tokens else [name]


def compute_tree_similarity_metrics(
    reference: Sequence[ViewNode], predicted: Sequence[ViewNode]
) -> dict[str, float]:
    """Return the paper's metrics: exact match, BLEU-4, Levenshtein and tree edit distance."""
    from apted import APTED, Config
    from rapidfuzz.distance import Levenshtein
    from sacrebleu import corpus_bleu

    class ClassEditCosts(Config):  # type: ignore[misc]
        def rename(self, node: ViewNode, other_node: ViewNode) -> int:
            return int(classify_node(node)[0] != classify_node(other_node)[0])

        def children(self, node: ViewNode) -> Sequence[ViewNode]:
            return classify_node(node)[1]

    expected, actual = ([tokenize_tree(tree) for tree in trees] for trees in (reference, predicted))
    sentences = [[" ".join(tokens) for tokens in sequences] for sequences in (actual, expected)]
    return {
        "exact match": fmean(
            expected_tokens == actual_tokens
            for expected_tokens, actual_tokens in zip(expected, actual, strict=True)
        ),
        "BLEU-4": corpus_bleu(sentences[0], sentences[1:], tokenize="none").score,
        "Levenshtein distance": fmean(map(Levenshtein.distance, expected, actual)),
        "tree edit distance": fmean(
            APTED(*pair, ClassEditCosts()).compute_edit_distance()
            for pair in zip(reference, predicted, strict=True)
        ),
    }
