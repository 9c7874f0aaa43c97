"""Render the gRPC reference from the protos' definitions and comments."""

import html
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from google.protobuf import descriptor_pb2 as descriptors

PROTOS_DIRECTORY = Path(__file__).parents[1] / "protos"
_PACKAGE_PREFIX = ".screenlens.v1."

_File = descriptors.FileDescriptorProto
_Message = descriptors.DescriptorProto
_Field = descriptors.FieldDescriptorProto
_Path = tuple[int, ...]
_Comments = dict[_Path, str]


def render_grpc_reference() -> str:
    """Return Markdown with a section for each proto file's services, messages and enums."""
    files = sorted(_compile_protos(), key=lambda file: not file.name.endswith("/gateway.proto"))
    return "\n".join(line for file in files for line in _render_file(file))


def _compile_protos() -> list[_File]:
    """Run protoc, because the generated Python stubs have no comments."""
    with tempfile.TemporaryDirectory() as directory:
        output_path = Path(directory, "descriptors.binpb")
        protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS_DIRECTORY}"]
        options = ["--include_source_info", f"--descriptor_set_out={output_path}"]
        subprocess.run([*protoc, *options, *sorted(PROTOS_DIRECTORY.rglob("*.proto"))], check=True)
        return list(descriptors.FileDescriptorSet.FromString(output_path.read_bytes()).file)


def _render_file(file: _File) -> Iterator[str]:
    comments = {
        tuple(location.path): html.escape(
            " ".join(f"{location.leading_comments} {location.trailing_comments}".split()), False
        )
        for location in file.source_code_info.location
    }
    yield f"## {Path(file.name).name}\n"
    for index, service in enumerate(file.service):
        yield from _render_service(service, (_File.SERVICE_FIELD_NUMBER, index), comments)
    for index, message in enumerate(file.message_type):
        path = (_File.MESSAGE_TYPE_FIELD_NUMBER, index)
        yield from _render_message(message, message.name, path, comments)
    for index, enum in enumerate(file.enum_type):
        yield from _render_enum(enum, enum.name, (_File.ENUM_TYPE_FIELD_NUMBER, index), comments)


def _render_service(
    service: descriptors.ServiceDescriptorProto, path: _Path, comments: _Comments
) -> Iterator[str]:
    yield from _render_section(service.name, comments[path], [], [])
    for index, method in enumerate(service.method):
        request = "stream " * method.client_streaming + _format_type_link(method.input_type)
        response = "stream " * method.server_streaming + _format_type_link(method.output_type)
        idempotency = method.options.IdempotencyLevel.Name(method.options.idempotency_level)
        yield f"- **`{method.name}`**({request}) returns {response}, `{idempotency}`.<br>"
        yield f"  {comments[(*path, service.METHOD_FIELD_NUMBER, index)]}\n"


def _render_message(
    message: _Message, name: str, path: _Path, comments: _Comments
) -> Iterator[str]:
    rows = [
        [
            f"`{field.name}`",
            _format_field_type(field, message),
            comments[(*path, _Message.FIELD_FIELD_NUMBER, index)],
        ]
        for index, field in enumerate(message.field)
    ]
    yield from _render_section(name, comments[path], ["Field", "Type", "Description"], rows)
    for index, nested in enumerate(message.nested_type):
        if not nested.options.map_entry:
            nested_path = (*path, _Message.NESTED_TYPE_FIELD_NUMBER, index)
            yield from _render_message(nested, f"{name}.{nested.name}", nested_path, comments)
    for index, enum in enumerate(message.enum_type):
        enum_path = (*path, _Message.ENUM_TYPE_FIELD_NUMBER, index)
        yield from _render_enum(enum, f"{name}.{enum.name}", enum_path, comments)


def _render_enum(
    enum: descriptors.EnumDescriptorProto, name: str, path: _Path, comments: _Comments
) -> Iterator[str]:
    rows = [
        [f"`{value.name}`", str(value.number), comments[(*path, enum.VALUE_FIELD_NUMBER, index)]]
        for index, value in enumerate(enum.value)
    ]
    return _render_section(name, comments[path], ["Value", "Number", "Description"], rows)


def _render_section(
    name: str, description: str, header: list[str], rows: list[list[str]]
) -> Iterator[str]:
    yield f"### {name} {{#{name}}}\n\n{description}\n"
    if rows:
        for cells in (header, ["---"] * len(header), *rows):
            yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
        yield ""


def _format_field_type(field: _Field, message: _Message) -> str:
    for nested in message.nested_type:
        if nested.options.map_entry and field.type_name.endswith(f".{nested.name}"):
            key, value = (_format_field_type(entry_field, nested) for entry_field in nested.field)
            return f"map&lt;{key}, {value}&gt;"
    scalar_name = _Field.Type.Name(field.type).removeprefix("TYPE_").lower()
    type_name = _format_type_link(field.type_name) if field.type_name else scalar_name
    if field.label == _Field.LABEL_REPEATED:
        return f"repeated {type_name}"
    if field.proto3_optional:
        return f"optional {type_name}"
    if field.HasField("oneof_index"):
        return f"{type_name} (oneof `{message.oneof_decl[field.oneof_index].name}`)"
    return type_name


def _format_type_link(full_name: str) -> str:
    if not full_name.startswith(_PACKAGE_PREFIX):
        return full_name.removeprefix(".")
    name = full_name.removeprefix(_PACKAGE_PREFIX)
    return f"[{name}](#{name})"
