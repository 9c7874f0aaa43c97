"""Converts an HTTP body and query string to a protobuf request."""

import json
from collections.abc import Iterable
from typing import Any

from google.protobuf import json_format
from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message

from screenlens.common.errors import InvalidInput, LimitExceeded
from screenlens.common.limits import MAX_MESSAGE_BYTES, MAX_REQUEST_FIELDS
from screenlens_services.serving.request_limits import check_json_request

MAX_BODY_BYTES = MAX_MESSAGE_BYTES * 4 // 3  # Allows for Base64's overhead.
_MAX_JSON_VALUES = MAX_REQUEST_FIELDS
_BOOLEAN_VALUES = {"true": True, "1": True, "": True, "false": False, "0": False}


def parse_http_request(
    request_type: type[Message], body: bytes, content_type: str, query: Iterable[tuple[str, str]]
) -> Message:
    """Build a request message from an HTTP request.

    Args:
        request_type: The message class.
        body: A JSON object if `content_type` is application/json, otherwise the `image` field.
        content_type: The Content-Type header.
        query: The query's (field path, value) pairs, which override the body's fields.

    Raises:
        InvalidInput: The body or the query does not match `request_type`.
        LimitExceeded: The JSON has too many values.
    """
    request: Any = request_type()
    fields: Any = {}
    if content_type.partition(";")[0].strip().lower() == "application/json" and body:
        # An upper bound: every value but the first follows one of these characters. Those inside
        # strings count too, but Base64 has none.
        if sum(body.count(mark) for mark in (b",", b"[", b"{") if mark in body) > _MAX_JSON_VALUES:
            raise LimitExceeded(f"the JSON has over {_MAX_JSON_VALUES:,} values")
        try:
            fields = json.loads(body)
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"the body is not JSON: {error}") from None
        if not isinstance(fields, dict):
            raise InvalidInput("the body must be a JSON object")
    elif body.lstrip()[:1] == b"{" or (body and not hasattr(request, "image")):
        raise InvalidInput("to send JSON, set the header Content-Type: application/json")
    elif body:
        request.image = body
    try:
        for field_values in (fields, _parse_query_fields(request.DESCRIPTOR, query)):
            check_json_request(request.DESCRIPTOR, field_values)
            json_format.ParseDict(field_values, request)
    except (json_format.ParseError, ValueError, TypeError, OverflowError) as error:
        raise InvalidInput(str(error)[:300]) from None
    message: Message = request
    return message


def _parse_query_fields(descriptor: Descriptor, query: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Nest the query: `options.like=x` is {"options": {"like": "x"}}. Repeated fields append."""
    fields: dict[str, Any] = {}
    for path, text in query:
        *parent_names, field_name = path.split(".")
        parent, parent_descriptor = fields, descriptor
        for name in parent_names:
            field = parent_descriptor.fields_by_name.get(name)
            if not field or not field.message_type or field.is_repeated:
                raise InvalidInput(f"a query cannot set {path!r:.60} of a {descriptor.name}")
            parent, parent_descriptor = parent.setdefault(name, {}), field.message_type
        if not (field := parent_descriptor.fields_by_name.get(field_name)) or field.message_type:
            raise InvalidInput(f"a query cannot set {path!r:.60} of a {descriptor.name}")
        value = _BOOLEAN_VALUES.get(text.lower(), text) if field.type == field.TYPE_BOOL else text
        if field.is_repeated:
            parent.setdefault(field_name, []).append(value)
        else:
            parent[field_name] = value
    return fields
