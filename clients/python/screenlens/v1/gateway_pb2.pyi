from screenlens.v1 import common_pb2 as _common_pb2
from screenlens.v1 import indexer_pb2 as _indexer_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DetectRequest(_message.Message):
    __slots__ = ("image", "min_score", "style", "text", "scale")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    MIN_SCORE_FIELD_NUMBER: _ClassVar[int]
    STYLE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    min_score: float
    style: str
    text: bool
    scale: float
    def __init__(self, image: _Optional[bytes] = ..., min_score: _Optional[float] = ..., style: _Optional[str] = ..., text: _Optional[bool] = ..., scale: _Optional[float] = ...) -> None: ...

class DetectResponse(_message.Message):
    __slots__ = ("width", "height", "style", "elements", "scale", "device", "rotation", "screen_boxes")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    STYLE_FIELD_NUMBER: _ClassVar[int]
    ELEMENTS_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    ROTATION_FIELD_NUMBER: _ClassVar[int]
    SCREEN_BOXES_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    style: str
    elements: _containers.RepeatedCompositeFieldContainer[_common_pb2.Element]
    scale: float
    device: str
    rotation: int
    screen_boxes: _containers.RepeatedCompositeFieldContainer[_common_pb2.Box]
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., style: _Optional[str] = ..., elements: _Optional[_Iterable[_Union[_common_pb2.Element, _Mapping]]] = ..., scale: _Optional[float] = ..., device: _Optional[str] = ..., rotation: _Optional[int] = ..., screen_boxes: _Optional[_Iterable[_Union[_common_pb2.Box, _Mapping]]] = ...) -> None: ...

class IndexRequest(_message.Message):
    __slots__ = ("image", "source", "defer_text")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    DEFER_TEXT_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    source: str
    defer_text: bool
    def __init__(self, image: _Optional[bytes] = ..., source: _Optional[str] = ..., defer_text: _Optional[bool] = ...) -> None: ...

class IndexResponse(_message.Message):
    __slots__ = ("id", "outcome", "page_ids")
    ID_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    PAGE_IDS_FIELD_NUMBER: _ClassVar[int]
    id: str
    outcome: _common_pb2.IndexOutcome
    page_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[str] = ..., outcome: _Optional[_Union[_common_pb2.IndexOutcome, str]] = ..., page_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class IndexManyRequest(_message.Message):
    __slots__ = ("image", "source", "defer_text")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    DEFER_TEXT_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    source: str
    defer_text: bool
    def __init__(self, image: _Optional[bytes] = ..., source: _Optional[str] = ..., defer_text: _Optional[bool] = ...) -> None: ...

class IndexManyResponse(_message.Message):
    __slots__ = ("id", "outcome", "page", "pages", "error", "error_code")
    ID_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    PAGES_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    ERROR_CODE_FIELD_NUMBER: _ClassVar[int]
    id: str
    outcome: _common_pb2.IndexOutcome
    page: int
    pages: int
    error: str
    error_code: str
    def __init__(self, id: _Optional[str] = ..., outcome: _Optional[_Union[_common_pb2.IndexOutcome, str]] = ..., page: _Optional[int] = ..., pages: _Optional[int] = ..., error: _Optional[str] = ..., error_code: _Optional[str] = ...) -> None: ...

class ImportScreenRequest(_message.Message):
    __slots__ = ("image", "history")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    history: _indexer_pb2.ScreenHistory
    def __init__(self, image: _Optional[bytes] = ..., history: _Optional[_Union[_indexer_pb2.ScreenHistory, _Mapping]] = ...) -> None: ...

class ImportScreenResponse(_message.Message):
    __slots__ = ("id", "outcome")
    ID_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    id: str
    outcome: _common_pb2.IndexOutcome
    def __init__(self, id: _Optional[str] = ..., outcome: _Optional[_Union[_common_pb2.IndexOutcome, str]] = ...) -> None: ...

