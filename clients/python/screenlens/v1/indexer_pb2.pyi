import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from screenlens.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Screen(_message.Message):
    __slots__ = ("id", "source", "width", "height", "added", "replaced", "page", "tags", "locations")
    ID_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    ADDED_FIELD_NUMBER: _ClassVar[int]
    REPLACED_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    LOCATIONS_FIELD_NUMBER: _ClassVar[int]
    id: str
    source: str
    width: int
    height: int
    added: _timestamp_pb2.Timestamp
    replaced: bool
    page: int
    tags: _containers.RepeatedScalarFieldContainer[str]
    locations: _containers.RepeatedCompositeFieldContainer[_common_pb2.Location]
    def __init__(self, id: _Optional[str] = ..., source: _Optional[str] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., added: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., replaced: _Optional[bool] = ..., page: _Optional[int] = ..., tags: _Optional[_Iterable[str]] = ..., locations: _Optional[_Iterable[_Union[_common_pb2.Location, _Mapping]]] = ...) -> None: ...

class AddScreenRequest(_message.Message):
    __slots__ = ("image", "source", "layout", "page", "history", "text")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    source: str
    layout: _common_pb2.Layout
    page: DocumentPage
    history: ScreenHistory
    text: _common_pb2.Layout
    def __init__(self, image: _Optional[bytes] = ..., source: _Optional[str] = ..., layout: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ..., page: _Optional[_Union[DocumentPage, _Mapping]] = ..., history: _Optional[_Union[ScreenHistory, _Mapping]] = ..., text: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ...) -> None: ...

class ScreenHistory(_message.Message):
    __slots__ = ("added", "files", "tags", "text", "volumes")
    ADDED_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    VOLUMES_FIELD_NUMBER: _ClassVar[int]
    added: _timestamp_pb2.Timestamp
    files: _containers.RepeatedCompositeFieldContainer[HoldingFile]
    tags: _containers.RepeatedScalarFieldContainer[str]
    text: _common_pb2.Layout
    volumes: _containers.RepeatedCompositeFieldContainer[SourceVolume]
    def __init__(self, added: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., files: _Optional[_Iterable[_Union[HoldingFile, _Mapping]]] = ..., tags: _Optional[_Iterable[str]] = ..., text: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ..., volumes: _Optional[_Iterable[_Union[SourceVolume, _Mapping]]] = ...) -> None: ...

class SourceVolume(_message.Message):
    __slots__ = ("source", "volume")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    VOLUME_FIELD_NUMBER: _ClassVar[int]
    source: str
    volume: str
    def __init__(self, source: _Optional[str] = ..., volume: _Optional[str] = ...) -> None: ...

class HoldingFile(_message.Message):
    __slots__ = ("source", "digest", "page", "pages", "current")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    PAGES_FIELD_NUMBER: _ClassVar[int]
    CURRENT_FIELD_NUMBER: _ClassVar[int]
    source: str
    digest: bytes
    page: int
    pages: int
    current: bool
    def __init__(self, source: _Optional[str] = ..., digest: _Optional[bytes] = ..., page: _Optional[int] = ..., pages: _Optional[int] = ..., current: _Optional[bool] = ...) -> None: ...

class DocumentPage(_message.Message):
    __slots__ = ("digest", "number", "count")
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    digest: bytes
    number: int
    count: int
    def __init__(self, digest: _Optional[bytes] = ..., number: _Optional[int] = ..., count: _Optional[int] = ...) -> None: ...

class AddScreenResponse(_message.Message):
    __slots__ = ("id", "outcome")
    ID_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    id: str
    outcome: _common_pb2.IndexOutcome
    def __init__(self, id: _Optional[str] = ..., outcome: _Optional[_Union[_common_pb2.IndexOutcome, str]] = ...) -> None: ...

class FindNearestRequest(_message.Message):
    __slots__ = ("layout", "k", "options")
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    K_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    layout: _common_pb2.Layout
    k: int
    options: _common_pb2.SearchOptions
    def __init__(self, layout: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ..., k: _Optional[int] = ..., options: _Optional[_Union[_common_pb2.SearchOptions, _Mapping]] = ...) -> None: ...

