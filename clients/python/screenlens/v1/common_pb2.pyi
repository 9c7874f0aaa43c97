from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class IndexOutcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    INDEX_OUTCOME_UNSPECIFIED: _ClassVar[IndexOutcome]
    INDEX_OUTCOME_ADDED: _ClassVar[IndexOutcome]
    INDEX_OUTCOME_KNOWN: _ClassVar[IndexOutcome]
    INDEX_OUTCOME_REPLACED: _ClassVar[IndexOutcome]
INDEX_OUTCOME_UNSPECIFIED: IndexOutcome
INDEX_OUTCOME_ADDED: IndexOutcome
INDEX_OUTCOME_KNOWN: IndexOutcome
INDEX_OUTCOME_REPLACED: IndexOutcome

class Box(_message.Message):
    __slots__ = ("left", "top", "right", "bottom")
    LEFT_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    RIGHT_FIELD_NUMBER: _ClassVar[int]
    BOTTOM_FIELD_NUMBER: _ClassVar[int]
    left: float
    top: float
    right: float
    bottom: float
    def __init__(self, left: _Optional[float] = ..., top: _Optional[float] = ..., right: _Optional[float] = ..., bottom: _Optional[float] = ...) -> None: ...

class Element(_message.Message):
    __slots__ = ("kind", "score", "box", "text", "interactive", "checked", "selected", "disabled")
    KIND_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    INTERACTIVE_FIELD_NUMBER: _ClassVar[int]
    CHECKED_FIELD_NUMBER: _ClassVar[int]
    SELECTED_FIELD_NUMBER: _ClassVar[int]
    DISABLED_FIELD_NUMBER: _ClassVar[int]
    kind: str
    score: float
    box: Box
    text: str
    interactive: bool
    checked: bool
    selected: bool
    disabled: bool
    def __init__(self, kind: _Optional[str] = ..., score: _Optional[float] = ..., box: _Optional[_Union[Box, _Mapping]] = ..., text: _Optional[str] = ..., interactive: _Optional[bool] = ..., checked: _Optional[bool] = ..., selected: _Optional[bool] = ..., disabled: _Optional[bool] = ...) -> None: ...

class Layout(_message.Message):
    __slots__ = ("width", "height", "style", "elements", "model", "sights", "scale", "device", "rotation", "screen_boxes")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    STYLE_FIELD_NUMBER: _ClassVar[int]
    ELEMENTS_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SIGHTS_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    ROTATION_FIELD_NUMBER: _ClassVar[int]
    SCREEN_BOXES_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    style: str
    elements: _containers.RepeatedCompositeFieldContainer[Element]
    model: str
    sights: _containers.RepeatedCompositeFieldContainer[Sight]
    scale: float
    device: str
    rotation: int
    screen_boxes: _containers.RepeatedCompositeFieldContainer[Box]
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., style: _Optional[str] = ..., elements: _Optional[_Iterable[_Union[Element, _Mapping]]] = ..., model: _Optional[str] = ..., sights: _Optional[_Iterable[_Union[Sight, _Mapping]]] = ..., scale: _Optional[float] = ..., device: _Optional[str] = ..., rotation: _Optional[int] = ..., screen_boxes: _Optional[_Iterable[_Union[Box, _Mapping]]] = ...) -> None: ...

class Sight(_message.Message):
    __slots__ = ("region", "glance", "features")
    REGION_FIELD_NUMBER: _ClassVar[int]
    GLANCE_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    region: Box
    glance: bytes
    features: bytes
    def __init__(self, region: _Optional[_Union[Box, _Mapping]] = ..., glance: _Optional[bytes] = ..., features: _Optional[bytes] = ...) -> None: ...

