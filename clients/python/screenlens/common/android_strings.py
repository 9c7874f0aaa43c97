"""Escapes and unescapes text in Android string resources."""

import re

_ESCAPES = {
    "\\": "\\\\", "'": "\\'", '"': '\\"', "\n": "\\n", "\t": "\\t",
    "&": "&amp;", "<": "&lt;", ">": "&gt;",
}  # fmt: skip
# aapt reads a leading @ or ? as a reference, and trims or collapses white space.
_SPECIAL_CHARACTER = re.compile(
    r"""[\\'"&<>\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]|\A[@? ]|(?<= ) | \Z|[^\S ]"""
)
_UNESCAPE_TOKEN = re.compile(r'\\u([0-9a-fA-F]{4})|\\(.)|(")|([ \t\r\n]+)', re.DOTALL)


def format_string_element(name: str, text: str) -> str:
    """Return a `<string>` element from which an app reads exactly `text`."""
    unformatted = ' formatted="false"' if "%" in text else ""
    return f'<string name="{name}"{unformatted}>{escape_string(text)}</string>'


def escape_string(text: str) -> str:
    """Escape `text` as the content of a `<string>`.

    If `text` contains %, the element also needs `formatted="false"`.
    """

    def escape_character(match: re.Match[str]) -> str:
        character = match[0]
        if character in "@?":
            return f"\\{character}"
        return _ESCAPES.get(character, f"\\u{ord(character):04x}")

    return _SPECIAL_CHARACTER.sub(escape_character, text)


def unescape_string(source: str) -> str:
    """Return the text that an app reads from `source`, a resource value after XML parsing."""
    is_quoted = False

    def decode_token(match: re.Match[str]) -> str:
        nonlocal is_quoted
        code, escaped, quote, space = match.groups()
        if quote:
            is_quoted = not is_quoted
            return ""
        if space:
            return space if is_quoted else " "
        return chr(int(code, 16)) if code else {"n": "\n", "t": "\t"}.get(escaped, escaped)

    text = _UNESCAPE_TOKEN.sub(decode_token, source.strip(" \t\r\n"))
    # Join surrogate pairs: an emoji may be written as two escapes.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
