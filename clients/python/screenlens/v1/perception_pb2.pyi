from screenlens.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class AssessRequest(_message.Message):
    __slots__ = ("image", "layout", "options")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    layout: _common_pb2.Layout
    options: _common_pb2.ScoreOptions
    def __init__(self, image: _Optional[bytes] = ..., layout: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ..., options: _Optional[_Union[_common_pb2.ScoreOptions, _Mapping]] = ...) -> None: ...

class AssessResponse(_message.Message):
    __slots__ = ("metrics", "scores", "percentiles", "outside", "rated_region", "heat_map")
    class MetricsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class ScoresEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _common_pb2.Score
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_common_pb2.Score, _Mapping]] = ...) -> None: ...
    class PercentilesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    METRICS_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    PERCENTILES_FIELD_NUMBER: _ClassVar[int]
    OUTSIDE_FIELD_NUMBER: _ClassVar[int]
    RATED_REGION_FIELD_NUMBER: _ClassVar[int]
    HEAT_MAP_FIELD_NUMBER: _ClassVar[int]
    metrics: _containers.ScalarMap[str, float]
    scores: _containers.MessageMap[str, _common_pb2.Score]
    percentiles: _containers.ScalarMap[str, float]
    outside: str
    rated_region: _common_pb2.Box
    heat_map: bytes
    def __init__(self, metrics: _Optional[_Mapping[str, float]] = ..., scores: _Optional[_Mapping[str, _common_pb2.Score]] = ..., percentiles: _Optional[_Mapping[str, float]] = ..., outside: _Optional[str] = ..., rated_region: _Optional[_Union[_common_pb2.Box, _Mapping]] = ..., heat_map: _Optional[bytes] = ...) -> None: ...
