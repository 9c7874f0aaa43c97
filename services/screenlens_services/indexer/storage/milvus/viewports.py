"""The collections that Milvus searches: one per pair of models, derived from the metadata."""

import base64
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import itemgetter

import numpy as np
from pymilvus import DataType

from screenlens.common import limits
from screenlens_services.indexer.storage import terms
from screenlens_services.indexer.storage.base import Term, TermField
from screenlens_services.indexer.storage.milvus import metadata
from screenlens_services.indexer.storage.milvus.collections import (
    MAX_TEXT_LENGTH,
    PRIMARY_KEY,
    VECTOR_COLUMN,
    MilvusCollections,
    MilvusRow,
    build_in_filter,
    build_varchar_column,
)
from screenlens_services.indexer.storage.milvus.metadata import (
    METADATA_COLLECTION,
    ScreenMetadata,
    get_viewports_name,
)
from screenlens_services.indexer.storage.milvus.state import MilvusLibraryState
from screenlens_services.indexer.storage.records import (
    STORED_FLOAT,
    ModelFingerprints,
    StoredViewport,
)

MAX_TERMS = 4096  # Milvus's maximum array capacity.
_FIELDS: tuple[TermField, ...] = ("traits", "tags", "words")
_PREFIX_MARK = "*"  # No word contains it.
_HAS_PREFIXES_ATTRIBUTE = "index:prefixes"
_UPGRADE_BATCH_SIZE = 256
_COLUMNS = {
    "screen": build_varchar_column(64),
    **dict.fromkeys(("number", "stamp"), (DataType.INT64, {})),
    "terms": (DataType.ARRAY, {"element_type": DataType.INT64, "max_capacity": MAX_TERMS}),
    **dict.fromkeys(("words", "places"), build_varchar_column(MAX_TEXT_LENGTH)),
}


def create_collection(
    collections: MilvusCollections, models: ModelFingerprints, example: StoredViewport
) -> None:
    """Create and register the viewport collection of `models`, with `example`'s vector length."""
    collections.create(
        get_viewports_name(models), _COLUMNS, len(example.vector) // STORED_FLOAT.itemsize
    )
    collections.upsert_rows(
        METADATA_COLLECTION, [metadata.build_row("", "listed", models, get_viewports_name(models))]
    )


def count_searchable(collections: MilvusCollections, models: ModelFingerprints | None) -> int:
    """Return the number of screens that have viewports for `models`."""
    return collections.count_rows(get_viewports_name(models), "number == 0") if models else 0


def build_term_filter(required: Sequence[Sequence[Term]], forbidden: Sequence[Term]) -> str:
    """Return a filter for viewports with a term of each `required` group, and none `forbidden`."""

    def build_condition(group: Sequence[Term]) -> str:
        conditions = (
            f"array_contains(terms, {encode_term(stored_term)})"
            for term in group
            for stored_term in list_stored_terms(term)
        )
        return f"({' or '.join(conditions)})"

    return " and ".join(
        [
            "number >= 0",
            *map(build_condition, required),
            *(f"not {build_condition([term])}" for term in forbidden),
        ]
    )


def build_any_term_filter(group: Iterable[Term]) -> str:
    """Return a filter for viewports with any of a large `group` of words and attributes."""
    return f"array_contains_any(terms, {sorted({*map(encode_term, group)})})"


def encode_term(term: Term) -> int:
    """Return the value that represents `term` in the column `terms`."""
    return _encode_term(term[0], terms.hash_term(term[1]))


def list_stored_terms(term: Term) -> list[Term]:
    """Return the stored terms that match `term`. A prefix is a whole word or a proper prefix."""
    field, name = term
    return [("words", name), ("words", name + _PREFIX_MARK)] if field == "prefixes" else [term]


def add_missing_prefixes(collections: MilvusCollections, collection_name: str) -> bool:
    """Rewrite one batch of the viewports that 0.6.0 wrote. Return False if there were none."""
    where = build_term_filter([], [("traits", _HAS_PREFIXES_ATTRIBUTE)])
    rows = collections.query_rows(collection_name, where, ["screen"], _UPGRADE_BATCH_SIZE)
    if rows:
        sync_viewports(collections, (row["screen"] for row in rows))
    return bool(rows)


