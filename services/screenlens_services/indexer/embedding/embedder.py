"""Computes a viewport's embedding, and the query vectors that search for it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenlens.common.errors import InvalidInput
from screenlens_services.core.instrumentation import time_stage
from screenlens_services.core.layout import Layout
from screenlens_services.core.lazy import Lazy
from screenlens_services.core.viewports import Viewport
from screenlens_services.indexer.embedding.gpu_pipeline import RasterJob, rasterise_and_embed
from screenlens_services.indexer.embedding.layout_rasteriser import RASTER_SIDE, LayoutRasteriser
from screenlens_services.indexer.embedding.preprocess import build_inputs
from screenlens_services.indexer.embedding.query_vectors import QueryVector
from screenlens_services.runtime.device import CPU, Device
from screenlens_services.runtime.model_files import ModelFile
from screenlens_services.runtime.network import Network
from screenlens_services.runtime.openvino_backend import read_initializer
from screenlens_services.runtime.spec import ModelSpec

_MIN_PURPOSE_WEIGHT = 0.05
_CLOSE_MATCH_FACTOR = 2
_MIN_PURPOSE_PROBABILITY = 0.4
# Only VINS's embedder has a dynamic batch axis. Vectors are stored and compared across devices,
# so fp16 is disabled.
_SPEC = ModelSpec(
    "embedder", profiles=[{"batch": (1, 8, 32)}], batched=True, cpu_max_batch_size=8, gpu_fp16=False
)


class Embedding(NamedTuple):
    """The embedder's output for one viewport."""

    vector: NDArray[np.float32]
    high_fidelity_probability: float
    """The probability that it is a finished screen, not a wireframe, sketch or list of boxes."""


class Embedder:
    """Runs Screenlens's embedder or VINS's, whichever `file` holds.

    Screenlens's vector concatenates three parts, each of constant norm: structure, purpose and
    appearance. VINS's encodes only the rasterised layout.
    """

    def __init__(self, file: ModelFile, device: Device = CPU) -> None:
        self._network = Network(file, _SPEC, device)
        self.compile_all = self._network.compile_all
        self.fingerprint = self._network.fingerprint
        self._settings = self._network.settings
        self._topic_codes = Lazy(lambda: read_initializer(file, "topic_codes"))
        self.rasteriser = (
            LayoutRasteriser(self._settings["palette"]) if "palette" in self._settings else None
        )

    @time_stage("embed")
    def embed(self, viewport: Viewport, detector: str) -> Embedding:
        """Return the embedding of `viewport`.

        Args:
            viewport: The elements and appearance features.
            detector: The fingerprint of the detector that produced them. Its backbone features are
                used only if the embedder was trained with that detector.
        """
        if self.rasteriser:
            return Embedding(self._embed_rasterised(self.rasteriser, viewport.layout), 1.0)
        inputs = build_inputs(viewport, with_features=detector == self._settings["detector"])
        vectors, probabilities = self._network.run(*(array[None] for array in inputs))
        is_low_fidelity = viewport.appearance.thumbnail is None or viewport.style == "sketch"
        return Embedding(vectors[0], 0.0 if is_low_fidelity else float(probabilities[0]))

    def predict_purpose(self, embedding: Embedding, style: str) -> str:
        """Return the topic of an embedded viewport, such as "login", or "" if it is uncertain."""
        topics = self._settings.get("topics")
        if not topics or style not in self._settings["topic_styles"]:
            return ""
        if (codes := self._topic_codes.get()) is None:
            return ""
        start, scale = self._settings["parts"][0], self._settings["shares"][1] ** -0.5
        probabilities = scale * codes @ embedding.vector[start : start + codes.shape[1]]
        is_confident = probabilities.max() >= _MIN_PURPOSE_PROBABILITY
        return topics[probabilities.argmax()] if is_confident else ""

    def build_query_vectors(
        self, query: Embedding, style: str, appearance_weight: float | None = None
    ) -> list[QueryVector]:
        """Return the weighted points to search near for a query.

        Args:
            query: The query's embedding.
            style: The query's style: "mobile", "web" or "sketch".
            appearance_weight: The appearance part's fraction of the squared distance, from 0 to 1.
                If None, it follows the query's high-fidelity probability.

        Raises:
            InvalidInput: `appearance_weight` is above 0 with VINS's embedder.
        """
        if self.rasteriser:
            if appearance_weight:
                raise InvalidInput("VINS's embedder sees only the layout, so looks must be 0")
            return [QueryVector.from_vector(query.vector)]
        stored_weights, part_sizes = np.array(self._settings["shares"]), self._settings["parts"]
        # A low-fidelity query has no appearance, and topics are unreliable for untrained styles.
        purpose_weight = (
            stored_weights[1]
            * query.high_fidelity_probability
            * (style in self._settings["topic_styles"])
        )
        query_weights = np.array(
            [stored_weights[0], purpose_weight, stored_weights[2] * query.high_fidelity_probability]
        )
        query_weights /= query_weights.sum()
        if appearance_weight is not None:
            query_weights = np.append(
                (1 - appearance_weight) * query_weights[:2] / query_weights[:2].sum(),
                appearance_weight,
            )

        def compute_dimension_weights(part_weights: NDArray[np.float64]) -> NDArray[np.float32]:
            return np.repeat(part_weights / stored_weights, part_sizes).astype(np.float32)

        if query_weights[1] < _MIN_PURPOSE_WEIGHT:
            query_weights[1] = 0
            return [QueryVector(query.vector, compute_dimension_weights(query_weights))]
        # With the query's uncertainty component zeroed, the squared distance between purpose parts
        # is twice the probability that the topics differ. That is not 0 even for an identical
        # screen, so a second query vector, which ignores purpose, finds close matches.
        uncertainty_index, topic_vector = sum(part_sizes[:2]) - 1, query.vector.copy()
        topic_vector[uncertainty_index], weights = 0, compute_dimension_weights(query_weights)
        close_match_weights = (
            _CLOSE_MATCH_FACTOR * query_weights * (1, 0, 1) / (1 - query_weights[1])
        )
        return [
            QueryVector(
                topic_vector,
                weights,
                float(weights[uncertainty_index] * query.vector[uncertainty_index] ** 2),
            ),
            QueryVector(query.vector, compute_dimension_weights(close_match_weights)),
        ]

    def _embed_rasterised(
        self, rasteriser: LayoutRasteriser, layout: Layout
    ) -> NDArray[np.float32]:
        shapes = (1, RASTER_SIDE, RASTER_SIDE, 4), (1, len(self._settings["palette"]))
        if gpu := self._network.select_gpu_backend(*shapes):
            job = RasterJob(
                *rasteriser.build_patches(layout), rasteriser.compute_kind_presence(layout)
            )
            return gpu.submit(rasterise_and_embed, job, shapes)
        (vectors,) = self._network.run(*(array[None] for array in rasteriser.build_inputs(layout)))
        vector: NDArray[np.float32] = vectors[0]
        return vector
