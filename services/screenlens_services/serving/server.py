"""The gRPC server that every service runs on."""

from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any, Protocol

import grpc
import prometheus_client
from google.protobuf.descriptor import ServiceDescriptor
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from screenlens.common.errors import Unusable
from screenlens.common.grpc_client import MESSAGE_LIMITS
from screenlens_services.core import instrumentation
from screenlens_services.serving.admission import AdmissionController
from screenlens_services.serving.auth import Authenticator, SecurityConfig
from screenlens_services.serving.grpc_adapter import create_rpc_handler
from screenlens_services.serving.grpc_transfers import (
    GrpcTransferMonitor,
    StandardServiceInterceptor,
)
from screenlens_services.serving.handler import MethodHandler, ServerContext
from screenlens_services.serving.metrics import ServerMetrics
from screenlens_services.serving.transfers import STALL_TIMEOUT_SECONDS

MAX_PENDING_TRANSFERS = 256
# Transfers that wait for their peer cannot take every thread.
MAX_CONCURRENT_REQUESTS = 2 * MAX_PENDING_TRANSFERS
GRACE_SECONDS = 20
DRAIN_SECONDS = GRACE_SECONDS - 2
"""The part of the grace period for finishing calls. The rest is for closing the library."""
_MAX_HEALTH_REQUEST_BYTES = 4096
_STOP_POLL_SECONDS = 1.0
_OPTIONS = [
    ("grpc.server_handshake_timeout_ms", round(STALL_TIMEOUT_SECONDS * 1000)),
    # By default gRPC lets a second server bind the same port and take half of the requests.
    ("grpc.so_reuseport", 0),
    # Clients of a connection-level load balancer then spread to new replicas. No call is aborted.
    ("grpc.max_connection_age_ms", 300_000),
    # Releases the resources of a client that disappeared without closing its connection.
    ("grpc.keepalive_time_ms", 60_000),
    # Identity only. Uploads are budgeted by their bytes on the wire, which gzip divides by 1,000.
    ("grpc.compression_enabled_algorithms_bitset", 1 << grpc.Compression.NoCompression),
]


class Service(Protocol):
    """A service that can be served. It also has a method `(request, context)` for each RPC."""

    def load(self) -> None:
        """Prepare for requests, or raise `Unavailable` if a backend is not ready yet."""

    def close(self) -> None:
        """Release the service's resources."""