class Constraints(_message.Message):
    __slots__ = ("words", "colours", "tone", "kinds", "without_kinds", "style", "tags", "match_prefixes", "any_colours", "any_kinds", "any_styles", "any_tags")
    WORDS_FIELD_NUMBER: _ClassVar[int]
    COLOURS_FIELD_NUMBER: _ClassVar[int]
    TONE_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    WITHOUT_KINDS_FIELD_NUMBER: _ClassVar[int]
    STYLE_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    MATCH_PREFIXES_FIELD_NUMBER: _ClassVar[int]
    ANY_COLOURS_FIELD_NUMBER: _ClassVar[int]
    ANY_KINDS_FIELD_NUMBER: _ClassVar[int]
    ANY_STYLES_FIELD_NUMBER: _ClassVar[int]
    ANY_TAGS_FIELD_NUMBER: _ClassVar[int]
    words: str
    colours: _containers.RepeatedScalarFieldContainer[str]
    tone: str
    kinds: _containers.RepeatedScalarFieldContainer[str]
    without_kinds: _containers.RepeatedScalarFieldContainer[str]
    style: str
    tags: _containers.RepeatedScalarFieldContainer[str]
    match_prefixes: bool
    any_colours: _containers.RepeatedScalarFieldContainer[str]
    any_kinds: _containers.RepeatedScalarFieldContainer[str]
    any_styles: _containers.RepeatedScalarFieldContainer[str]
    any_tags: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, words: _Optional[str] = ..., colours: _Optional[_Iterable[str]] = ..., tone: _Optional[str] = ..., kinds: _Optional[_Iterable[str]] = ..., without_kinds: _Optional[_Iterable[str]] = ..., style: _Optional[str] = ..., tags: _Optional[_Iterable[str]] = ..., match_prefixes: _Optional[bool] = ..., any_colours: _Optional[_Iterable[str]] = ..., any_kinds: _Optional[_Iterable[str]] = ..., any_styles: _Optional[_Iterable[str]] = ..., any_tags: _Optional[_Iterable[str]] = ...) -> None: ...

class SearchOptions(_message.Message):
    __slots__ = ("constraints", "like", "looks", "partial", "keep_duplicates", "count_matches", "describe")
    CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    LIKE_FIELD_NUMBER: _ClassVar[int]
    LOOKS_FIELD_NUMBER: _ClassVar[int]
    PARTIAL_FIELD_NUMBER: _ClassVar[int]
    KEEP_DUPLICATES_FIELD_NUMBER: _ClassVar[int]
    COUNT_MATCHES_FIELD_NUMBER: _ClassVar[int]
    DESCRIBE_FIELD_NUMBER: _ClassVar[int]
    constraints: Constraints
    like: str
    looks: float
    partial: bool
    keep_duplicates: bool
    count_matches: bool
    describe: str
    def __init__(self, constraints: _Optional[_Union[Constraints, _Mapping]] = ..., like: _Optional[str] = ..., looks: _Optional[float] = ..., partial: _Optional[bool] = ..., keep_duplicates: _Optional[bool] = ..., count_matches: _Optional[bool] = ..., describe: _Optional[str] = ...) -> None: ...

class Hit(_message.Message):
    __slots__ = ("id", "source", "distance", "page", "region", "matches", "duplicates", "width", "height", "locations")
    ID_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    MATCHES_FIELD_NUMBER: _ClassVar[int]
    DUPLICATES_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    LOCATIONS_FIELD_NUMBER: _ClassVar[int]
    id: str
    source: str
    distance: float
    page: int
    region: Box
    matches: _containers.RepeatedCompositeFieldContainer[Match]
    duplicates: _containers.RepeatedCompositeFieldContainer[Duplicate]
    width: int
    height: int
    locations: _containers.RepeatedCompositeFieldContainer[Location]
    def __init__(self, id: _Optional[str] = ..., source: _Optional[str] = ..., distance: _Optional[float] = ..., page: _Optional[int] = ..., region: _Optional[_Union[Box, _Mapping]] = ..., matches: _Optional[_Iterable[_Union[Match, _Mapping]]] = ..., duplicates: _Optional[_Iterable[_Union[Duplicate, _Mapping]]] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., locations: _Optional[_Iterable[_Union[Location, _Mapping]]] = ...) -> None: ...

class Location(_message.Message):
    __slots__ = ("source", "page")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    source: str
    page: int
    def __init__(self, source: _Optional[str] = ..., page: _Optional[int] = ...) -> None: ...

class Match(_message.Message):
    __slots__ = ("query", "hit", "attribute")
    QUERY_FIELD_NUMBER: _ClassVar[int]
    HIT_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTE_FIELD_NUMBER: _ClassVar[int]
    query: Element
    hit: Element
    attribute: str
    def __init__(self, query: _Optional[_Union[Element, _Mapping]] = ..., hit: _Optional[_Union[Element, _Mapping]] = ..., attribute: _Optional[str] = ...) -> None: ...