class AnalyzeRequest(_message.Message):
    __slots__ = ("image", "parts", "style", "k", "search", "score", "beams", "scale")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    STYLE_FIELD_NUMBER: _ClassVar[int]
    K_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    BEAMS_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    parts: _containers.RepeatedScalarFieldContainer[str]
    style: str
    k: int
    search: _common_pb2.SearchOptions
    score: _common_pb2.ScoreOptions
    beams: int
    scale: float
    def __init__(self, image: _Optional[bytes] = ..., parts: _Optional[_Iterable[str]] = ..., style: _Optional[str] = ..., k: _Optional[int] = ..., search: _Optional[_Union[_common_pb2.SearchOptions, _Mapping]] = ..., score: _Optional[_Union[_common_pb2.ScoreOptions, _Mapping]] = ..., beams: _Optional[int] = ..., scale: _Optional[float] = ...) -> None: ...

class AnalyzeResponse(_message.Message):
    __slots__ = ("part", "elements", "text", "similar", "scores", "tree", "alt_text", "error", "error_code")
    PART_FIELD_NUMBER: _ClassVar[int]
    ELEMENTS_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    SIMILAR_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    TREE_FIELD_NUMBER: _ClassVar[int]
    ALT_TEXT_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    ERROR_CODE_FIELD_NUMBER: _ClassVar[int]
    part: str
    elements: DetectResponse
    text: DetectResponse
    similar: SearchResponse
    scores: ScoreResponse
    tree: TreeResponse
    alt_text: AltTextResponse
    error: str
    error_code: str
    def __init__(self, part: _Optional[str] = ..., elements: _Optional[_Union[DetectResponse, _Mapping]] = ..., text: _Optional[_Union[DetectResponse, _Mapping]] = ..., similar: _Optional[_Union[SearchResponse, _Mapping]] = ..., scores: _Optional[_Union[ScoreResponse, _Mapping]] = ..., tree: _Optional[_Union[TreeResponse, _Mapping]] = ..., alt_text: _Optional[_Union[AltTextResponse, _Mapping]] = ..., error: _Optional[str] = ..., error_code: _Optional[str] = ...) -> None: ...

class SearchRequest(_message.Message):
    __slots__ = ("image", "k", "layout", "options")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    K_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    k: int
    layout: _common_pb2.Layout
    options: _common_pb2.SearchOptions
    def __init__(self, image: _Optional[bytes] = ..., k: _Optional[int] = ..., layout: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ..., options: _Optional[_Union[_common_pb2.SearchOptions, _Mapping]] = ...) -> None: ...

class SearchResponse(_message.Message):
    __slots__ = ("hits", "suggestions", "unread", "unverified_ids", "match_count")
    HITS_FIELD_NUMBER: _ClassVar[int]
    SUGGESTIONS_FIELD_NUMBER: _ClassVar[int]
    UNREAD_FIELD_NUMBER: _ClassVar[int]
    UNVERIFIED_IDS_FIELD_NUMBER: _ClassVar[int]
    MATCH_COUNT_FIELD_NUMBER: _ClassVar[int]
    hits: _containers.RepeatedCompositeFieldContainer[_common_pb2.Hit]
    suggestions: _containers.RepeatedCompositeFieldContainer[_common_pb2.Element]
    unread: int
    unverified_ids: _containers.RepeatedScalarFieldContainer[str]
    match_count: int
    def __init__(self, hits: _Optional[_Iterable[_Union[_common_pb2.Hit, _Mapping]]] = ..., suggestions: _Optional[_Iterable[_Union[_common_pb2.Element, _Mapping]]] = ..., unread: _Optional[int] = ..., unverified_ids: _Optional[_Iterable[str]] = ..., match_count: _Optional[int] = ...) -> None: ...

class ScoreRequest(_message.Message):
    __slots__ = ("image", "options")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    options: _common_pb2.ScoreOptions
    def __init__(self, image: _Optional[bytes] = ..., options: _Optional[_Union[_common_pb2.ScoreOptions, _Mapping]] = ...) -> None: ...

class ScoreResponse(_message.Message):
    __slots__ = ("width", "height", "style", "metrics", "scores", "percentiles", "outside", "rated_region", "heat_map")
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
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    STYLE_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    PERCENTILES_FIELD_NUMBER: _ClassVar[int]
    OUTSIDE_FIELD_NUMBER: _ClassVar[int]
    RATED_REGION_FIELD_NUMBER: _ClassVar[int]
    HEAT_MAP_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    style: str
    metrics: _containers.ScalarMap[str, float]
    scores: _containers.MessageMap[str, _common_pb2.Score]
    percentiles: _containers.ScalarMap[str, float]
    outside: str
    rated_region: _common_pb2.Box
    heat_map: bytes
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., style: _Optional[str] = ..., metrics: _Optional[_Mapping[str, float]] = ..., scores: _Optional[_Mapping[str, _common_pb2.Score]] = ..., percentiles: _Optional[_Mapping[str, float]] = ..., outside: _Optional[str] = ..., rated_region: _Optional[_Union[_common_pb2.Box, _Mapping]] = ..., heat_map: _Optional[bytes] = ...) -> None: ...

