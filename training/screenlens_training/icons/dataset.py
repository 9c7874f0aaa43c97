"""Reader for JSON Lines files of icons, their context and their developers' labels."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from screenlens.common.errors import InvalidInput, NotFound
from screenlens.common.image_input import format_path, prefix_errors_with_path, to_image_bytes
from screenlens_services.generator.alt_text.icon import Icon, Neighbour
from screenlens_services.imaging.decode import decode_icon
from screenlens_services.imaging.pixels import Pixels


class CaptionedIcon(NamedTuple):
    """An icon with its developer's label, its app and its split."""

    icon: Icon
    caption: str
    app: str
    is_validation: bool


def read_icons(path: Path) -> list[CaptionedIcon]:
    """Read a dataset from a JSON Lines file, or from icons.jsonl in the directory `path`.

    Raises:
        NotFound: If the file does not exist.
        InvalidInput: If a line or an image is invalid.
    """
    file = path / "icons.jsonl" if path.is_dir() else path
    if not file.exists():
        raise NotFound(f"there is no {format_path(file)}")
    load_image = cache(lambda name: _read_icon_image(file.parent / name))
    rows = []
    for line_number, line in enumerate(file.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
            if not (caption := _get_string(fields, "caption").strip()):
                raise ValueError("it has no caption")
            icon = Icon(
                pixels=load_image(image_name)
                if (image_name := _get_string(fields, "art"))
                else None,
                class_name=_get_string(fields, "cls"),
                resource_id=_get_string(fields, "id"),
                drawable=_get_string(fields, "drawable_name"),
                text=_get_string(fields, "text"),
                screen=_get_string(fields, "layout"),
                parent=_parse_neighbour(fields["parent"]) if fields.get("parent") else None,
                siblings=tuple(map(_parse_neighbour, fields.get("siblings") or ())),
            )
            rows.append(
                CaptionedIcon(
                    icon, caption, _get_string(fields, "app"), _get_string(fields, "split") == "val"
                )
            )
        except (ValueError, TypeError, RecursionError) as error:
            raise InvalidInput(f"{format_path(file)}, line {line_number}: {error}") from None
    return rows


def _get_string(fields: Any, key: str) -> str:
    if not isinstance(fields, dict):
        raise ValueError("a JSON object is expected")
    if not isinstance(text := fields.get(key) or "", str):
        raise ValueError(f"`{key}` is not text")
    return text


def _parse_neighbour(fields: Any) -> Neighbour:
    return Neighbour(
        _get_string(fields, "cls"), _get_string(fields, "id"), _get_string(fields, "text")
    )


def _read_icon_image(path: Path) -> Pixels | None:
    """Decode an icon. Return None for an XML drawable that is not an image, such as a selector."""
    with prefix_errors_with_path(path):
        data = to_image_bytes(path, compress=False)
        if path.suffix != ".xml":
            return decode_icon(data)
    with suppress(InvalidInput):
        return decode_icon(data)
    return None
