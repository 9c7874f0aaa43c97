"""Fingerprints of released models. A library indexed with them is upgraded automatically."""

from screenlens_services.indexer.storage.records import IndexState, ModelFingerprints
from screenlens_services.runtime.model_files import find_model

_VINS_FINGERPRINT = "c1f3dac4221e520e"
# Every pair that has been bundled. Add a pair here before replacing either of its models.
# Screenlens 0.6.0 can leave a format 3 library that still names one of the first two.
RELEASED_MODELS = (
    ModelFingerprints(detector="1a76eb7c9510cdd9", embedder=_VINS_FINGERPRINT),
    ModelFingerprints(detector="790e2f1c7d790ec1", embedder=_VINS_FINGERPRINT),
    ModelFingerprints(detector="6a29d443cb8019de", embedder="781a7c70b6c216af"),  # 0.6.0
)


def get_bundled_models() -> ModelFingerprints:
    """Return the fingerprints of the detector and embedder in this installation."""
    return ModelFingerprints(find_model("detector").fingerprint, find_model("embedder").fingerprint)


def get_upgraded_models(previous: IndexState, bundled: ModelFingerprints) -> ModelFingerprints:
    """Return `previous.models` with each released model replaced by its `bundled` successor.

    A model that the user trained or selected is retained.
    """
    detectors, embedders = zip(*RELEASED_MODELS, strict=True)
    detector, embedder = previous.models
    # VINS's embedder was the default only before libraries had viewports. Since then it is opt-in.
    is_user_choice = embedder == _VINS_FINGERPRINT and previous.has_viewports
    return ModelFingerprints(
        bundled.detector if detector in detectors else detector,
        bundled.embedder if embedder in embedders and not is_user_choice else embedder,
    )


def is_upgrade(
    previous: IndexState, requested: ModelFingerprints, bundled: ModelFingerprints
) -> bool:
    """Return whether each `requested` model is the library's current one or its upgrade."""
    choices = zip(previous.models, get_upgraded_models(previous, bundled), strict=True)
    return all(model in candidates for model, candidates in zip(requested, choices, strict=True))
