"""The transition system, beam search and tree construction, on seeded random input."""

import numpy as np
import pytest

from screenlens.common.kinds import KINDS
from screenlens_services.core.layout import Layout
from screenlens_services.generator.view_tree import transitions
from screenlens_services.generator.view_tree.beam_search import MASKED_SCORE, BeamSearch
from screenlens_services.generator.view_tree.build import MAX_DEPTH, build_tree
from screenlens_services.generator.view_tree.transitions import (
    MAX_FRONTIER_LENGTH,
    TRANSITION_COUNT,
    list_leaves,
)

BOX = (0, 0, 1, 1)


def generate_grouping(rng, leaves, levels):
    if len(leaves) == 1:
        return leaves[0]
    count = len(leaves) if levels == 2 else rng.integers(2, min(len(leaves), 4) + 1)
    cuts = [0, *sorted(rng.permutation(len(leaves) - 1)[: count - 1] + 1), len(leaves)]
    return [generate_grouping(rng, leaves[a:b], levels - 1) for a, b in zip(cuts, cuts[1:])]  # noqa: B905, RUF007


def list_groups(tree):
    return [] if isinstance(tree, int) else [tree, *(g for part in tree for g in list_groups(part))]


def replay_transitions(steps):
    frontier = ()
    for leaf, transition in steps:
        assert transition in transitions.list_allowed_transitions(len(frontier))
        frontier = transitions.apply_transition(frontier, transition, leaf, BOX)
    return transitions.to_grouping(frontier)


def test_transitions_of_a_tree_rebuild_that_tree():
    rng = np.random.default_rng(0)
    for _ in range(300):
        tree = generate_grouping(
            rng, rng.permutation(rng.integers(1, 40)).tolist(), MAX_FRONTIER_LENGTH
        )
        assert replay_transitions(transitions.iter_transitions(tree)) == tree


def test_tree_deeper_than_the_frontier_keeps_its_leaf_order():
    tree = 30
    for leaf in reversed(range(30)):
        tree = [leaf, tree]
    assert list_leaves(replay_transitions(transitions.iter_transitions(tree))) == list(range(31))


def create_random_decoder(rng):
    def step(leaf, firsts, edge, moves, choices, past, past_mask):
        log_probabilities = (
            np.log(rng.random(mask.shape)) + (1 - mask) * MASKED_SCORE for mask in (moves, choices)
        )
        return *log_probabilities, np.zeros((len(leaf), 1))

    return step


@pytest.mark.parametrize("beams", [1, 3, 16])
def test_any_decoder_scores_give_complete_trees(beams):
    rng = np.random.default_rng(beams)
    for _ in range(20):
        sizes = rng.integers(1, 25, rng.integers(1, 4)).tolist()
        search = BeamSearch(create_random_decoder(rng), [], [BOX] * (1 + sum(sizes)), [1], beams)
        trees, starts = search.decode_groupings(sizes), np.cumsum([1, *sizes])
        for tree, start, size in zip(trees, starts, sizes, strict=False):
            assert sorted(list_leaves(tree)) == list(range(start, start + size))
            assert all(len(group) > 1 for group in list_groups(tree))
        assert len(trees) == len(sizes)
        (tree,) = BeamSearch(
            create_random_decoder(rng), [], [BOX] * 30, [1], beams
        ).decode_groupings([9], allow_early_stop=True)
        assert len(set(list_leaves(tree)) - {0}) == len(list_leaves(tree)) <= 9


def test_beam_search_finds_a_better_sequence_than_greedy_decoding():
    def step(leaf, firsts, edge, moves, choices, past, past_mask):
        # Leaf 1 has the best first score, but all of its successors score poorly.
        table = np.log([[1, 0.6, 0.4, 1e-3], [1, 1, 0.1, 0.1], [1, 1e-3, 1, 0.9], [1, 1, 0.5, 1]])
        leaf_scores = table[leaf[:, 0]] + (1 - choices) * MASKED_SCORE
        return (
            -np.arange(TRANSITION_COUNT) + (1 - moves) * MASKED_SCORE,
            leaf_scores,
            np.zeros((len(leaf), 1)),
        )

    greedy, wide = (
        BeamSearch(step, [], [BOX] * 4, [1], beams).decode_groupings([3])[0] for beams in (1, 4)
    )
    assert (list_leaves(greedy), list_leaves(wide)) == ([1, 2, 3], [2, 3, 1])


