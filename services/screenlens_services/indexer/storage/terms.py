"""Encodes words, tags and filter attributes as entries of an inverted index."""

import hashlib
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from screenlens_services.indexer.storage.inverted_index import EntryFormat

TERM_ENTRY_FORMAT = EntryFormat(np.dtype(np.uint8))
_KEY_BYTES = 5


@lru_cache(4096)
def hash_term(term: str) -> int:
    """Return the 40-bit key of `term`. Two terms collide with a probability of about 1e-12."""
    return int.from_bytes(hashlib.blake2s(term.encode(), digest_size=_KEY_BYTES).digest())


def pack_entries(weights: Mapping[str, int]) -> bytes:
    """Serialize terms with their weights, from 0 to 255. Weight 0 cancels an earlier entry."""
    return TERM_ENTRY_FORMAT.pack([hash_term(term) for term in weights], list(weights.values()))


def pack_replacement_entries(weights: Mapping[str, int], previous: bytes) -> bytes:
    """Serialize `weights`, and an entry of weight 0 for each other term that `previous` has."""
    cancelled_keys = sorted({*unpack_keys(previous)} - {*map(hash_term, weights)})
    return pack_entries(weights) + TERM_ENTRY_FORMAT.pack(cancelled_keys, 0)


def unpack_keys(packed: bytes) -> list[int]:
    """Return the term keys in the output of `pack_entries`."""
    keys: list[int] = (np.frombuffer(packed, "<u8") >> TERM_ENTRY_FORMAT.key_shift).tolist()
    return keys


def normalise_tag(name: str) -> str:
    """Return the form in which tags are compared: stripped, case-folded and NFC-normalised.

    NFC is needed because macOS decomposes accented letters in file and tag names.
    """
    return unicodedata.normalize("NFC", name.strip().casefold())