class Server:
    """A gRPC server with health checks, reflection, and optional metrics and HTTP ports.

    It listens from construction, and reports healthy from `load` until `stop`. For every port, 0
    selects a free one, and None disables an optional one.

    Args:
        service: The implementation of the RPCs.
        descriptors: The gRPC services to serve.
        host: The address on which every port listens.
        port: The gRPC port.
        metrics_port: The Prometheus port.
        health_port: A plain-text port that serves only gRPC health checks.
        http_port: The port of the JSON API and the web UI.
        http_hosts: Additional host names that HTTP requests may use.
        security: TLS and API key options.
        admission: The admission controller. Defaults to one sized for this machine.
        count_screens: Returns the library's size, for the metrics.

    Raises:
        InvalidInput: `security` is inconsistent, or insufficient for `host`.
        Unusable: A port is in use, or a key file is invalid.
    """

    def __init__(
        self,
        service: Service,
        descriptors: Sequence[ServiceDescriptor],
        host: str = "127.0.0.1",
        port: int = 0,
        metrics_port: int | None = None,
        *,
        health_port: int | None = None,
        http_port: int | None = None,
        http_hosts: Collection[str] = (),
        security: SecurityConfig | None = None,
        admission: AdmissionController | None = None,
        count_screens: Callable[[], int] | None = None,
    ) -> None:
        security, admission = security or SecurityConfig(), admission or AdmissionController()
        security.validate_for_host(host)
        credentials = security.load_credentials()
        self._service, self._host = service, host
        self._service_names = [descriptor.full_name for descriptor in descriptors]
        self._metrics = ServerMetrics(admission, count_screens)
        self._server_context = ServerContext(
            Authenticator(security.api_keys), admission, self._metrics
        )
        self._health = health.HealthServicer()
        self._report_health()
        # One thread for each call, so that a rejection is immediate however busy the others are.
        self._executor = ThreadPoolExecutor(MAX_CONCURRENT_REQUESTS, "request")
        handlers = {
            method.name: MethodHandler(self._server_context, method, getattr(service, method.name))
            for descriptor in descriptors
            for method in descriptor.methods
        }
        with ExitStack() as self._exit_stack:
            self._server, self._monitor = self._create_grpc_server(self._executor, MESSAGE_LIMITS)
            self._server.add_generic_rpc_handlers(
                [
                    _create_service_handler(descriptor, handlers, self._monitor)
                    for descriptor in descriptors
                ]
            )
            reflected_names = [*self._service_names, health.SERVICE_NAME, reflection.SERVICE_NAME]
            reflection.enable_server_reflection(reflected_names, self._server)
            self.metrics_port = None if metrics_port is None else self._serve_metrics(metrics_port)
            self.health_address = None if health_port is None else self._serve_health(health_port)
            self._http, self.url = None, ""
            if http_port is not None:
                from screenlens_services.serving.http.server import HttpServer

                self._http = HttpServer(
                    handlers, self._executor, (host, http_port), security, http_hosts
                )
                self.url = self._exit_stack.enter_context(closing(self._http)).url
            self.address = self._listen(self._server, self._monitor, port, credentials)
            self._exit_stack = self._exit_stack.pop_all()

    def load(self) -> None:
        """Load the service, then accept requests and report healthy."""
        self._service.load()
        self._server_context.is_loaded = True
        self._report_health()

    def stop(self, grace_seconds: float = DRAIN_SECONDS) -> None:
        """Reject new requests, give active ones `grace_seconds`, and close the service."""
        self._health.enter_graceful_shutdown()
        self._metrics.ready.set(0)
        self._monitor.start_shutdown()
        if self._http:
            self._http.start_shutdown(grace_seconds)
        self._stop_grpc_server(grace_seconds)
        if self._http:
            self._http.close()
        self._executor.shutdown(cancel_futures=True)
        self._exit_stack.close()
        self._service.close()

    def _stop_grpc_server(self, grace_seconds: float) -> None:
        """Stop once no call is active. gRPC would wait `grace_seconds` for an idle connection."""
        stopped = self._server.stop(grace_seconds)
        was_idle = False
        while not stopped.wait(_STOP_POLL_SECONDS):
            is_idle = not self._monitor.active_calls
            if is_idle and was_idle:  # The last response has had one interval to reach its peer.
                self._server.stop(0)
            was_idle = is_idle

    def _report_health(self) -> None:
        states, loaded = health_pb2.HealthCheckResponse, self._server_context.is_loaded
        for name in ["", *self._service_names]:
            self._health.set(name, states.SERVING if loaded else states.NOT_SERVING)
        self._metrics.ready.set(loaded)

    def _create_grpc_server(
        self, executor: ThreadPoolExecutor, options: Sequence[tuple[str, int]]
    ) -> tuple[grpc.Server, GrpcTransferMonitor]:
        monitor = self._exit_stack.enter_context(
            closing(GrpcTransferMonitor(MAX_PENDING_TRANSFERS))
        )
        server = grpc.server(
            executor,
            interceptors=[StandardServiceInterceptor(monitor)],
            options=[*_OPTIONS, *options],
            maximum_concurrent_rpcs=MAX_CONCURRENT_REQUESTS,
        )
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        return server, monitor

    def _listen(
        self,
        server: grpc.Server,
        monitor: GrpcTransferMonitor,
        port: int,
        credentials: grpc.ServerCredentials | None = None,
    ) -> str:
        host = f"[{self._host}]" if ":" in self._host else self._host
        address = f"{host}:{port}"
        try:
            if credentials:
                port = server.add_secure_port(address, credentials)
            else:
                port = server.add_insecure_port(address)
        except RuntimeError:
            raise Unusable(f"cannot listen on {address}: is it in use?") from None
        monitor.counters.port = port
        server.start()
        return f"{host}:{port}"

    def _serve_health(self, port: int) -> str:
        """Serve only health checks, without TLS, which Kubernetes's probes do not support."""
        threads = ThreadPoolExecutor(MAX_CONCURRENT_REQUESTS, "health")
        options = [("grpc.max_receive_message_length", _MAX_HEALTH_REQUEST_BYTES)]
        server, monitor = self._create_grpc_server(threads, options)
        self._exit_stack.callback(server.stop, None)
        return self._listen(server, monitor, port)

    def _serve_metrics(self, port: int) -> int:
        try:
            http, _ = prometheus_client.start_http_server(port, self._host, self._metrics.registry)
        except OSError as error:
            raise Unusable(f"cannot serve metrics on port {port}: {error.strerror}") from None
        # A silent connection would otherwise hold its thread forever.
        request_handler: Any = http.RequestHandlerClass
        http.RequestHandlerClass = type(
            "MetricsRequestHandler", (request_handler,), {"timeout": STALL_TIMEOUT_SECONDS}
        )
        http.handle_error = lambda *_: None  # type: ignore[method-assign]
        instrumentation.observers.append(self._metrics)
        self._exit_stack.callback(instrumentation.observers.remove, self._metrics)
        self._exit_stack.callback(http.server_close)
        self._exit_stack.callback(http.shutdown)
        return http.server_port


def _create_service_handler(
    descriptor: ServiceDescriptor,
    handlers: Mapping[str, MethodHandler],
    monitor: GrpcTransferMonitor,
) -> grpc.GenericRpcHandler:
    methods = {
        method.name: create_rpc_handler(handlers[method.name], monitor)
        for method in descriptor.methods
    }
    return grpc.method_handlers_generic_handler(descriptor.full_name, methods)