class FindNearestResponse(_message.Message):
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

class ScreenLayout(_message.Message):
    __slots__ = ("id", "layout")
    ID_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    id: str
    layout: _common_pb2.Layout
    def __init__(self, id: _Optional[str] = ..., layout: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ...) -> None: ...

class AdvanceReindexRequest(_message.Message):
    __slots__ = ("detector", "only_upgrade", "layouts")
    DETECTOR_FIELD_NUMBER: _ClassVar[int]
    ONLY_UPGRADE_FIELD_NUMBER: _ClassVar[int]
    LAYOUTS_FIELD_NUMBER: _ClassVar[int]
    detector: str
    only_upgrade: bool
    layouts: _containers.RepeatedCompositeFieldContainer[ScreenLayout]
    def __init__(self, detector: _Optional[str] = ..., only_upgrade: _Optional[bool] = ..., layouts: _Optional[_Iterable[_Union[ScreenLayout, _Mapping]]] = ...) -> None: ...

class AdvanceReindexResponse(_message.Message):
    __slots__ = ("progress", "next_ids")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    NEXT_IDS_FIELD_NUMBER: _ClassVar[int]
    progress: _common_pb2.ReindexProgress
    next_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, progress: _Optional[_Union[_common_pb2.ReindexProgress, _Mapping]] = ..., next_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class AdvanceReadingRequest(_message.Message):
    __slots__ = ("layouts", "include_outdated")
    LAYOUTS_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_OUTDATED_FIELD_NUMBER: _ClassVar[int]
    layouts: _containers.RepeatedCompositeFieldContainer[ScreenLayout]
    include_outdated: bool
    def __init__(self, layouts: _Optional[_Iterable[_Union[ScreenLayout, _Mapping]]] = ..., include_outdated: _Optional[bool] = ...) -> None: ...

class AdvanceReadingResponse(_message.Message):
    __slots__ = ("unread", "next_ids", "outdated_texts")
    UNREAD_FIELD_NUMBER: _ClassVar[int]
    NEXT_IDS_FIELD_NUMBER: _ClassVar[int]
    OUTDATED_TEXTS_FIELD_NUMBER: _ClassVar[int]
    unread: int
    next_ids: _containers.RepeatedScalarFieldContainer[str]
    outdated_texts: int
    def __init__(self, unread: _Optional[int] = ..., next_ids: _Optional[_Iterable[str]] = ..., outdated_texts: _Optional[int] = ...) -> None: ...

class RecogniseFileRequest(_message.Message):
    __slots__ = ("digest", "source")
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    digest: bytes
    source: str
    def __init__(self, digest: _Optional[bytes] = ..., source: _Optional[str] = ...) -> None: ...

class RecogniseFileResponse(_message.Message):
    __slots__ = ("id", "outcome", "page_ids")
    ID_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    PAGE_IDS_FIELD_NUMBER: _ClassVar[int]
    id: str
    outcome: _common_pb2.IndexOutcome
    page_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[str] = ..., outcome: _Optional[_Union[_common_pb2.IndexOutcome, str]] = ..., page_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class FinishIndexingRequest(_message.Message):
    __slots__ = ("sources",)
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    sources: _containers.RepeatedCompositeFieldContainer[SourceVolume]
    def __init__(self, sources: _Optional[_Iterable[_Union[SourceVolume, _Mapping]]] = ...) -> None: ...

class FinishIndexingResponse(_message.Message):
    __slots__ = ("shared_ids",)
    SHARED_IDS_FIELD_NUMBER: _ClassVar[int]
    shared_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, shared_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class ForgetFilesRequest(_message.Message):
    __slots__ = ("id", "files")
    ID_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    id: str
    files: _containers.RepeatedCompositeFieldContainer[HoldingFile]
    def __init__(self, id: _Optional[str] = ..., files: _Optional[_Iterable[_Union[HoldingFile, _Mapping]]] = ...) -> None: ...

class ForgetFilesResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ScreenFilter(_message.Message):
    __slots__ = ("tags", "any_tags", "directory", "name", "exclude_replaced")
    TAGS_FIELD_NUMBER: _ClassVar[int]
    ANY_TAGS_FIELD_NUMBER: _ClassVar[int]
    DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_REPLACED_FIELD_NUMBER: _ClassVar[int]
    tags: _containers.RepeatedScalarFieldContainer[str]
    any_tags: _containers.RepeatedScalarFieldContainer[str]
    directory: str
    name: str
    exclude_replaced: bool
    def __init__(self, tags: _Optional[_Iterable[str]] = ..., any_tags: _Optional[_Iterable[str]] = ..., directory: _Optional[str] = ..., name: _Optional[str] = ..., exclude_replaced: _Optional[bool] = ...) -> None: ...

class ListScreensRequest(_message.Message):
    __slots__ = ("page_size", "page_token", "newest_first", "filter", "order", "descending", "count_matches")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    NEWEST_FIRST_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    DESCENDING_FIELD_NUMBER: _ClassVar[int]
    COUNT_MATCHES_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    newest_first: bool
    filter: ScreenFilter
    order: str
    descending: bool
    count_matches: bool
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., newest_first: _Optional[bool] = ..., filter: _Optional[_Union[ScreenFilter, _Mapping]] = ..., order: _Optional[str] = ..., descending: _Optional[bool] = ..., count_matches: _Optional[bool] = ...) -> None: ...

