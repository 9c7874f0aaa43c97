"""Search quality metrics, measured with the inference code."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from screenlens.common.errors import InvalidInput
from screenlens_native import VectorIndex
from screenlens_services.core.viewports import Viewport
from screenlens_services.detector.model import DetectorModel
from screenlens_services.imaging.decode import decode_image
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.indexer.embedding.embedder import Embedder
from screenlens_services.indexer.embedding.query_vectors import QueryVector, find_nearest
from screenlens_training.embedder.dataset import EmbedderSample, get_reference_layout
from screenlens_training.synthetic.from_boxes.drawing import draw_by_hand
from screenlens_training.synthetic.from_boxes.wireframe import draw_wireframe

Vectors = NDArray[np.float32]
QueryVectors = Sequence[QueryVector]
_Features = TypeVar("_Features")

LIBRARY_KEY, ORIGINAL_QUERY_KEY = "library", "itself"
# For each query type, the rank within which it must retrieve its source screen.
_TOP_K_BY_QUERY_TYPE = {"shrunk JPEG": 1, "wireframe": 5, "hand drawing": 5}


def extract_features(
    samples: Sequence[EmbedderSample],
    detector: DetectorModel,
    extract: Callable[[Pixels, Viewport], _Features],
) -> dict[str, list[_Features]]:
    """Apply `extract` to every sample, and to the queries generated from validation samples.

    Args:
        samples: The dataset.
        detector: Extracts each image's first viewport.
        extract: Computes the features of an image and that viewport.

    Returns:
        Features of all samples under `LIBRARY_KEY`, and of the validation samples under
            `ORIGINAL_QUERY_KEY` and each query type.

    Raises:
        InvalidInput: If there are fewer than 11 validation samples.
    """
    if (validation_count := sum(sample.is_validation for sample in samples)) <= 10:
        raise InvalidInput(f"evaluation needs 11 validation (val) screens, got {validation_count}")

    def iter_sample_features(sample_index: int) -> Iterator[tuple[str, _Features]]:
        sample, rng = samples[sample_index], np.random.default_rng(sample_index)
        viewport = detector.extract_viewports(pixels := sample.read_image())[0]
        yield LIBRARY_KEY, (features := extract(pixels, viewport))
        if sample.is_validation:
            yield ORIGINAL_QUERY_KEY, features
            boxes = get_reference_layout(sample, viewport)
            renderings = (
                draw(boxes, rng, held_out=True) for draw in (draw_wireframe, draw_by_hand)
            )
            for name, query in zip(
                _TOP_K_BY_QUERY_TYPE, (resize_and_recompress(pixels), *renderings), strict=True
            ):
                yield name, extract(query, detector.extract_viewports(query)[0])

    features_by_key: dict[str, list[_Features]] = {}
    with ThreadPoolExecutor(2) as pool:
        for sample_features in pool.map(
            lambda index: list(iter_sample_features(index)), range(len(samples))
        ):
            for name, features in sample_features:
                features_by_key.setdefault(name, []).append(features)
    return features_by_key


def embed_library_and_queries(
    viewports: Mapping[str, Sequence[Viewport]], embedder: Embedder, detector_fingerprint: str
) -> tuple[Vectors, dict[str, list[QueryVectors]]]:
    """Embed the viewports from `extract_features`.

    Returns:
        The library's vectors, and by query type the query vectors that a default search uses.
    """
    library = np.array(
        [
            embedder.embed(viewport, detector_fingerprint).vector
            for viewport in viewports[LIBRARY_KEY]
        ]
    )
    return library, {
        name: [
            embedder.build_query_vectors(
                embedder.embed(viewport, detector_fingerprint), viewport.style
            )
            for viewport in viewports[name]
        ]
        for name in (ORIGINAL_QUERY_KEY, *_TOP_K_BY_QUERY_TYPE)
    }


def compute_search_metrics(
    samples: Sequence[EmbedderSample],
    library_vectors: Vectors,
    queries: Mapping[str, Sequence[QueryVectors]],
) -> dict[str, float]:
    """Return top-k retrieval accuracy by query type, and topic precision if topics are known.

    `library_vectors` and `queries` are the result of `embed_library_and_queries`.
    """
    metrics, validation_indices = {}, np.flatnonzero([sample.is_validation for sample in samples])
    for name, rank in _TOP_K_BY_QUERY_TYPE.items():
        is_retrieved = (
            _find_nearest(library_vectors, queries[name], rank) == validation_indices[:, None]
        ).any(axis=1)
        metrics[f"{name} finds its screen in the top {rank}"] = float(is_retrieved.mean())
    topics = np.array([sample.topic for sample in samples if sample.is_validation])
    if (has_topic := topics != "").sum() > 10:
        for name in (ORIGINAL_QUERY_KEY, *list(_TOP_K_BY_QUERY_TYPE)[1:]):
            hits = _find_nearest(
                library_vectors[validation_indices][has_topic],
                compress(queries[name], has_topic),
                11,
            )
            neighbours = np.array([row[row != query][:10] for query, row in enumerate(hits)])
            is_same_topic = topics[has_topic][neighbours] == topics[has_topic][:, None]
            for k in (1, 10) if name == ORIGINAL_QUERY_KEY else (10,):
                suffix = "" if name == ORIGINAL_QUERY_KEY else f" of a {name}"
                metrics[f"precision@{k}{suffix}"] = float(is_same_topic[:, :k].mean())
    return metrics


def compute_search_scores(
    detector: DetectorModel, embedder: Embedder, samples: Sequence[EmbedderSample]
) -> dict[str, float]:
    """Detect, embed and search `samples`, and return the result of `compute_search_metrics`."""
    viewports = extract_features(samples, detector, lambda _, viewport: viewport)
    return compute_search_metrics(
        samples, *embed_library_and_queries(viewports, embedder, detector.fingerprint)
    )


def resize_and_recompress(image: Pixels, scale: float = 2 / 3, quality: int = 75) -> Pixels:
    """Simulate a shared copy of `image`. Quality 75 is the default of Pillow and libjpeg."""
    size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
    file = io.BytesIO()
    Image.fromarray(image).resize(size).save(file, "JPEG", quality=quality)
    return decode_image(file.getvalue())


def _find_nearest(
    library_vectors: Vectors, queries: Iterable[QueryVectors], k: int
) -> NDArray[np.int64]:
    index = VectorIndex(library_vectors.shape[1])
    index.add(library_vectors)
    return np.array([find_nearest(index, query_vectors, k)[0] for query_vectors in queries])
