"""The `serve` command."""

import os
import threading
from pathlib import Path
from typing import Annotated, Literal

import typer

from screenlens.cli import options
from screenlens.common.llm_config import LanguageModel

_BACKEND_PORTS = {"detector": 50052, "indexer": 50053, "perception": 50054, "generator": 50055}
_DEFAULT_PORTS = {"all": 50051, "gateway": 50051, **_BACKEND_PORTS}
_DEFAULT_HTTP_PORT = 50080
_LOOPBACK = "127.0.0.1"
_SERVICES_BY_OPTION = {
    "--http-port": ("all", "gateway"),
    "--watch": ("all", "gateway"),
    "--library": ("all", "indexer"),
    "--models": ("all", *_BACKEND_PORTS),
    "--device": ("all", *_BACKEND_PORTS),
    "--llm": ("all", "generator"),
    **{f"--{backend}": ("gateway",) for backend in _BACKEND_PORTS},
}


def _create_port_option(help_text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(min=0, max=65535, metavar="N", help=help_text)
    return option


def _create_backend_option(name: str) -> typer.models.OptionInfo:
    help_text = (
        f"For `gateway`: comma-separated addresses of the `serve {name}` replicas. "
        f"[default: {_LOOPBACK}:{_DEFAULT_PORTS[name]}]"
    )
    option: typer.models.OptionInfo = typer.Option(metavar="HOST:PORT", help=help_text)
    return option


def _create_file_option(help_text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="FILE", help=help_text)
    return option


@options.add_language_model_options
def serve(
    service: Annotated[
        Literal["all", "gateway", "detector", "indexer", "perception", "generator"],
        typer.Argument(help="One service, or all of them in one process."),
    ] = "all",
    host: Annotated[str, typer.Option(help="The address to listen on.")] = _LOOPBACK,
    port: Annotated[
        int | None,
        _create_port_option(
            "gRPC port. 0 selects a free port. [default: 50051; the other services 50052 to 50055]"
        ),
    ] = None,
    http_port: Annotated[
        int | None,
        _create_port_option(
            "Port of the web UI and the JSON API. "
            f"[default: {_DEFAULT_HTTP_PORT}, unless --host or --port is given]"
        ),
    ] = None,
    http_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A host name of the web UI behind a proxy. Repeatable."),
    ] = None,
    metrics_port: Annotated[
        int | None, _create_port_option("Serve Prometheus metrics on this port.")
    ] = None,
    health_port: Annotated[
        int | None, _create_port_option("Also serve health checks on this port, without TLS.")
    ] = None,
    tls_cert: Annotated[
        Path | None, _create_file_option("The server's certificate chain, as PEM.")
    ] = None,
    tls_key: Annotated[Path | None, _create_file_option("The server's private key.")] = None,
    client_ca: Annotated[
        Path | None, _create_file_option("Require client certificates signed by these CAs.")
    ] = None,
    api_keys: Annotated[
        Path | None,
        _create_file_option("Require an API key from this file of `screenlens keys create`."),
    ] = None,
    plain_text: Annotated[
        bool,
        typer.Option(
            "--plain-text", help="Allow a non-loopback --host without TLS, behind a service mesh."
        ),
    ] = False,
    max_megapixels: Annotated[
        float | None,
        typer.Option(
            min=1,
            max=1e6,
            metavar="N",
            help="Maximum megapixels in process at once. [default: 8 per core]",
        ),
    ] = None,
    log_format: Annotated[
        Literal["text", "json"], typer.Option(help="`json` also logs each request.")
    ] = "text",
    library: options.Library = None,
    watch: Annotated[
        list[str] | None,
        typer.Option(metavar="DIR", help="Index this directory and its changes. Repeatable."),
    ] = None,
    models: options.Models = None,
    device: options.Device = "auto",
    detector: Annotated[str | None, _create_backend_option("detector")] = None,
    indexer: Annotated[str | None, _create_backend_option("indexer")] = None,
    perception: Annotated[str | None, _create_backend_option("perception")] = None,
    generator: Annotated[str | None, _create_backend_option("generator")] = None,
    language_model: LanguageModel | None = None,
) -> None:
    """Run a server, with the web UI.

    Example: screenlens serve --library designs
    """
    backends = detector, indexer, perception, generator
    requested_device = None if device == "auto" else device
    option_values = (
        http_port,
        watch or None,
        library,
        models,
        requested_device,
        language_model,
        *backends,
    )
    for name, value in zip(_SERVICES_BY_OPTION, option_values, strict=True):
        if value is not None and service not in _SERVICES_BY_OPTION[name]:
            raise typer.BadParameter(f"`serve {service}` does not use it", param_hint=name)
    supports_http = service in _SERVICES_BY_OPTION["--http-port"]
    if supports_http and (http_port, port, host) == (None, None, _LOOPBACK):
        http_port = _DEFAULT_HTTP_PORT
    from screenlens_services.runtime.cpu_quota import count_usable_cores, is_quota_limited
    from screenlens_services.runtime.malloc_tuning import configure_malloc

    configure_malloc()
    if is_quota_limited():
        # NumPy reads this variable when it is imported.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", str(count_usable_cores()))
    from screenlens_services.app.factory import (
        SERVICE_DESCRIPTORS,
        create_screen_counter,
        create_service,
    )
    from screenlens_services.runtime.device import choose_device
    from screenlens_services.serving.admission import AdmissionController
    from screenlens_services.serving.auth import SecurityConfig
    from screenlens_services.serving.lifecycle import run_until_stopped
    from screenlens_services.serving.logs import configure_logging
    from screenlens_services.serving.server import Server

    security = SecurityConfig(tls_cert, tls_key, client_ca, api_keys, plain_text)
    security.validate_for_host(host)
    configure_logging(log_format)
    defaults = (f"{_LOOPBACK}:{number}" for number in _BACKEND_PORTS.values())
    addresses = [address or default for address, default in zip(backends, defaults, strict=True)]
    inference_device = choose_device("cpu" if service == "gateway" else device, is_server=True)
    location = options.resolve_library(library)
    implementation = create_service(
        service, location, models, addresses, language_model, inference_device
    )
    stop_event = threading.Event()
    if watch:
        from screenlens_services.app.watching_gateway import WatchingGateway

        implementation = WatchingGateway(implementation, watch, stop_event)
    server = Server(
        implementation,
        SERVICE_DESCRIPTORS[service],
        host,
        _DEFAULT_PORTS[service] if port is None else port,
        metrics_port,
        health_port=health_port,
        http_port=http_port,
        http_hosts=http_host or (),
        security=security,
        admission=AdmissionController(max_megapixels, has_remote_backends=service == "gateway"),
        count_screens=create_screen_counter(implementation)
        if service in _SERVICES_BY_OPTION["--library"]
        else None,
    )
    run_until_stopped(server, stop_event)
