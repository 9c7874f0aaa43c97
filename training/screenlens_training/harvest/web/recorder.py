"""Labels and saves a tab's viewport."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image

from screenlens_training.harvest.web.pixel_checks import convert_labels
from screenlens_training.harvest.web.source import WebPage
from screenlens_training.harvest.web.tab import HarvestTab
from screenlens_training.harvest.web.variations import Variation
from screenlens_training.labels.element_trees import AnnotatedScreen, ElementNode

_MIN_ELEMENT_COUNT = 4
_MAX_DUPLICATE_SIMILARITY = 0.7


@dataclass
class ScreenRecorder:
    """Saves the screens of one source that are neither blank nor near-duplicates."""

    directory: Path
    source_name: str
    screens: list[AnnotatedScreen] = field(default_factory=list)
    _signatures: list[frozenset[object]] = field(default_factory=list)

    def record(self, tab: HarvestTab, page: WebPage, variation: Variation) -> bool:
        """Capture the tab's viewport, and return whether it was saved."""
        for attempt in range(2):
            tab.wait_until_settled(waits_for_scripts=attempt > 0)
            labels = tab.call("labelViewport")
            signature = frozenset(_iter_signature(labels["root"]))
            if len(signature) < _MIN_ELEMENT_COUNT or self._is_duplicate(signature):
                return False
            image = tab.capture_screenshot()
            if not tab.call("hasLayoutChanged"):
                break
        else:
            return False
        root, lines = convert_labels(labels, image, variation.viewport.scale)
        if _count_elements(root) < max(_MIN_ELEMENT_COUNT, len(signature) / 2):
            return False
        name = f"{self.source_name}-{len(self.screens):04d}"
        screen = AnnotatedScreen(
            file=f"images/{name}.webp",
            width=image.shape[1],
            height=image.shape[0],
            style=variation.viewport.style,
            finish="screenshot",
            look=variation.colour_scheme,
            layout=name,
            root=root,
            lines=lines,
            scale=variation.viewport.scale,
            source=self.source_name,
            purpose=page.purpose,
        )
        (self.directory / "images").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(self.directory / screen.file, quality=90, method=0)
        self.screens.append(screen)
        self._signatures.append(signature)
        return True

    def _is_duplicate(self, signature: frozenset[object]) -> bool:
        return any(
            len(signature & other) > _MAX_DUPLICATE_SIMILARITY * len(signature | other)
            for other in self._signatures
        )


def _iter_signature(record: dict[str, Any]) -> Iterator[object]:
    if record["kind"]:
        yield record["kind"], *(round(edge / 8) for edge in record["box"]), *record["states"]
    for child in record["children"]:
        yield from _iter_signature(child)


def _count_elements(root: ElementNode) -> int:
    return sum(bool(node.kind) for node in root.walk())
