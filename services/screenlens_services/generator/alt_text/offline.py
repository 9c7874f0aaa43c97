"""Icon labelling with the bundled models, without network access."""

from collections.abc import Callable, Sequence
from pathlib import Path

from screenlens_services.core.instrumentation import time_stage
from screenlens_services.core.lazy import Lazy
from screenlens_services.generator.alt_text.icon import Icon, Label
from screenlens_services.generator.alt_text.icon_classifier import IconClassifier
from screenlens_services.generator.alt_text.ranker import LabelRanker
from screenlens_services.runtime.device import CPU, Device
from screenlens_services.runtime.model_files import find_model

_ICONS_PER_DEADLINE_CHECK = 32


class OfflineLabeller:
    """An `IconLabeller` that runs the icon classifier and the label ranker, loaded on first use."""

    def __init__(self, models_directory: Path | None = None, device: Device = CPU) -> None:
        self._classifier = Lazy(
            lambda: IconClassifier(find_model("icon-namer", models_directory), device)
        )
        self._ranker = Lazy(
            lambda: LabelRanker.from_file(find_model("icon-writer", models_directory))
        )

    def warm_up(self) -> None:
        """Load both models and compile the classifier."""
        self._classifier.get().warm_up()
        self._ranker.get()

    @time_stage("label")
    def label_icons(
        self, icons: Sequence[Icon], check_deadline: Callable[[], float]
    ) -> list[Label]:
        """Return one label for each icon. See `IconLabeller.label_icons`."""
        labels: list[Label] = []
        for start in range(0, len(icons), _ICONS_PER_DEADLINE_CHECK):
            check_deadline()
            batch = icons[start : start + _ICONS_PER_DEADLINE_CHECK]
            predictions = self._classifier.get().classify_icons([icon.pixels for icon in batch])
            labels += map(self._ranker.get().generate_label, batch, predictions)
        return labels
