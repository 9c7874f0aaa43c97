"""Runs the HTTP server in its own thread, alongside gRPC."""

import math
import socket
import ssl
import threading
from collections.abc import Collection, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any

import uvicorn
from starlette.applications import Starlette

from screenlens.common.credentials import is_loopback
from screenlens.common.errors import Unusable
from screenlens_services.serving.auth import SecurityConfig
from screenlens_services.serving.handler import MethodHandler
from screenlens_services.serving.http.api import HttpApi
from screenlens_services.serving.http.connection import KEEP_ALIVE_SECONDS, MonitoredConnection
from screenlens_services.serving.http.origin_check import OriginCheckMiddleware
from screenlens_services.serving.http.web_ui import create_web_ui_routes
from screenlens_services.serving.transfers import TransferMonitor

MAX_WAITING_CONNECTIONS = 1024


class HttpServer:
    """A uvicorn server for the JSON API and the web UI. It listens at `url` from construction.

    Args:
        handlers: The method handlers by RPC name.
        executor: The thread pool that runs them.
        address: The host and port. Port 0 selects a free one.
        security: The TLS options.
        allowed_hosts: Additional host names that requests may use.

    Raises:
        Unusable: The address cannot be bound.
    """

    def __init__(
        self,
        handlers: Mapping[str, MethodHandler],
        executor: Executor,
        address: tuple[str, int],
        security: SecurityConfig,
        allowed_hosts: Collection[str],
    ) -> None:
        host, port = address
        app = Starlette(routes=[HttpApi(handlers, executor).route, *create_web_ui_routes()])
        config = uvicorn.Config(
            OriginCheckMiddleware(app, is_loopback(host), allowed_hosts),
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            ssl_certfile=security.cert,
            ssl_keyfile=security.key,
            ssl_ca_certs=security.client_ca,
            ssl_cert_reqs=ssl.CERT_REQUIRED if security.client_ca else ssl.CERT_NONE,
        )
        config.load()
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = socket.create_server(address, family=family, backlog=MAX_WAITING_CONNECTIONS)
        except OSError:
            raise Unusable(f"cannot serve HTTP on port {port}: is it in use?") from None
        # Connections inherit it. Without it, a response's body is sent 40 ms after its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url_host = f"[{host}]" if ":" in host else host
        self.url = f"http{'s' * config.is_ssl}://{url_host}:{listener.getsockname()[1]}"
        self._monitor = TransferMonitor(MAX_WAITING_CONNECTIONS)
        protocol_factory: Any = partial(MonitoredConnection, self._monitor, config.ssl)
        config.http_protocol_class, config.ssl = protocol_factory, None
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([listener],), name="http", daemon=True
        )
        self._thread.start()

    def start_shutdown(self, grace_seconds: float) -> None:
        """Stop accepting connections and give active requests `grace_seconds`, without blocking."""
        self._monitor.start_shutdown()
        self._server.config.timeout_graceful_shutdown = math.ceil(grace_seconds)
        self._server.should_exit = True

    def close(self) -> None:
        """Wait for the server to exit, stopping it at once unless a shutdown has been started."""
        if not self._server.should_exit:
            self.start_shutdown(0)
        self._thread.join()
        self._monitor.close()
