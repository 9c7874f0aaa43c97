from screenlens.v1 import common_pb2 as _common_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class FindElementsRequest(_message.Message):
    __slots__ = ("image", "min_score", "style", "text", "sights", "lines", "confident_text", "scale")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    MIN_SCORE_FIELD_NUMBER: _ClassVar[int]
    STYLE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    SIGHTS_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    CONFIDENT_TEXT_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    min_score: float
    style: str
    text: bool
    sights: bool
    lines: bool
    confident_text: bool
    scale: float
    def __init__(self, image: _Optional[bytes] = ..., min_score: _Optional[float] = ..., style: _Optional[str] = ..., text: _Optional[bool] = ..., sights: _Optional[bool] = ..., lines: _Optional[bool] = ..., confident_text: _Optional[bool] = ..., scale: _Optional[float] = ...) -> None: ...

class FindElementsResponse(_message.Message):
    __slots__ = ("layout", "lines", "confident_text")
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    CONFIDENT_TEXT_FIELD_NUMBER: _ClassVar[int]
    layout: _common_pb2.Layout
    lines: _common_pb2.Layout
    confident_text: _common_pb2.Layout
    def __init__(self, layout: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ..., lines: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ..., confident_text: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ...) -> None: ...

class ReadElementsRequest(_message.Message):
    __slots__ = ("image", "layout", "lines")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    layout: _common_pb2.Layout
    lines: _common_pb2.Layout
    def __init__(self, image: _Optional[bytes] = ..., layout: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ..., lines: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ...) -> None: ...

class ReadElementsResponse(_message.Message):
    __slots__ = ("layout",)
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    layout: _common_pb2.Layout
    def __init__(self, layout: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ...) -> None: ...