class Duplicate(_message.Message):
    __slots__ = ("id", "source", "page", "locations")
    ID_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    LOCATIONS_FIELD_NUMBER: _ClassVar[int]
    id: str
    source: str
    page: int
    locations: _containers.RepeatedCompositeFieldContainer[Location]
    def __init__(self, id: _Optional[str] = ..., source: _Optional[str] = ..., page: _Optional[int] = ..., locations: _Optional[_Iterable[_Union[Location, _Mapping]]] = ...) -> None: ...

class ReindexProgress(_message.Message):
    __slots__ = ("done", "total", "finished")
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    done: int
    total: int
    finished: bool
    def __init__(self, done: _Optional[int] = ..., total: _Optional[int] = ..., finished: _Optional[bool] = ...) -> None: ...

class ScoreOptions(_message.Message):
    __slots__ = ("all_metrics", "heat_map", "metrics_only", "ignore_profile")
    ALL_METRICS_FIELD_NUMBER: _ClassVar[int]
    HEAT_MAP_FIELD_NUMBER: _ClassVar[int]
    METRICS_ONLY_FIELD_NUMBER: _ClassVar[int]
    IGNORE_PROFILE_FIELD_NUMBER: _ClassVar[int]
    all_metrics: bool
    heat_map: bool
    metrics_only: bool
    ignore_profile: bool
    def __init__(self, all_metrics: _Optional[bool] = ..., heat_map: _Optional[bool] = ..., metrics_only: _Optional[bool] = ..., ignore_profile: _Optional[bool] = ...) -> None: ...

class Score(_message.Message):
    __slots__ = ("value", "low", "high", "percentile", "drivers")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    PERCENTILE_FIELD_NUMBER: _ClassVar[int]
    DRIVERS_FIELD_NUMBER: _ClassVar[int]
    value: float
    low: float
    high: float
    percentile: float
    drivers: _containers.RepeatedCompositeFieldContainer[Driver]
    def __init__(self, value: _Optional[float] = ..., low: _Optional[float] = ..., high: _Optional[float] = ..., percentile: _Optional[float] = ..., drivers: _Optional[_Iterable[_Union[Driver, _Mapping]]] = ...) -> None: ...

class Driver(_message.Message):
    __slots__ = ("metric", "effect")
    METRIC_FIELD_NUMBER: _ClassVar[int]
    EFFECT_FIELD_NUMBER: _ClassVar[int]
    metric: str
    effect: float
    def __init__(self, metric: _Optional[str] = ..., effect: _Optional[float] = ...) -> None: ...

class TreeNode(_message.Message):
    __slots__ = ("type", "kind", "box", "text", "children", "is_item", "columns", "interactive", "checked", "selected", "disabled")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    CHILDREN_FIELD_NUMBER: _ClassVar[int]
    IS_ITEM_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    INTERACTIVE_FIELD_NUMBER: _ClassVar[int]
    CHECKED_FIELD_NUMBER: _ClassVar[int]
    SELECTED_FIELD_NUMBER: _ClassVar[int]
    DISABLED_FIELD_NUMBER: _ClassVar[int]
    type: str
    kind: str
    box: Box
    text: str
    children: _containers.RepeatedCompositeFieldContainer[TreeNode]
    is_item: bool
    columns: int
    interactive: bool
    checked: bool
    selected: bool
    disabled: bool
    def __init__(self, type: _Optional[str] = ..., kind: _Optional[str] = ..., box: _Optional[_Union[Box, _Mapping]] = ..., text: _Optional[str] = ..., children: _Optional[_Iterable[_Union[TreeNode, _Mapping]]] = ..., is_item: _Optional[bool] = ..., columns: _Optional[int] = ..., interactive: _Optional[bool] = ..., checked: _Optional[bool] = ..., selected: _Optional[bool] = ..., disabled: _Optional[bool] = ...) -> None: ...

class SourceFile(_message.Message):
    __slots__ = ("path", "content")
    PATH_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    path: str
    content: bytes
    def __init__(self, path: _Optional[str] = ..., content: _Optional[bytes] = ...) -> None: ...

