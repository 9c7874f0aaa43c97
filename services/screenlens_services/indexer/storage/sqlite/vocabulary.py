"""The sorted words of an SQLite library, which expand a prefix into the keys of whole words."""

import sqlite3
import sys
from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from screenlens_services.indexer.storage import terms, tokenizer
from screenlens_services.indexer.storage.records import deserialize_lines
from screenlens_services.indexer.storage.sqlite.schema import has_table

# Screenlens 0.6.0 writes no `text_words` row, so the lines of its texts are read instead.
_NEW_TEXTS_SQL = """SELECT number, {words}, iif({words} IS NULL, lines, NULL) FROM texts {join}
    WHERE number > ? AND +screen > 0 ORDER BY number"""


class Vocabulary:
    """A superset of the words in a library's texts: those of erased texts may remain in it.

    Use it from one thread at a time, inside a read transaction.
    """

    def __init__(self) -> None:
        self._sorted_words: list[str] = []
        self._last_number = 0

    def sync(self, connection: sqlite3.Connection) -> None:
        """Load the words of the texts that were appended since the last call."""
        query = (
            _NEW_TEXTS_SQL.format(words="words", join="LEFT JOIN text_words USING (number)")
            if has_table(connection, "text_words")
            else _NEW_TEXTS_SQL.format(words="NULL", join="")
        )
        words: set[str] = set()
        line_texts: set[str] = set()
        last_number = self._last_number
        for number, stored_words, lines in connection.execute(query, [last_number]):
            last_number = number
            if stored_words is None:
                line_texts.update(line.text for line in deserialize_lines(lines))
            else:
                words.update(stored_words.split())
        for text in line_texts:
            words |= tokenizer.tokenize_document(text)
        if new_words := [word for word in words if not self._has_word(word)]:
            self._sorted_words += new_words
            self._sorted_words.sort()
        self._last_number = last_number

    def find_keys(self, prefix: str) -> NDArray[np.uint64]:
        """Return the term key of each word that starts with `prefix`."""
        start = bisect_left(self._sorted_words, prefix)
        end = bisect_left(self._sorted_words, prefix + chr(sys.maxunicode))
        return np.fromiter(map(terms.hash_term, self._sorted_words[start:end]), np.uint64)

    def _has_word(self, word: str) -> bool:
        index = bisect_left(self._sorted_words, word)
        return self._sorted_words[index : index + 1] == [word]
