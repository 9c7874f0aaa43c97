"""Converts a response to the JSON that both the CLI and the HTTP API output."""

from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message


def to_json_dict(message: Message) -> dict[str, Any]:
    """Return `message` as a dictionary with the proto's field names, including default values."""
    return MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