class TreeRequest(_message.Message):
    __slots__ = ("image", "layout", "style", "beams", "scale")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    STYLE_FIELD_NUMBER: _ClassVar[int]
    BEAMS_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    layout: _common_pb2.Layout
    style: str
    beams: int
    scale: float
    def __init__(self, image: _Optional[bytes] = ..., layout: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ..., style: _Optional[str] = ..., beams: _Optional[int] = ..., scale: _Optional[float] = ...) -> None: ...

class TreeResponse(_message.Message):
    __slots__ = ("width", "height", "style", "root")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    STYLE_FIELD_NUMBER: _ClassVar[int]
    ROOT_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    style: str
    root: _common_pb2.TreeNode
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., style: _Optional[str] = ..., root: _Optional[_Union[_common_pb2.TreeNode, _Mapping]] = ...) -> None: ...

class CodeRequest(_message.Message):
    __slots__ = ("image", "layout", "style", "beams", "target", "scale")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    STYLE_FIELD_NUMBER: _ClassVar[int]
    BEAMS_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    layout: _common_pb2.Layout
    style: str
    beams: int
    target: str
    scale: float
    def __init__(self, image: _Optional[bytes] = ..., layout: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ..., style: _Optional[str] = ..., beams: _Optional[int] = ..., target: _Optional[str] = ..., scale: _Optional[float] = ...) -> None: ...

class CodeResponse(_message.Message):
    __slots__ = ("files",)
    FILES_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedCompositeFieldContainer[_common_pb2.SourceFile]
    def __init__(self, files: _Optional[_Iterable[_Union[_common_pb2.SourceFile, _Mapping]]] = ...) -> None: ...

class AltTextRequest(_message.Message):
    __slots__ = ("image", "hierarchy", "name", "read_as")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    HIERARCHY_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    READ_AS_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    hierarchy: bytes
    name: str
    read_as: str
    def __init__(self, image: _Optional[bytes] = ..., hierarchy: _Optional[bytes] = ..., name: _Optional[str] = ..., read_as: _Optional[str] = ...) -> None: ...

class AltTextResponse(_message.Message):
    __slots__ = ("width", "height", "icons", "unscanned", "diff")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    ICONS_FIELD_NUMBER: _ClassVar[int]
    UNSCANNED_FIELD_NUMBER: _ClassVar[int]
    DIFF_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    icons: _containers.RepeatedCompositeFieldContainer[_common_pb2.IconLabel]
    unscanned: _containers.RepeatedCompositeFieldContainer[_common_pb2.Unscanned]
    diff: bytes
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., icons: _Optional[_Iterable[_Union[_common_pb2.IconLabel, _Mapping]]] = ..., unscanned: _Optional[_Iterable[_Union[_common_pb2.Unscanned, _Mapping]]] = ..., diff: _Optional[bytes] = ...) -> None: ...

class LabelIconsRequest(_message.Message):
    __slots__ = ("icons",)
    ICONS_FIELD_NUMBER: _ClassVar[int]
    icons: _containers.RepeatedCompositeFieldContainer[_common_pb2.IconInContext]
    def __init__(self, icons: _Optional[_Iterable[_Union[_common_pb2.IconInContext, _Mapping]]] = ...) -> None: ...

class LabelIconsResponse(_message.Message):
    __slots__ = ("labels",)
    LABELS_FIELD_NUMBER: _ClassVar[int]
    labels: _containers.RepeatedCompositeFieldContainer[_common_pb2.IconLabel]
    def __init__(self, labels: _Optional[_Iterable[_Union[_common_pb2.IconLabel, _Mapping]]] = ...) -> None: ...

