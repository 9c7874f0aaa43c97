"""Bounds the repeated fields and nesting of a request before protobuf allocates them.

The limits come from the message's descriptor, so a new field is covered by the default limit.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import DecodeError, Message

from screenlens.common import limits
from screenlens.common.errors import InvalidInput, LimitExceeded

_ITEM_LIMITS = {
    "screenlens.v1.Layout.elements": limits.MAX_ELEMENTS,
    "screenlens.v1.Layout.sights": limits.MAX_VIEWPORTS,
    "screenlens.v1.LabelIconsRequest.icons": limits.MAX_ICONS,
    "screenlens.v1.DescribeIconsRequest.icons": limits.MAX_ICONS,
    "screenlens.v1.ScreenHistory.files": limits.MAX_HISTORY,
    "screenlens.v1.ScreenHistory.tags": limits.MAX_HISTORY,
    "screenlens.v1.ScreenHistory.volumes": limits.MAX_HISTORY,
    "screenlens.v1.ForgetFilesRequest.files": limits.MAX_HISTORY,
}
# A message this short with no repeated field is not scanned: it cannot expand much when parsed.
_MAX_UNSCANNED_BYTES = 128
_VARINT, _FIXED64, _LENGTH_DELIMITED, _FIXED32 = 0, 1, 2, 5
_MAX_VARINT_BYTES = 10
_CONTINUATION_BYTES = bytes(range(0x80, 0x100))
_FIXED_WIDTHS = {
    FieldDescriptor.TYPE_FLOAT: 4,
    FieldDescriptor.TYPE_FIXED32: 4,
    FieldDescriptor.TYPE_SFIXED32: 4,
    FieldDescriptor.TYPE_DOUBLE: 8,
    FieldDescriptor.TYPE_FIXED64: 8,
    FieldDescriptor.TYPE_SFIXED64: 8,
}


class _FieldRule(NamedTuple):
    field: Any
    max_count: int
    message_type: Descriptor | None
    is_repeated: bool
    is_packable: bool
    is_flat: bool
    """`message_type` has no repeated field at any depth."""


_UNKNOWN_FIELD_RULE = _FieldRule(None, limits.MAX_REPEATED_ITEMS, None, False, False, True)


def parse_request(request_type: type[Message], body: bytes) -> Message:
    """Check a serialized request against the limits, then parse it.

    Raises:
        InvalidInput: `body` is malformed, or a repeated field has too many items.
        LimitExceeded: The request has too many fields in total, or is nested too deeply.
    """
    descriptor: Any = request_type.DESCRIPTOR
    try:
        _WireScanner(body).scan_message(descriptor, 0, len(body), {}, 1)
        return request_type.FromString(body)
    except (DecodeError, IndexError):
        raise InvalidInput(f"the request is not a valid {descriptor.name} message") from None


def check_json_request(descriptor: Descriptor, fields: Mapping[str, Any], depth: int = 1) -> None:
    """Check decoded JSON against the limits. Type errors are left to protobuf's JSON parser."""
    _check_depth(depth)
    for rule in _build_rules(descriptor).values():
        for name in {rule.field.name, rule.field.json_name}:
            value = fields.get(name)
            is_collection = rule.is_repeated and isinstance(value, list | dict)
            items: Any = value if is_collection else [value]
            if len(items) > rule.max_count:
                raise _build_count_error(descriptor, rule)
            if rule.message_type and not rule.is_flat:
                # A map is a JSON object, whose items are entry messages in the descriptor.
                if isinstance(items, dict):
                    items = [{"value": item} for item in items.values()]
                for item in items:
                    if isinstance(item, dict):
                        check_json_request(rule.message_type, item, depth + 1)