class ListScreensResponse(_message.Message):
    __slots__ = ("screens", "next_page_token", "match_count")
    SCREENS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    MATCH_COUNT_FIELD_NUMBER: _ClassVar[int]
    screens: _containers.RepeatedCompositeFieldContainer[Screen]
    next_page_token: str
    match_count: int
    def __init__(self, screens: _Optional[_Iterable[_Union[Screen, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., match_count: _Optional[int] = ...) -> None: ...

class Facet(_message.Message):
    __slots__ = ("name", "screen_count")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SCREEN_COUNT_FIELD_NUMBER: _ClassVar[int]
    name: str
    screen_count: int
    def __init__(self, name: _Optional[str] = ..., screen_count: _Optional[int] = ...) -> None: ...

class ListTagsRequest(_message.Message):
    __slots__ = ("page_size", "page_token", "filter")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    filter: ScreenFilter
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., filter: _Optional[_Union[ScreenFilter, _Mapping]] = ...) -> None: ...

class ListTagsResponse(_message.Message):
    __slots__ = ("tags", "next_page_token")
    TAGS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    tags: _containers.RepeatedCompositeFieldContainer[Facet]
    next_page_token: str
    def __init__(self, tags: _Optional[_Iterable[_Union[Facet, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class ListDirectoriesRequest(_message.Message):
    __slots__ = ("page_size", "page_token", "filter")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    filter: ScreenFilter
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., filter: _Optional[_Union[ScreenFilter, _Mapping]] = ...) -> None: ...

class ListDirectoriesResponse(_message.Message):
    __slots__ = ("directories", "next_page_token")
    DIRECTORIES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    directories: _containers.RepeatedCompositeFieldContainer[Facet]
    next_page_token: str
    def __init__(self, directories: _Optional[_Iterable[_Union[Facet, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class GetScreenRequest(_message.Message):
    __slots__ = ("id", "include_image", "include_history", "include_versions")
    ID_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_IMAGE_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_HISTORY_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_VERSIONS_FIELD_NUMBER: _ClassVar[int]
    id: str
    include_image: bool
    include_history: bool
    include_versions: bool
    def __init__(self, id: _Optional[str] = ..., include_image: _Optional[bool] = ..., include_history: _Optional[bool] = ..., include_versions: _Optional[bool] = ...) -> None: ...

class GetScreenResponse(_message.Message):
    __slots__ = ("screen", "elements", "thumbnail", "image", "texts", "history", "earlier_versions")
    SCREEN_FIELD_NUMBER: _ClassVar[int]
    ELEMENTS_FIELD_NUMBER: _ClassVar[int]
    THUMBNAIL_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    EARLIER_VERSIONS_FIELD_NUMBER: _ClassVar[int]
    screen: Screen
    elements: _containers.RepeatedCompositeFieldContainer[_common_pb2.Element]
    thumbnail: bytes
    image: bytes
    texts: _containers.RepeatedCompositeFieldContainer[_common_pb2.Element]
    history: ScreenHistory
    earlier_versions: _containers.RepeatedCompositeFieldContainer[Screen]
    def __init__(self, screen: _Optional[_Union[Screen, _Mapping]] = ..., elements: _Optional[_Iterable[_Union[_common_pb2.Element, _Mapping]]] = ..., thumbnail: _Optional[bytes] = ..., image: _Optional[bytes] = ..., texts: _Optional[_Iterable[_Union[_common_pb2.Element, _Mapping]]] = ..., history: _Optional[_Union[ScreenHistory, _Mapping]] = ..., earlier_versions: _Optional[_Iterable[_Union[Screen, _Mapping]]] = ...) -> None: ...

class DeleteScreensRequest(_message.Message):
    __slots__ = ("ids",)
    IDS_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, ids: _Optional[_Iterable[str]] = ...) -> None: ...

class DeleteScreensResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class TagScreensRequest(_message.Message):
    __slots__ = ("ids", "add", "remove")
    IDS_FIELD_NUMBER: _ClassVar[int]
    ADD_FIELD_NUMBER: _ClassVar[int]
    REMOVE_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[str]
    add: _containers.RepeatedScalarFieldContainer[str]
    remove: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, ids: _Optional[_Iterable[str]] = ..., add: _Optional[_Iterable[str]] = ..., remove: _Optional[_Iterable[str]] = ...) -> None: ...

class TagScreensResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListDuplicatesRequest(_message.Message):
    __slots__ = ("page_token",)
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    page_token: str
    def __init__(self, page_token: _Optional[str] = ...) -> None: ...

class DuplicatePair(_message.Message):
    __slots__ = ("screen", "duplicate")
    SCREEN_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_FIELD_NUMBER: _ClassVar[int]
    screen: Screen
    duplicate: Screen
    def __init__(self, screen: _Optional[_Union[Screen, _Mapping]] = ..., duplicate: _Optional[_Union[Screen, _Mapping]] = ...) -> None: ...

class ListDuplicatesResponse(_message.Message):
    __slots__ = ("pairs", "next_page_token")
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    pairs: _containers.RepeatedCompositeFieldContainer[DuplicatePair]
    next_page_token: str
    def __init__(self, pairs: _Optional[_Iterable[_Union[DuplicatePair, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class DescribeLibraryRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class DescribeLibraryResponse(_message.Message):
    __slots__ = ("format_version", "screens", "detector", "embedder", "outdated", "unread", "outdated_texts")
    FORMAT_VERSION_FIELD_NUMBER: _ClassVar[int]
    SCREENS_FIELD_NUMBER: _ClassVar[int]
    DETECTOR_FIELD_NUMBER: _ClassVar[int]
    EMBEDDER_FIELD_NUMBER: _ClassVar[int]
    OUTDATED_FIELD_NUMBER: _ClassVar[int]
    UNREAD_FIELD_NUMBER: _ClassVar[int]
    OUTDATED_TEXTS_FIELD_NUMBER: _ClassVar[int]
    format_version: int
    screens: int
    detector: str
    embedder: str
    outdated: bool
    unread: int
    outdated_texts: int
    def __init__(self, format_version: _Optional[int] = ..., screens: _Optional[int] = ..., detector: _Optional[str] = ..., embedder: _Optional[str] = ..., outdated: _Optional[bool] = ..., unread: _Optional[int] = ..., outdated_texts: _Optional[int] = ...) -> None: ...