class IconInContext(_message.Message):
    __slots__ = ("image", "class_name", "resource_id", "drawable", "text", "screen", "tappable", "parent", "siblings")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    CLASS_NAME_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_ID_FIELD_NUMBER: _ClassVar[int]
    DRAWABLE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    SCREEN_FIELD_NUMBER: _ClassVar[int]
    TAPPABLE_FIELD_NUMBER: _ClassVar[int]
    PARENT_FIELD_NUMBER: _ClassVar[int]
    SIBLINGS_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    class_name: str
    resource_id: str
    drawable: str
    text: str
    screen: str
    tappable: bool
    parent: Neighbour
    siblings: _containers.RepeatedCompositeFieldContainer[Neighbour]
    def __init__(self, image: _Optional[bytes] = ..., class_name: _Optional[str] = ..., resource_id: _Optional[str] = ..., drawable: _Optional[str] = ..., text: _Optional[str] = ..., screen: _Optional[str] = ..., tappable: _Optional[bool] = ..., parent: _Optional[_Union[Neighbour, _Mapping]] = ..., siblings: _Optional[_Iterable[_Union[Neighbour, _Mapping]]] = ...) -> None: ...

class Neighbour(_message.Message):
    __slots__ = ("class_name", "resource_id", "text")
    CLASS_NAME_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    class_name: str
    resource_id: str
    text: str
    def __init__(self, class_name: _Optional[str] = ..., resource_id: _Optional[str] = ..., text: _Optional[str] = ...) -> None: ...

class IconLabel(_message.Message):
    __slots__ = ("id", "box", "alt_text", "confidence", "name", "decorative", "existing", "error", "file", "line", "review")
    ID_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    ALT_TEXT_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    DECORATIVE_FIELD_NUMBER: _ClassVar[int]
    EXISTING_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    REVIEW_FIELD_NUMBER: _ClassVar[int]
    id: str
    box: Box
    alt_text: str
    confidence: float
    name: str
    decorative: bool
    existing: str
    error: str
    file: str
    line: int
    review: str
    def __init__(self, id: _Optional[str] = ..., box: _Optional[_Union[Box, _Mapping]] = ..., alt_text: _Optional[str] = ..., confidence: _Optional[float] = ..., name: _Optional[str] = ..., decorative: _Optional[bool] = ..., existing: _Optional[str] = ..., error: _Optional[str] = ..., file: _Optional[str] = ..., line: _Optional[int] = ..., review: _Optional[str] = ...) -> None: ...

class Finding(_message.Message):
    __slots__ = ("rule", "message", "fix", "id", "box", "file", "line")
    RULE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    FIX_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    rule: str
    message: str
    fix: str
    id: str
    box: Box
    file: str
    line: int
    def __init__(self, rule: _Optional[str] = ..., message: _Optional[str] = ..., fix: _Optional[str] = ..., id: _Optional[str] = ..., box: _Optional[_Union[Box, _Mapping]] = ..., file: _Optional[str] = ..., line: _Optional[int] = ...) -> None: ...

class Unscanned(_message.Message):
    __slots__ = ("file", "line", "reason")
    FILE_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    file: str
    line: int
    reason: str
    def __init__(self, file: _Optional[str] = ..., line: _Optional[int] = ..., reason: _Optional[str] = ...) -> None: ...

class Target(_message.Message):
    __slots__ = ("id", "kind", "label", "interactive", "box", "point", "checked", "selected", "disabled")
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    INTERACTIVE_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    POINT_FIELD_NUMBER: _ClassVar[int]
    CHECKED_FIELD_NUMBER: _ClassVar[int]
    SELECTED_FIELD_NUMBER: _ClassVar[int]
    DISABLED_FIELD_NUMBER: _ClassVar[int]
    id: int
    kind: str
    label: str
    interactive: bool
    box: Box
    point: Point
    checked: bool
    selected: bool
    disabled: bool
    def __init__(self, id: _Optional[int] = ..., kind: _Optional[str] = ..., label: _Optional[str] = ..., interactive: _Optional[bool] = ..., box: _Optional[_Union[Box, _Mapping]] = ..., point: _Optional[_Union[Point, _Mapping]] = ..., checked: _Optional[bool] = ..., selected: _Optional[bool] = ..., disabled: _Optional[bool] = ...) -> None: ...

class Point(_message.Message):
    __slots__ = ("x", "y")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    x: int
    y: int
    def __init__(self, x: _Optional[int] = ..., y: _Optional[int] = ...) -> None: ...