def sync_viewports(
    collections: MilvusCollections, ids: Iterable[str]
) -> tuple[MilvusLibraryState, dict[str, ScreenMetadata]]:
    """Rewrite the screens' viewport rows to match their metadata.

    The metadata is reread after each write until it is unchanged, so the last of several concurrent
    writers leaves consistent rows.

    Returns:
        The library's state and each screen's metadata, as last read.
    """
    synced_screens: dict[str, ScreenMetadata] = {}
    for batch in metadata.iter_batches(sorted(set(ids))):
        written_inputs = None
        while True:
            screens = metadata.fetch_metadata(collections, ["", *batch], all_paths=False)
            inputs = [screen.get_viewport_inputs() for screen in screens.values()]
            if inputs == written_inputs:
                break
            _write_viewports(
                collections,
                MilvusLibraryState.from_rows(screens[""].rows),
                [screens[screen] for screen in batch],
            )
            written_inputs = inputs
        synced_screens |= screens
    if not synced_screens:
        return MilvusLibraryState.read(collections), {}
    return MilvusLibraryState.from_rows(synced_screens.pop("").rows), synced_screens


def _write_viewports(
    collections: MilvusCollections, state: MilvusLibraryState, screens: Sequence[ScreenMetadata]
) -> None:
    for models in state.registered_models:
        rows = [
            row
            for screen in screens
            if screen.is_referenced()
            for row in _iter_viewport_rows(screen, models)
        ]
        collections.upsert_rows(get_viewports_name(models), rows)
        screen_filter = build_in_filter("screen", (screen.id for screen in screens))
        exclusion = (
            f" and not ({build_in_filter(PRIMARY_KEY, (row[PRIMARY_KEY] for row in rows))})"
            if rows
            else ""
        )
        collections.delete_rows(get_viewports_name(models), screen_filter + exclusion)
    # Delete rows that were written concurrently with their screen's deletion.
    if orphan_keys := [row[PRIMARY_KEY] for screen in screens if not screen for row in screen.rows]:
        collections.delete_rows(METADATA_COLLECTION, build_in_filter(PRIMARY_KEY, orphan_keys))


def _iter_viewport_rows(
    screen_metadata: ScreenMetadata, models: ModelFingerprints
) -> Iterator[MilvusRow]:
    screen, (_, weights) = screen_metadata.to_screen_record(), screen_metadata.read_text()
    weights = _add_prefix_weights(weights)
    marker = _encode_term("traits", terms.hash_term(_HAS_PREFIXES_ATTRIBUTE))
    tags = [
        _encode_term("tags", terms.hash_term(terms.normalise_tag(name))) for name in screen.tags
    ]
    for number, viewport in enumerate(screen_metadata.read_viewports(models)[1]):
        attributes = [_encode_term("traits", key) for key in terms.unpack_keys(viewport.traits)]
        filter_terms = [marker, *attributes, *tags][:MAX_TERMS]
        words = [*weights][: MAX_TERMS - len(filter_terms)]
        yield {
            PRIMARY_KEY: f"{screen.id}/{number}",
            "screen": screen.id,
            "number": number,
            "stamp": screen.key,
            VECTOR_COLUMN: np.frombuffer(viewport.vector, STORED_FLOAT).tolist(),
            "terms": filter_terms
            + [_encode_term("words", terms.hash_term(word)) for word in words],
            "words": base64.b64encode(
                terms.pack_entries({word: weights[word] for word in words})
            ).decode(),
            "places": base64.b64encode(viewport.places).decode(),
        }


def _add_prefix_weights(word_weights: Mapping[str, int]) -> dict[str, int]:
    """Return the weights of the words, then of their proper prefixes, each in descending order."""
    weights = dict(sorted(word_weights.items(), key=itemgetter(1), reverse=True))
    for word, weight in [*weights.items()]:
        for length in range(1, min(len(word), limits.MAX_WORDS_LENGTH + 1)):
            if len(weights) >= MAX_TERMS:
                return weights
            weights.setdefault(word[:length] + _PREFIX_MARK, weight)
    return weights


def _encode_term(field: TermField, key: int) -> int:
    return key * len(_FIELDS) + _FIELDS.index(field)
