"""Selection between the offline icon labeller and the LLM labeller."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from screenlens.common.llm_config import LanguageModel
from screenlens_services.generator.alt_text.icon import Icon, Label
from screenlens_services.generator.alt_text.offline import OfflineLabeller
from screenlens_services.runtime.device import Device

if TYPE_CHECKING:
    from screenlens_services.generator.alt_text.llm.labeller import LlmLabeller


class ConfiguredLabeller:
    """Labels icons with `language_model`, or offline if it is None.

    Attributes:
        offline: The offline labeller, for callers that must not use the LLM.
    """

    def __init__(
        self, models_directory: Path | None, language_model: LanguageModel | None, device: Device
    ) -> None:
        self.offline = OfflineLabeller(models_directory, device)
        self._llm_labeller: LlmLabeller | None = None
        if language_model:
            from screenlens_services.generator.alt_text.llm import labeller

            self._llm_labeller = labeller.LlmLabeller(language_model, self.offline)

    def label_icons(
        self, icons: Sequence[Icon], check_deadline: Callable[[], float]
    ) -> list[Label]:
        """Return one label for each icon. See `IconLabeller.label_icons`."""
        return (
            (self._llm_labeller or self.offline).label_icons(icons, check_deadline) if icons else []
        )

    def close(self) -> None:
        """Close the connection to the LLM, if there is one."""
        if self._llm_labeller:
            self._llm_labeller.close()
