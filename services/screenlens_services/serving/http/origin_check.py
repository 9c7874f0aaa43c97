"""Rejects cross-site requests and DNS rebinding, by which a web page could reach a local server."""

from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from screenlens.common.credentials import is_loopback
from screenlens.common.errors import Forbidden
from screenlens_services.serving.http.api import build_error_response

_SECURITY_HEADERS = {
    # A preview of generated code inherits this policy, and loads its CSS and images as data: URLs.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' data:; img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class OriginCheckMiddleware:
    """ASGI middleware that checks each request's host and origin, and adds security headers.

    Args:
        app: The wrapped application.
        on_loopback: Whether the server listens on a loopback address.
        allowed_hosts: The accepted host names besides loopback ones. If it is empty and
            `on_loopback` is false, any host is accepted.
    """

    def __init__(self, app: ASGIApp, on_loopback: bool, allowed_hosts: Collection[str]) -> None:
        self._app, self._allows_any_host = app, not on_loopback and not allowed_hosts
        self._allowed_hosts = {host.lower() for host in allowed_hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_security_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        reason = self._get_rejection_reason(Headers(scope=scope), scope["method"])
        await (build_error_response(Forbidden(reason)) if reason else self._app)(
            scope, receive, send_with_security_headers
        )

    def _get_rejection_reason(self, headers: Headers, method: str) -> str:
        """Return why the request is forbidden, or "" if it is allowed."""
        host = headers.get("host", "").lower()
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            name = ""
        # DNS rebinding: another site's name can resolve to this server and become same-origin.
        if not (self._allows_any_host or is_loopback(name) or name in self._allowed_hosts):
            return "the request's Host header is not allowed: add it with --http-host"
        origin, site = headers.get("origin"), headers.get("sec-fetch-site", "none")
        is_cross_origin = origin is not None and origin.lower().partition("://")[2] != host
        is_navigation = method == "GET" and headers.get("sec-fetch-dest") == "document"
        if is_cross_origin or (site not in ("none", "same-origin") and not is_navigation):
            return "cross-site requests are not allowed"
        return ""
