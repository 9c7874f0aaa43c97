"""A client for one OpenAI-compatible endpoint, with timeouts, retries and a concurrency limit."""

import asyncio
import ipaddress
import random
import re
import socket
import time
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from urllib.parse import urlsplit
from urllib.request import getproxies

import httpx2

from screenlens.common.errors import Unusable
from screenlens.common.llm_config import LanguageModel
from screenlens_services.generator.alt_text.llm import chat
from screenlens_services.generator.alt_text.llm.chat import (
    Completion,
    CompletionError,
    Messages,
    TransientError,
)
from screenlens_services.generator.alt_text.llm.redaction import KeyRedactor
from screenlens_services.generator.alt_text.llm.token_budget import TokenBudget

MAX_RESPONSE_BYTES = 2**20
MAX_BACKOFF_SECONDS = 60
INITIAL_BACKOFF_SECONDS = 0.5
_MAX_REASON_LENGTH = 300
_COMPLETIONS_PATH = "/chat/completions"
_JSON_WEB_TOKEN = re.compile(r"eyJ[\w-]*\.[\w-]+\.[\w-]+")


class ChatEndpoint:
    """Sends chat completion requests. An instance must be used on a single event loop.

    Raises:
        Unusable: If the environment's proxy or certificate settings are invalid.
    """

    def __init__(self, settings: LanguageModel) -> None:
        base_url, separator, query = settings.url.strip().partition("?")
        self.url = (
            base_url.rstrip("/").removesuffix(_COMPLETIONS_PATH)
            + _COMPLETIONS_PATH
            + separator
            + query
        )
        self._settings = settings
        key = settings.secret()
        self._redactor = KeyRedactor(key)
        self._semaphore = asyncio.Semaphore(settings.concurrency)
        self._backoff_until = 0.0
        self._token_budgets: dict[str, TokenBudget] = defaultdict(TokenBudget)
        use_proxy = bool(getproxies()) and not is_local_host(urlsplit(self.url).hostname or "")
        try:
            self._client = httpx2.AsyncClient(
                headers=_build_auth_headers(key, is_azure=bool(query)),
                timeout=None,
                follow_redirects=False,
                # A client with an explicit transport ignores the environment's proxies.
                transport=None if use_proxy else httpx2.AsyncHTTPTransport(),
            )
        except (ImportError, OSError, ValueError, httpx2.InvalidURL):
            raise Unusable(
                "the language model cannot be reached with this environment's settings: "
                "check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and SSL_CERT_FILE"
            ) from None

    async def request_completion(self, model: str, messages: Messages, deadline: float) -> str:
        """Return the text that `model` generates for `messages`.

        Args:
            model: The model's name at the endpoint.
            messages: The chat messages.
            deadline: A `time.monotonic()` value. No backoff that would end after it is started.

        Raises:
            CompletionError: If there is no usable response. The message never contains the key.
        """
        send_request = partial(self._post_with_retries, model, messages, deadline)
        try:
            async with self._semaphore:
                text = await self._token_budgets[model].complete(send_request)
        except CompletionError as error:
            printable_reason = "".join(
                character if character.isprintable() else " " for character in str(error)
            )
            error.args = (self._redactor.redact_key(printable_reason)[:_MAX_REASON_LENGTH],)
            raise error from None
        if self._redactor.contains_key(text):
            raise CompletionError("the response contains the API key")
        return text

    async def close(self) -> None:
        """Close the HTTP connections."""
        await self._client.aclose()

    async def _post_with_retries(
        self, model: str, messages: Messages, deadline: float, parameters: Mapping[str, int]
    ) -> Completion:
        retry_count = 0
        while True:
            while (delay := self._backoff_until - time.monotonic()) > 0:
                await asyncio.sleep(delay)
            try:
                return await self._post_request(
                    {"model": model, "messages": messages, **parameters}
                )
            except TransientError as error:
                retry_after = error.retry_after or 0
                if retry_after and retry_after > min(
                    MAX_BACKOFF_SECONDS, deadline - time.monotonic()
                ):
                    raise chat.PermanentError(
                        f"the server requested a retry after {retry_after:,.0f} s: {error}"
                    ) from None
                # Retry-After applies to all concurrent requests to this endpoint.
                self._backoff_until = max(self._backoff_until, time.monotonic() + retry_after)
                delay = min(
                    MAX_BACKOFF_SECONDS,
                    INITIAL_BACKOFF_SECONDS * 2**retry_count * random.uniform(1, 1.5),
                )
                if retry_count == self._settings.retries or time.monotonic() + delay > deadline:
                    raise
                retry_count += 1
                await asyncio.sleep(delay)

    async def _post_request(self, request: dict[str, object]) -> Completion:
        body = bytearray()
        try:
            # The library's timeouts apply to each read, so a slow stream would never exceed them.
            async with (
                asyncio.timeout(self._settings.timeout),
                self._client.stream("POST", self.url, json=request) as response,
            ):
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > MAX_RESPONSE_BYTES:
                        raise CompletionError(
                            f"the response is over {MAX_RESPONSE_BYTES // 2**20} MiB"
                        )
        except TimeoutError:
            raise TransientError(
                f"no response within the timeout of {self._settings.timeout:g} s"
            ) from None
        except httpx2.ConnectError as error:
            raise TransientError(
                f"cannot connect to {urlsplit(self.url).netloc}: {error}"
            ) from None
        except (httpx2.HTTPError, OSError) as error:
            raise TransientError(f"the connection failed ({type(error).__name__})") from None
        except (httpx2.InvalidURL, UnicodeError):
            raise chat.PermanentError(
                "the URL, or one that it redirects to, is not valid"
            ) from None
        return chat.parse_response(
            response.status_code, response.headers.get("Retry-After", ""), bytes(body)
        )


def _build_auth_headers(key: str, *, is_azure: bool) -> dict[str, str]:
    """Build the key's header. Azure takes an API key in `api-key`.

    It accepts only an Entra ID token as a bearer token.
    """
    if not key:
        return {}
    if is_azure and not _JSON_WEB_TOKEN.fullmatch(key):
        return {"api-key": key}
    return {"Authorization": f"Bearer {key}"}


def is_local_host(host: str) -> bool:
    """Return whether `host` is a localhost name, or has a loopback or unspecified address."""
    if f".{host.rstrip('.')}".endswith(".localhost"):
        return True
    try:
        address_infos = socket.getaddrinfo(host, None)
    except (OSError, UnicodeError):
        return False
    addresses = [ipaddress.ip_address(entry[4][0]) for entry in address_infos]
    unmapped_addresses = [getattr(address, "ipv4_mapped", None) or address for address in addresses]
    return any(address.is_loopback or address.is_unspecified for address in unmapped_addresses)
