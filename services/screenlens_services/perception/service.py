"""The RPC handler of PerceptionService, which perception.proto documents."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from screenlens.common.errors import InvalidInput
from screenlens.common.rpc import CallContext
from screenlens.v1 import common_pb2
from screenlens.v1.perception_pb2 import AssessRequest, AssessResponse
from screenlens_services.core.kinds import STYLES
from screenlens_services.core.lazy import Lazy
from screenlens_services.imaging.decode import decode_image
from screenlens_services.perception.compute_metrics import compute_metrics
from screenlens_services.perception.heat_map import render_heat_map_png
from screenlens_services.perception.model_loader import load_rating_models
from screenlens_services.perception.ratings import Rating
from screenlens_services.perception.viewport_crop import ViewportCrop
from screenlens_services.runtime.cpu_quota import count_usable_cores
from screenlens_services.runtime.device import CPU, Device
from screenlens_services.serving.messages import (
    build_box_message,
    decode_request_image,
    parse_layout,
)


class Perception:
    """Implements PerceptionService.

    Args:
        models_directory: A directory whose files override the bundled models.
        device: Where the appearance encoder runs.
    """

    def __init__(self, models_directory: Path | None = None, device: Device = CPU) -> None:
        self._rating_models = Lazy(lambda: load_rating_models(models_directory, device))

    def load(self) -> None:
        """Load the rating models now, so that the first request does not have to."""
        self._rating_models.get()

    def close(self) -> None:
        """Do nothing: the service holds no resource but memory."""

    def Assess(self, request: AssessRequest, context: CallContext) -> AssessResponse:
        """Compute the metrics of the full image, and predict the ratings of its first viewport."""
        image, options = request.image, request.options
        layout = parse_layout(request.layout).select_confident()
        all_metrics = options.all_metrics or options.heat_map
        pixels = decode_request_image(image, context)
        if (layout.height, layout.width) != pixels.shape[:2] or request.layout.style not in STYLES:
            raise InvalidInput(
                f"the layout must have the image's size ({pixels.shape[1]} x {pixels.shape[0]}) "
                f"and a style, got {layout.width} x {layout.height} "
                f"and {request.layout.style!r:.40}"
            )
        rating_models = None if options.metrics_only else self._rating_models.get()
        # A thread pool per request, so that a small image is never queued behind a large one.
        with ThreadPoolExecutor(count_usable_cores(), "measure") as executor:
            measured_pixels = (
                decode_image(image, ignore_profile=True, check_deadline=context.check_deadline)
                if options.ignore_profile
                else pixels
            )
            results = compute_metrics(
                measured_pixels, layout, executor, all_metrics, context.check_deadline
            )
            response = AssessResponse(metrics=results.metrics)
            if options.heat_map and results.congestion is not None:
                response.heat_map = render_heat_map_png(results.congestion)
            if rating_models is None:
                return response
            crop = ViewportCrop.from_image(pixels, layout, request.layout.style)
            metrics = compute_metrics(
                crop.resize_for_metrics(), crop.layout, executor, all_metrics
            ).metrics
        appearance, model = rating_models
        ratings, response.outside = model.predict_ratings(
            appearance.extract_features(crop.pixels), metrics, crop.style
        )
        for scale, rating in ratings.items():
            response.scores[scale].CopyFrom(_build_score_proto(rating))
        response.percentiles.update(model.compute_percentiles(metrics))
        response.rated_region.CopyFrom(build_box_message((0, 0, layout.width, crop.layout.height)))
        return response


def _build_score_proto(rating: Rating) -> common_pb2.Score:
    return common_pb2.Score(
        value=rating.value,
        low=rating.low,
        high=rating.high,
        percentile=rating.percentile,
        drivers=[common_pb2.Driver(metric=name, effect=effect) for name, effect in rating.drivers],
    )
