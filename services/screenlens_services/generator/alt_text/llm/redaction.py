"""Redaction of the API key from error messages and logs that quote a server's response."""

import logging
import re
from weakref import WeakSet

# Servers echo keys truncated or partly masked, so any substring of this length is a match.
_FRAGMENT_LENGTH = 12
# A shorter key is a placeholder such as "x". It matches only as a word, not inside "Next".
_MIN_SUBSTRING_KEY_LENGTH = 8

_active_redactors: WeakSet["KeyRedactor"] = WeakSet()


class KeyRedactor:
    """Finds and redacts one API key. While it exists, it also filters the HTTP library's logs."""

    def __init__(self, key: str) -> None:
        if len(key) >= _MIN_SUBSTRING_KEY_LENGTH:
            starts = range(max(1, len(key) - _FRAGMENT_LENGTH + 1))
            pattern = "|".join(re.escape(key[start : start + _FRAGMENT_LENGTH]) for start in starts)
        else:
            pattern = rf"(?<!\w){re.escape(key)}(?!\w)"
        self._pattern = re.compile(pattern) if key else None
        _active_redactors.add(self)

    def contains_key(self, text: str) -> bool:
        """Return whether `text` contains the key or a fragment of it."""
        return self._pattern is not None and self._pattern.search(text) is not None

    def redact_key(self, text: str) -> str:
        """Replace each whitespace-separated word that contains the key with "[key]"."""
        return re.sub(r"\S+", lambda word: "[key]" if self.contains_key(word[0]) else word[0], text)


def _redact_log_record(record: logging.LogRecord) -> bool:
    for redactor in list(_active_redactors):
        if redactor.contains_key(message := record.getMessage()):
            record.msg, record.args = redactor.redact_key(message), ()
    return True


# The HTTP library logs the status line and headers of each response.
for _name in ("httpx2", "httpcore2.http11", "httpcore2.proxy"):
    logging.getLogger(_name).addFilter(_redact_log_record)