class _WireScanner:
    """Counts fields in protobuf's wire format. It skips strings and bytes without reading them."""

    def __init__(self, body: bytes) -> None:
        self._body = body
        self._field_count = 0

    def scan_message(
        self, descriptor: Descriptor, offset: int, end: int, counts: dict[int, Any], depth: int
    ) -> None:
        """Scan `body[offset:end]`.

        Protobuf merges the occurrences of a singular message, so they share one `counts`. It maps
        a field number to its count, and the negated number to that submessage's own `counts`.
        """
        _check_depth(depth)
        rules = _build_rules(descriptor)
        while offset < end:
            tag, start = self._read_varint(offset)
            number, wire_type, item_count = tag >> 3, tag & 7, 1
            if not (rule := rules.get(number)):
                number, rule = 0, _UNKNOWN_FIELD_RULE
            if wire_type == _LENGTH_DELIMITED:
                length, start = self._read_varint(start)
                if (offset := start + length) > end:
                    raise DecodeError
                if rule.is_packable:
                    item_count = self._count_packed_items(rule, start, offset)
                elif rule.message_type and (length > _MAX_UNSCANNED_BYTES or not rule.is_flat):
                    child_counts = {} if rule.is_repeated else counts.setdefault(-number, {})
                    self.scan_message(rule.message_type, start, offset, child_counts, depth + 1)
            elif wire_type == _VARINT:
                offset = self._read_varint(start)[1]
            elif wire_type in (_FIXED32, _FIXED64):
                offset = start + (4 if wire_type == _FIXED32 else 8)
            else:  # Groups do not exist in proto3.
                raise DecodeError
            counts[number] = count = counts.get(number, 0) + item_count
            if count > rule.max_count:
                raise _build_count_error(descriptor, rule)
            self._field_count += item_count
            if self._field_count > limits.MAX_REQUEST_FIELDS:
                raise LimitExceeded(
                    f"the request exceeds the limit of {limits.MAX_REQUEST_FIELDS:,} fields"
                )

    def _read_varint(self, offset: int) -> tuple[int, int]:
        """Return the value and the offset after it."""
        if (value := self._body[offset]) < 0x80:
            return value, offset + 1
        value = 0
        for index in range(_MAX_VARINT_BYTES):
            byte = self._body[offset + index]
            value |= (byte & 0x7F) << 7 * index
            if byte < 0x80:
                return value, offset + index + 1
        raise DecodeError

    def _count_packed_items(self, rule: _FieldRule, start: int, end: int) -> int:
        """Count no further than needed to exceed the limit. An empty run counts as one item."""
        if width := _FIXED_WIDTHS.get(rule.field.type):
            return max(1, (end - start) // width)
        end = min(end, start + (rule.max_count + 1) * _MAX_VARINT_BYTES)
        return max(1, len(self._body[start:end].translate(None, _CONTINUATION_BYTES)))


@cache
def _build_rules(descriptor: Descriptor) -> dict[int, _FieldRule]:
    return {
        field.number: _FieldRule(
            field,
            _ITEM_LIMITS.get(field.full_name, limits.MAX_REPEATED_ITEMS),
            field.message_type,
            field.is_repeated,
            field.is_repeated
            and field.cpp_type not in (field.CPPTYPE_STRING, field.CPPTYPE_MESSAGE),
            _is_flat(field.message_type, ()),
        )
        for field in descriptor.fields
    }


def _is_flat(descriptor: Descriptor | None, ancestors: tuple[Descriptor, ...]) -> bool:
    if descriptor is None:
        return True
    return descriptor not in ancestors and all(
        not field.is_repeated and _is_flat(field.message_type, (*ancestors, descriptor))
        for field in descriptor.fields
    )


def _check_depth(depth: int) -> None:
    if depth > limits.MAX_REQUEST_DEPTH:
        raise LimitExceeded(f"the request exceeds the nesting limit of {limits.MAX_REQUEST_DEPTH}")


def _build_count_error(descriptor: Descriptor, rule: _FieldRule) -> InvalidInput:
    name = rule.field.name if rule.field else "unknown fields"
    return InvalidInput(
        f"the number of {name} must be from 0 to {rule.max_count:,} in {descriptor.name}"
    )
