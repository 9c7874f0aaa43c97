"""Constructs services and gateways. Only this package imports more than one service."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

from screenlens.common.credentials import Credentials
from screenlens.common.devices import DeviceName
from screenlens.common.llm_config import LanguageModel
from screenlens.common.rpc import (
    GATEWAY_DESCRIPTORS,
    LIBRARY_DESCRIPTOR,
    CallContext,
    LibraryService,
)
from screenlens.v1 import detector_pb2, generator_pb2, indexer_pb2, perception_pb2
from screenlens_services.core.lazy import Lazy
from screenlens_services.detector.service import Detector
from screenlens_services.gateway.backends import (
    DetectorService,
    GeneratorService,
    IndexerService,
    PerceptionService,
)
from screenlens_services.gateway.service import Gateway
from screenlens_services.indexer.service import Indexer
from screenlens_services.indexer.storage.factory import LibraryLocation
from screenlens_services.indexer.storage.factory import resolve_location as resolve_location
from screenlens_services.runtime.device import CPU, Device, choose_device

if TYPE_CHECKING:
    from screenlens_services.generator.service import Generator
    from screenlens_services.perception.service import Perception
    from screenlens_services.serving.server import Service

DETECTOR_DESCRIPTORS = (detector_pb2.DESCRIPTOR.services_by_name["DetectorService"],)
INDEXER_DESCRIPTORS = (
    indexer_pb2.DESCRIPTOR.services_by_name["IndexerService"],
    LIBRARY_DESCRIPTOR,
)
PERCEPTION_DESCRIPTORS = (perception_pb2.DESCRIPTOR.services_by_name["PerceptionService"],)
GENERATOR_DESCRIPTORS = (generator_pb2.DESCRIPTOR.services_by_name["GeneratorService"],)
SERVICE_DESCRIPTORS = {
    "all": GATEWAY_DESCRIPTORS,
    "gateway": GATEWAY_DESCRIPTORS,
    "detector": DETECTOR_DESCRIPTORS,
    "indexer": INDEXER_DESCRIPTORS,
    "perception": PERCEPTION_DESCRIPTORS,
    "generator": GENERATOR_DESCRIPTORS,
}
_REMOTE_BACKGROUND_TIMEOUT_SECONDS = 300


def create_local_gateway(
    library: LibraryLocation,
    models: Path | None = None,
    language_model: LanguageModel | None = None,
    device: Device | DeviceName = CPU,
) -> Gateway:
    """Create a gateway whose four services run in this process.

    The perception service, and the generator if there is no language model, load on first use.

    Args:
        library: Directory or Milvus address of the library.
        models: Directory of models that replace the bundled ones, if any.
        language_model: The LLM that writes alt text, if any.
        device: The inference device, or the name to select it by.
    """
    if not isinstance(device, Device):
        device = choose_device(device)
    return Gateway(
        Detector(models, device),
        Indexer(library, models, device),
        cast(PerceptionService, _LazyService(partial(_create_perception, models, device))),
        # Not lazy with a language model, so that invalid settings raise an error here.
        _create_generator(models, language_model, device)
        if language_model
        else cast(GeneratorService, _LazyService(partial(_create_generator, models, None, device))),
    )


def create_remote_gateway(
    detector: str,
    indexer: str,
    perception: str,
    generator: str,
    credentials: Credentials | None = None,
) -> Gateway:
    """Create a gateway that calls remote services.

    Args:
        detector: Comma-separated HOST:PORT addresses of the detector's replicas.
        indexer: The same for the indexer.
        perception: The same for the perception service.
        generator: The same for the generator.
        credentials: For the calls to the services. By default, read from the environment.
    """
    from screenlens_services.serving.load_balancer import LoadBalancedStub

    credentials = credentials or Credentials.from_environment()
    return Gateway(
        cast(DetectorService, LoadBalancedStub(detector, DETECTOR_DESCRIPTORS, credentials)),
        cast(IndexerService, LoadBalancedStub(indexer, INDEXER_DESCRIPTORS, credentials)),
        cast(PerceptionService, LoadBalancedStub(perception, PERCEPTION_DESCRIPTORS, credentials)),
        cast(GeneratorService, LoadBalancedStub(generator, GENERATOR_DESCRIPTORS, credentials)),
        _REMOTE_BACKGROUND_TIMEOUT_SECONDS,
    )


def create_screen_counter(service: "Service") -> Callable[[], int]:
    """Return a function that counts the screens of the in-process library of `service`."""
    describe = cast(LibraryService, service).DescribeLibrary
    return lambda: describe(indexer_pb2.DescribeLibraryRequest(), CallContext(None)).screens


def create_service(
    name: Literal["all", "gateway", "detector", "indexer", "perception", "generator"],
    library: LibraryLocation,
    models: Path | None,
    backend_addresses: Sequence[str],
    language_model: LanguageModel | None = None,
    device: Device = CPU,
) -> "Service":
    """Create the service that `screenlens serve` runs.

    Args:
        name: One service, or "all" for a gateway with every service in this process.
        library: Directory or Milvus address of the library.
        models: Directory of models that replace the bundled ones, if any.
        backend_addresses: For "gateway": the four address arguments of `create_remote_gateway`.
        language_model: The LLM that writes alt text, if any.
        device: The inference device.
    """
    match name:
        case "all":
            if device.has_gpu:
                from screenlens_services.app.engine_builder import open_networks

                # Load the engines now, because the gateway loads some services lazily.
                open_networks(models, device)
            return create_local_gateway(library, models, language_model, device)
        case "gateway":
            detector, indexer, perception, generator = backend_addresses
            return create_remote_gateway(detector, indexer, perception, generator)
        case "detector":
            return Detector(models, device)
        case "indexer":
            return Indexer(library, models, device)
        case "perception":
            return _create_perception(models, device)
        case "generator":
            return _create_generator(models, language_model, device)


class _LazyService:
    """A proxy that imports and creates a service at its first call."""

    def __init__(self, factory: Callable[[], "Service"]) -> None:
        self._service = Lazy(factory)

    def __getattr__(self, method: str) -> Any:
        return getattr(self._service.get(), method)

    def close(self) -> None:
        if self._service.is_initialized():
            self._service.get().close()


def _create_perception(models: Path | None, device: Device) -> "Perception":
    from screenlens_services.perception.service import Perception

    return Perception(models, device)


def _create_generator(
    models: Path | None, language_model: LanguageModel | None, device: Device
) -> "Generator":
    from screenlens_services.generator.service import Generator

    return Generator(models, language_model, device)