def build_tree_from_rows(rows, size=(400, 800)):
    layout = Layout.from_rows(*size, [(kind, 0.9, *box) for kind, *box in rows])
    return build_tree(layout, [""] * len(rows))


def format_tree(node):
    inside = " ".join("*" * child.repeated + format_tree(child) for child in node.children)
    return f"{node.kind or node.type}({inside})" if inside else node.kind


def compute_depth(node):
    return 1 + max(map(compute_depth, node.children), default=0)


def test_random_boxes_give_a_complete_tree_of_bounded_depth():
    rng = np.random.default_rng(0)
    kinds = [kind for kind in KINDS if kind not in ("text", "heading", "paragraph", "icon")]
    for count in (0, 1, 2, 5, 30, 30, 200):
        starts, sizes = rng.uniform(0, 350, (count, 2)), rng.uniform(2, 22, (count, 2)) ** 2
        rows = [(rng.choice(kinds), *a, *(a + b)) for a, b in zip(starts, sizes, strict=True)]
        root = build_tree_from_rows(rows, (900, 900))
        assert sorted(node.kind for node in root.walk() if node.kind) == sorted(r[0] for r in rows)
        assert compute_depth(root) <= MAX_DEPTH + 1
        for node in root.walk():
            assert node is root or node.kind or len(node.children) > 1
            assert len(node.children) != 1 or node.children[0].kind
        assert format_tree(build_tree_from_rows(rows[::-1], (900, 900))) == format_tree(root)


def test_nested_and_spiral_boxes_stay_within_the_maximum_depth():
    nested = [("card", n, n, 400 - n, 800 - n) for n in range(150)]
    spiral = [
        ("image", n, n, 4000, n + 20) if n % 100 else ("image", n, n, n + 20, 4000)
        for n in range(0, 3900, 50)
    ]
    for rows in (nested, spiral):
        root = build_tree_from_rows(rows, (4000, 4000))
        assert compute_depth(root) <= MAX_DEPTH + 1
        assert sum(bool(node.kind) for node in root.walk()) == len(rows)


def make_item_rows(top):
    return [
        ("icon", 10, top, 50, top + 40),
        ("text", 70, top, 300, top + 18),
        ("text", 70, top + 24, 200, top + 40),
    ]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            [("text", 30, 15, 90, 35), ("button", 10, 10, 110, 40), ("icon", 300, 10, 330, 40)],
            "row(button(text) icon)",
        ),
        (
            [
                ("heading", 10, 0, 200, 30),
                *make_item_rows(100),
                *make_item_rows(170),
                *make_item_rows(240),
            ],
            "list(heading" + " *row(icon column(text text))" * 3 + ")",
        ),
        (
            [("image", x, y, x + 90, y + 90) for y in (0, 100, 200) for x in (0, 100, 200)][:8],
            "grid(" + " ".join(["*image"] * 8) + ")",
        ),
        (
            [("image", 0, 0, 400, 200), ("button", 300, 170, 380, 240), ("text", 0, 300, 90, 320)],
            "column(stack(image button) text)",
        ),
        ([("text", 0, 0, 90, 22), ("text", 0, 19, 120, 40)], "column(text text)"),
        (
            [("paragraph", 0, 0, 300, 60), ("text", 0, 0, 290, 20), ("link", 9, 40, 60, 60)],
            "column(paragraph(link))",
        ),
        (
            [("text", 0, y, 90, y + 20) for y in (0, 30, 300)] + [("text", 500, 0, 600, 20)],
            "column(text text text)",
        ),
    ],
)
def test_common_layouts_give_the_expected_tree(rows, expected):
    assert format_tree(build_tree_from_rows(rows)) == expected


def test_nested_text_is_kept_if_it_has_additional_words():
    layout = Layout.from_rows(400, 800, [("text", 1, 0, 0, 300, 20), ("text", 1, 30, 0, 290, 20)])
    for outer, expected in (("- Fix zoom", ["- Fix zoom"]), ("-", ["-", "Fix zoom"])):
        assert [
            leaf.text for leaf in build_tree(layout, [outer, "Fix zoom"]).get_leaves()
        ] == expected
