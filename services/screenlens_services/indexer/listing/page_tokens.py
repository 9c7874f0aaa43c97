"""Page tokens. Each holds the sort values of a page's last item, so it outlives that item."""

import base64
import json
import re
from contextlib import suppress
from typing import Any

from screenlens.common.errors import InvalidInput

_MAX_TOKEN_LENGTH = 100_000  # Above a longest source whose every character is escaped in JSON.


def parse_key_token(token: str) -> int:
    """Return the screen key in a decimal `token`, or 0 if it is empty."""
    if not re.fullmatch("[1-8]?[0-9]{0,18}", token):
        raise _build_token_error(token)
    return int(token or 0)


def build_token(listing: str, *values: str | int) -> str:
    """Return a URL-safe token of `values` that is valid only for `listing`."""
    return base64.urlsafe_b64encode(json.dumps([listing, *values]).encode()).decode()


def parse_token(token: str, listing: str, *types: type) -> list[Any]:
    """Return the values that `build_token` encoded.

    Raises:
        InvalidInput: `token` is malformed, is for another listing, or has values of other `types`.
    """
    if len(token) <= _MAX_TOKEN_LENGTH:
        with suppress(ValueError, RecursionError):
            match json.loads(base64.urlsafe_b64decode(token)):
                case [name, *values] if name == listing and tuple(map(type, values)) == types:
                    return values
    raise _build_token_error(token)


def _build_token_error(token: str) -> InvalidInput:
    return InvalidInput(
        f"the page token {token!r:.40} was not issued by this server for this listing"
    )