class AuditRequest(_message.Message):
    __slots__ = ("image", "hierarchy", "density")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    HIERARCHY_FIELD_NUMBER: _ClassVar[int]
    DENSITY_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    hierarchy: bytes
    density: float
    def __init__(self, image: _Optional[bytes] = ..., hierarchy: _Optional[bytes] = ..., density: _Optional[float] = ...) -> None: ...

class AuditResponse(_message.Message):
    __slots__ = ("width", "height", "findings", "cannot_tell", "unscanned")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    CANNOT_TELL_FIELD_NUMBER: _ClassVar[int]
    UNSCANNED_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    findings: _containers.RepeatedCompositeFieldContainer[_common_pb2.Finding]
    cannot_tell: _containers.RepeatedCompositeFieldContainer[_common_pb2.Finding]
    unscanned: _containers.RepeatedCompositeFieldContainer[_common_pb2.Unscanned]
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., findings: _Optional[_Iterable[_Union[_common_pb2.Finding, _Mapping]]] = ..., cannot_tell: _Optional[_Iterable[_Union[_common_pb2.Finding, _Mapping]]] = ..., unscanned: _Optional[_Iterable[_Union[_common_pb2.Unscanned, _Mapping]]] = ...) -> None: ...

class ParseRequest(_message.Message):
    __slots__ = ("image", "style", "scale")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    STYLE_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    style: str
    scale: float
    def __init__(self, image: _Optional[bytes] = ..., style: _Optional[str] = ..., scale: _Optional[float] = ...) -> None: ...

class ParseResponse(_message.Message):
    __slots__ = ("width", "height", "style", "targets", "scale", "device", "rotation", "screen_boxes")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    STYLE_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    ROTATION_FIELD_NUMBER: _ClassVar[int]
    SCREEN_BOXES_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    style: str
    targets: _containers.RepeatedCompositeFieldContainer[_common_pb2.Target]
    scale: float
    device: str
    rotation: int
    screen_boxes: _containers.RepeatedCompositeFieldContainer[_common_pb2.Box]
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., style: _Optional[str] = ..., targets: _Optional[_Iterable[_Union[_common_pb2.Target, _Mapping]]] = ..., scale: _Optional[float] = ..., device: _Optional[str] = ..., rotation: _Optional[int] = ..., screen_boxes: _Optional[_Iterable[_Union[_common_pb2.Box, _Mapping]]] = ...) -> None: ...

class PreviewRequest(_message.Message):
    __slots__ = ("image", "max_width", "max_height", "region")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    MAX_WIDTH_FIELD_NUMBER: _ClassVar[int]
    MAX_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    max_width: int
    max_height: int
    region: _common_pb2.Box
    def __init__(self, image: _Optional[bytes] = ..., max_width: _Optional[int] = ..., max_height: _Optional[int] = ..., region: _Optional[_Union[_common_pb2.Box, _Mapping]] = ...) -> None: ...

class PreviewResponse(_message.Message):
    __slots__ = ("jpeg", "width", "height")
    JPEG_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    jpeg: bytes
    width: int
    height: int
    def __init__(self, jpeg: _Optional[bytes] = ..., width: _Optional[int] = ..., height: _Optional[int] = ...) -> None: ...

class ReindexRequest(_message.Message):
    __slots__ = ("only_upgrade",)
    ONLY_UPGRADE_FIELD_NUMBER: _ClassVar[int]
    only_upgrade: bool
    def __init__(self, only_upgrade: _Optional[bool] = ...) -> None: ...

class ReindexResponse(_message.Message):
    __slots__ = ("progress",)
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    progress: _common_pb2.ReindexProgress
    def __init__(self, progress: _Optional[_Union[_common_pb2.ReindexProgress, _Mapping]] = ...) -> None: ...

class ReadTextRequest(_message.Message):
    __slots__ = ("include_outdated",)
    INCLUDE_OUTDATED_FIELD_NUMBER: _ClassVar[int]
    include_outdated: bool
    def __init__(self, include_outdated: _Optional[bool] = ...) -> None: ...

class ReadTextResponse(_message.Message):
    __slots__ = ("unread", "outdated_texts")
    UNREAD_FIELD_NUMBER: _ClassVar[int]
    OUTDATED_TEXTS_FIELD_NUMBER: _ClassVar[int]
    unread: int
    outdated_texts: int
    def __init__(self, unread: _Optional[int] = ..., outdated_texts: _Optional[int] = ...) -> None: ...
