from screenlens.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class BuildTreeRequest(_message.Message):
    __slots__ = ("image", "layout", "beams")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    BEAMS_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    layout: _common_pb2.Layout
    beams: int
    def __init__(self, image: _Optional[bytes] = ..., layout: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ..., beams: _Optional[int] = ...) -> None: ...

class BuildTreeResponse(_message.Message):
    __slots__ = ("root",)
    ROOT_FIELD_NUMBER: _ClassVar[int]
    root: _common_pb2.TreeNode
    def __init__(self, root: _Optional[_Union[_common_pb2.TreeNode, _Mapping]] = ...) -> None: ...

class WriteCodeRequest(_message.Message):
    __slots__ = ("image", "layout", "beams", "target")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    BEAMS_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    layout: _common_pb2.Layout
    beams: int
    target: str
    def __init__(self, image: _Optional[bytes] = ..., layout: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ..., beams: _Optional[int] = ..., target: _Optional[str] = ...) -> None: ...

class WriteCodeResponse(_message.Message):
    __slots__ = ("files",)
    FILES_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedCompositeFieldContainer[_common_pb2.SourceFile]
    def __init__(self, files: _Optional[_Iterable[_Union[_common_pb2.SourceFile, _Mapping]]] = ...) -> None: ...

class DescribePictureRequest(_message.Message):
    __slots__ = ("image", "layout", "hierarchy", "name", "read_as")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    HIERARCHY_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    READ_AS_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    layout: _common_pb2.Layout
    hierarchy: bytes
    name: str
    read_as: str
    def __init__(self, image: _Optional[bytes] = ..., layout: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ..., hierarchy: _Optional[bytes] = ..., name: _Optional[str] = ..., read_as: _Optional[str] = ...) -> None: ...

class DescribePictureResponse(_message.Message):
    __slots__ = ("icons",)
    ICONS_FIELD_NUMBER: _ClassVar[int]
    icons: _containers.RepeatedCompositeFieldContainer[_common_pb2.IconLabel]
    def __init__(self, icons: _Optional[_Iterable[_Union[_common_pb2.IconLabel, _Mapping]]] = ...) -> None: ...

class DescribeIconsRequest(_message.Message):
    __slots__ = ("icons",)
    ICONS_FIELD_NUMBER: _ClassVar[int]
    icons: _containers.RepeatedCompositeFieldContainer[_common_pb2.IconInContext]
    def __init__(self, icons: _Optional[_Iterable[_Union[_common_pb2.IconInContext, _Mapping]]] = ...) -> None: ...

class DescribeIconsResponse(_message.Message):
    __slots__ = ("labels",)
    LABELS_FIELD_NUMBER: _ClassVar[int]
    labels: _containers.RepeatedCompositeFieldContainer[_common_pb2.IconLabel]
    def __init__(self, labels: _Optional[_Iterable[_Union[_common_pb2.IconLabel, _Mapping]]] = ...) -> None: ...

class CheckScreenRequest(_message.Message):
    __slots__ = ("image", "layout", "hierarchy", "density")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    HIERARCHY_FIELD_NUMBER: _ClassVar[int]
    DENSITY_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    layout: _common_pb2.Layout
    hierarchy: bytes
    density: float
    def __init__(self, image: _Optional[bytes] = ..., layout: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ..., hierarchy: _Optional[bytes] = ..., density: _Optional[float] = ...) -> None: ...

class CheckScreenResponse(_message.Message):
    __slots__ = ("findings", "cannot_tell")
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    CANNOT_TELL_FIELD_NUMBER: _ClassVar[int]
    findings: _containers.RepeatedCompositeFieldContainer[_common_pb2.Finding]
    cannot_tell: _containers.RepeatedCompositeFieldContainer[_common_pb2.Finding]
    def __init__(self, findings: _Optional[_Iterable[_Union[_common_pb2.Finding, _Mapping]]] = ..., cannot_tell: _Optional[_Iterable[_Union[_common_pb2.Finding, _Mapping]]] = ...) -> None: ...

class ListTargetsRequest(_message.Message):
    __slots__ = ("image", "layout")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    layout: _common_pb2.Layout
    def __init__(self, image: _Optional[bytes] = ..., layout: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ...) -> None: ...

class ListTargetsResponse(_message.Message):
    __slots__ = ("targets",)
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    targets: _containers.RepeatedCompositeFieldContainer[_common_pb2.Target]
    def __init__(self, targets: _Optional[_Iterable[_Union[_common_pb2.Target, _Mapping]]] = ...) -> None: ...
