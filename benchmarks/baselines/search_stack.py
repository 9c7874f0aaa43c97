"""A conventional search baseline: Pillow, eager PyTorch, OpenCV's NMS and Faiss.

It runs the bundled networks, in channels-last memory format.
"""

import io
from dataclasses import replace

import faiss
import numpy as np
import torch
from PIL import Image

from benchmarks.baselines.kernels import Floats, opencv_nms
from screenlens_services.core.kinds import TEXT_LINE
from screenlens_services.core.layout import MIN_SEARCH_SCORE, Layout
from screenlens_services.core.viewports import THUMBNAIL_SIDE, Viewport, ViewportFeatures
from screenlens_services.detector import grid
from screenlens_services.detector.detections import MAX_IOU
from screenlens_services.indexer.embedding.preprocess import build_inputs
from screenlens_services.runtime.model_files import find_model
from screenlens_training.detector.export import import_detector
from screenlens_training.detector.loss import decode_boxes
from screenlens_training.embedder.export import import_embedder


class BaselineStack:
    def __init__(self, vectors: Floats) -> None:
        detector, self._kinds = import_detector(find_model("detector").path)
        self._embedder, settings = import_embedder(find_model("embedder").path)
        self._detector = detector.to(memory_format=torch.channels_last)
        self._uncertainty_index = sum(settings["parts"][:2]) - 1
        self._index = faiss.IndexFlatL2(vectors.shape[1])
        self._index.add(vectors)

    @torch.inference_mode()
    def detect(self, file: bytes) -> Viewport:
        image = Image.open(io.BytesIO(file)).convert("RGB")
        size = grid.compute_initial_size(*image.size)
        pixels = np.array(image.resize(size, Image.Resampling.BILINEAR))
        logits, offsets, _, features, *_ = self._detector(torch.from_numpy(pixels)[None])
        scores = logits[0].sigmoid()
        cells, kinds = (scores > MIN_SEARCH_SCORE).nonzero(as_tuple=True)
        boxes = decode_boxes(
            torch.tensor(grid.build_cells(*size))[cells],
            offsets[0].unflatten(1, (-1, 4))[cells, kinds],
        ).numpy()
        scores, kinds = scores[cells, kinds].numpy(), kinds.int().numpy()
        indices = opencv_nms(boxes, scores, kinds, MAX_IOU)
        names = tuple(self._kinds[kind] for kind in kinds[indices])
        layout = Layout(*size, names, scores[indices], boxes[indices].clip(0, np.float32(size * 2)))
        thumbnail = np.array(Image.fromarray(pixels).resize((THUMBNAIL_SIDE, THUMBNAIL_SIDE)))
        return Viewport(
            layout,
            "mobile",
            ViewportFeatures(thumbnail=thumbnail, detector_features=features[0].numpy()),
        )

    @torch.inference_mode()
    def embed(self, file: bytes) -> Floats:
        view = self.detect(file)
        elements = view.layout.select(np.array(view.layout.kinds) != TEXT_LINE)
        inputs = build_inputs(replace(view, layout=elements), with_features=True)
        return self._embedder(*(torch.from_numpy(part)[None] for part in inputs))[0].numpy()

    def search(self, file: bytes, k: int = 10) -> list[int]:
        """Return the `k` nearest rows.

        Unlike Screenlens, this uses a single query vector, with no folding or explanations.
        """
        vector = self.embed(file)
        vector[:, self._uncertainty_index] = 0
        return self._index.search(vector, k)[1][0].tolist()
