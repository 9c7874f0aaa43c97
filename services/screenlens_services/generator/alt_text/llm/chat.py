"""The requests and responses of the chat completions API."""

import json
import re
from email.utils import mktime_tz, parsedate_tz
from time import time
from typing import Any, NamedTuple

Messages = list[dict[str, Any]]

SHORT_PARAMETERS = {"temperature": 0, "max_tokens": 24}
REASONING_PARAMETERS = {"max_completion_tokens": 4096}
"""For reasoning models, which reject `SHORT_PARAMETERS` or are truncated by them."""

_PARAMETER_ERROR = re.compile(r"token|temperature|context", re.IGNORECASE)


class CompletionError(Exception):
    """The model returned no usable response."""


class ParameterError(CompletionError):
    """The endpoint rejected the request's token limit or temperature."""


class PermanentError(CompletionError):
    """The endpoint would reject any other request too."""


class TransientError(CompletionError):
    """The same request may succeed if it is retried."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Completion(NamedTuple):
    """The parsed response of a successful request."""

    text: str
    """The text without reasoning. If truncated, it ends in an ellipsis and is no valid label."""
    is_truncated: bool
    has_reasoning: bool
    """If truncated, False is inconclusive: `<think>` may be part of the chat template."""


def parse_response(status: int, retry_after: str, body: bytes) -> Completion:
    """Parse an HTTP response, given its status, `Retry-After` header and body.

    Raises:
        CompletionError: If it is not a completion. The message may quote the server, and so contain
            the API key.
    """
    try:
        response = json.loads(body)
    except (ValueError, RecursionError):
        response = None
    if status == 200:
        return _parse_completion(response)
    if 300 <= status < 400:
        raise PermanentError(f"HTTP {status}: a redirect is never followed, so give the final URL")
    # The body is omitted, because these responses often quote the key.
    if status in (401, 403):
        raise PermanentError(f"HTTP {status}: the key is missing, wrong or not allowed")
    reason = f"HTTP {status}{_format_server_error(response)}"
    if status in (408, 429) or status >= 500:
        raise TransientError(reason, _parse_retry_after(retry_after))
    if status in (402, 404, 405, 407):
        advice = " (check the URL and the model's name)" if status == 404 else ""
        raise PermanentError(reason + advice)
    if status in (400, 422) and _PARAMETER_ERROR.search(reason):
        raise ParameterError(reason)
    raise CompletionError(reason)


def _parse_completion(response: object) -> Completion:
    match response:
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            content = message.get("content")
        case _:
            raise CompletionError(
                f"the response is not a chat completion{_format_server_error(response)}"
            )
    if isinstance(content, list):
        texts = [part.get("text") for part in content if isinstance(part, dict)]
        content = "".join(text for text in texts if isinstance(text, str))
    content = content if isinstance(content, str) else ""
    text = content.rpartition("</think>")[2].partition("<think>")[0].strip()
    finish_reason = choice.get("finish_reason")
    if message.get("refusal") or finish_reason == "content_filter":
        raise CompletionError("the model declined the request")
    is_truncated = finish_reason == "length"
    has_reasoning = bool(
        re.search("</?think>", content)
        or message.get("reasoning")
        or message.get("reasoning_content")
        or (is_truncated and not text)
    )
    return Completion(f"{text}…" if is_truncated and text else text, is_truncated, has_reasoning)


def _format_server_error(response: object) -> str:
    match response:
        case (
            {"error": {"message": str(message)}}
            | {"error": str(message)}
            | {"message": str(message)}
            | {"detail": str(message)}
        ):
            return f": {message}"
    return ""


def _parse_retry_after(header: str) -> float | None:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", header):
        return float(header)
    try:
        date = parsedate_tz(header)
        return max(0.0, mktime_tz(date) - time()) if date else None
    except (ValueError, OverflowError):
        return None
