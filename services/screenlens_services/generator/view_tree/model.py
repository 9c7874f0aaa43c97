"""Inference with the tree model, which groups elements or predicts a tree from pixels alone."""

from collections.abc import Callable, Sequence, Set
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from screenlens.common.limits import MAX_BEAMS
from screenlens_services.core.boxes import contains_centres
from screenlens_services.core.instrumentation import time_stage
from screenlens_services.core.kinds import TEXT_KINDS
from screenlens_services.core.layout import Layout
from screenlens_services.generator.view_tree.beam_search import (
    BeamSearch,
    DecoderInput,
    StepFunction,
)
from screenlens_services.generator.view_tree.build import apply_groupings, build_tree
from screenlens_services.generator.view_tree.model_inputs import (
    KIND_IDS,
    MAX_CHUNK_ELEMENTS,
    build_encoder_input,
    pack_chunks,
)
from screenlens_services.generator.view_tree.node import ViewNode
from screenlens_services.generator.view_tree.transitions import Grouping, list_leaves, map_leaves
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.imaging.resize import resize_image
from screenlens_services.runtime.device import CPU, Device
from screenlens_services.runtime.model_files import ModelFile
from screenlens_services.runtime.network import Network
from screenlens_services.runtime.spec import ModelSpec, Subgraph

STEP_OUTPUTS = ("move_chances", "leaf_chances", "kept")
_KIND_NAMES = {kind_id: kind for kind, kind_id in KIND_IDS.items() if kind}
_DECODER_TENSOR_NAMES = {*vars(DecoderInput.create_zeros(1, 1)), "past", "seen", *STEP_OUTPUTS}
_DIMENSION_RANGES = {
    "rows": (2, 32, MAX_CHUNK_ELEMENTS + 1),
    "steps": (2, 32, MAX_CHUNK_ELEMENTS + 1),
    "drafts": (1, 1, MAX_BEAMS),
}


def _is_decoder_subgraph(tensor_names: Set[str]) -> bool:
    return any(name in _DECODER_TENSOR_NAMES or name.startswith("read_") for name in tensor_names)


# The model file contains two graphs, so that they cannot be mismatched: the encoder, which runs
# once, and one step of the decoder. The encoder's compiled kernels are megabytes each. The
# decoder's are small, but its shapes change at each step.
_SPECS = [
    ModelSpec(
        "tree",
        (),
        [_DIMENSION_RANGES],
        cpu_kernel_cache_size=30,
        subgraph=Subgraph("encoder", lambda n: not _is_decoder_subgraph(n)),
    ),
    ModelSpec(
        "tree",
        (),
        [_DIMENSION_RANGES],
        cpu_kernel_cache_size=5000,
        subgraph=Subgraph("decoder", _is_decoder_subgraph),
    ),
]


class TreeModel:
    """An encoder-decoder network that predicts how a screen's elements are grouped.

    Args:
        encode: Runs the encoder.
        decode_step: Runs one step of the decoder.
        settings: The model's metadata. "past" is the shape of one step's cached state. "size" is
            the input image's size for a model that reads pixels, and empty otherwise.
    """

    def __init__(
        self, encode: StepFunction, decode_step: StepFunction, settings: dict[str, Any]
    ) -> None:
        self._encode, self._decode_step = encode, decode_step
        self._past_shape, self._input_size = settings["past"], settings["size"]

    @classmethod
    def from_file(cls, file: ModelFile, device: Device = CPU) -> "TreeModel":
        """Load the encoder and the decoder from one ONNX file."""
        encoder, decoder = (Network(file, spec, device) for spec in _SPECS)
        return cls(encoder.run, decoder.run, decoder.settings)

    def warm_up(self) -> None:
        """Run a small input, so that no request waits for the network to be compiled."""
        layout = Layout.from_rows(9, 9, [("text", 1, 0, top, 9, top + 1) for top in (0, 3, 6)])
        self.predict_tree(layout, [""] * 3, lambda: np.zeros((9, 9, 3), np.uint8), 1)

    @time_stage("tree")
    def predict_tree(
        self,
        layout: Layout,
        texts: Sequence[str],
        load_pixels: Callable[[], Pixels],
        beams: int,
        check_deadline: Callable[[], object] = lambda: None,
    ) -> ViewNode:
        """Predict the view tree of a screen.

        Args:
            layout: The detected elements.
            texts: The text of each element.
            load_pixels: Returns the RGB screenshot. Called only by a model that reads pixels.
            beams: The beam width.
            check_deadline: Called before each chunk of elements; raises to abort.
        """
        if self._input_size:
            return self._predict_from_pixels(load_pixels(), layout, texts, beams)
        return build_tree(layout, texts, partial(self._predict_groupings, beams, check_deadline))

    def _predict_groupings(
        self,
        beams: int,
        check_deadline: Callable[[], object],
        parents: Sequence[ViewNode],
        root: ViewNode,
    ) -> list[Grouping]:
        groupings: dict[int, list[Grouping]] = {id(parent): [] for parent in parents}
        child_index_by_id = {
            id(child): index for parent in parents for index, child in enumerate(parent.children)
        }
        for chunk in pack_chunks(parents, root):
            check_deadline()
            encoder_input = build_encoder_input(chunk, root)
            encoded = self._encode(*(array[None] for array in vars(encoder_input).values()))
            search = BeamSearch(
                self._decode_step, encoded, encoder_input.boxes.tolist(), self._past_shape, beams
            )
            trees = search.decode_groupings([len(group.members) for group in chunk])
            child_indices = [
                0,
                *(child_index_by_id[id(node)] for group in chunk for node in group.members),
            ]
            for group, tree in zip(chunk, trees, strict=True):
                grouping = map_leaves(tree, child_indices)
                # A parent split into several sibling groups gets no extra node for each.
                groupings[id(group.parent)] += (
                    grouping if isinstance(grouping, list) else [grouping]
                )
        return list(groupings.values())

    def _predict_from_pixels(
        self, pixels: Pixels, layout: Layout, texts: Sequence[str], beams: int
    ) -> ViewNode:
        """Predict the leaves and their grouping from `pixels`. `layout` supplies only the text."""
        *encoded, kinds, normalised_boxes = self._encode(
            resize_image(pixels, *self._input_size)[None]
        )
        search = BeamSearch(
            self._decode_step, encoded, encoded[0][0].tolist(), self._past_shape, beams
        )
        (tree,) = search.decode_groupings([MAX_CHUNK_ELEMENTS], allow_early_stop=True)
        cells = list_leaves(tree)
        boxes: NDArray[np.float32] = normalised_boxes[0, cells].clip(0, 1)
        boxes *= (layout.width, layout.height) * 2
        contains_text = contains_centres(boxes, layout.boxes) & np.isin(layout.kinds, TEXT_KINDS)
        leaves = tuple(
            ViewNode(
                "leaf",
                _KIND_NAMES.get(int(kinds[0, cell].argmax()), "container"),
                tuple(box),
                "\n".join(texts[index] for index in text_mask.nonzero()[0]),
            )
            for cell, box, text_mask in zip(cells, boxes.tolist(), contains_text, strict=True)
        )
        root = ViewNode("stack", "", (0, 0, layout.width, layout.height), children=leaves)
        return apply_groupings(
            root, [root], [map_leaves(tree, {cell: index for index, cell in enumerate(cells)})]
        )
