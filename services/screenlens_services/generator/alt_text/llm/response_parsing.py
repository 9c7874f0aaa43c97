"""Parsing of an LLM's response into a short label, and estimation of its confidence."""

import re

from screenlens.common.accessibility_rules import check_useless_label
from screenlens_services.generator.alt_text.icon import Icon, Label
from screenlens_services.generator.alt_text.llm.chat import CompletionError
from screenlens_services.generator.alt_text.llm.prompts import INSTRUCTION, MAX_WORDS, STOP_WORDS
from screenlens_services.generator.alt_text.tokenizer import (
    extract_content_words,
    tokenize_identifier,
)

MAX_LINE_LENGTH = 200
PARTIAL_MATCH_CONFIDENCE, NO_MATCH_CONFIDENCE = 0.6, 0.2

_MAX_LABEL_LENGTH = 80
_STRIPPED_CHARACTERS = " \"'`*_#>-•“”\u2018\u2019«».,;!。"
_HEADING_PATTERN = re.compile(
    r"^(.{0,40}\balt[ _-]?text\b.{0,30}?(:|\bis\b)|\W*(label|description|answer|name)\W*:)", re.I
)
_WIDGET_PATTERN = f"(image button|symbol|graphic|{'|'.join(sorted(STOP_WORDS))})"
_PREFIX_PATTERN = re.compile(
    rf"^((th(e|is)|an?) )?(app )?(({_WIDGET_PATTERN}|image|picture) "
    r"(of|for|to|that|showing|shows|is)"
    r"|(double[ -])?(tap|click|press)( here)? to|it (is|shows)) (an? |the )?",
    re.I,
)
_SUFFIX_PATTERN = re.compile(rf"( {_WIDGET_PATTERN})+$", re.I)
_REFUSAL_PATTERN = re.compile(
    r"(unknown|none|n/a|decorative)$|(sorry|i|i['\u2019]m|as an ai|unable to)\b", re.I
)
_CODE_OR_TRUNCATION_PATTERN = re.compile(r"[{}<>\[\]=|\\…\ufffd]|://|\":")


def extract_first_line(response: str) -> str:
    """Return the first line of content, skipping code fences and preambles ("Here it is:")."""
    for line in map(str.strip, response.splitlines()):
        if any(map(str.isalnum, line)) and not re.search(r"^```|:\**$", line):
            printable_characters = filter(str.isprintable, " ".join(line.split())[:MAX_LINE_LENGTH])
            return "".join(printable_characters)
    return ""


def parse_label(line: str) -> str:
    """Return the label in `line`, without boilerplate such as "Alt text:".

    Raises:
        CompletionError: If it is a refusal, code, useless or too long. A long response is never
            truncated, because a part of it may mislead.
    """
    text = _strip_boilerplate(line)
    if (
        not any(map(str.isalnum, text))
        or len(text.split()) > MAX_WORDS
        or len(text) > _MAX_LABEL_LENGTH
        or _CODE_OR_TRUNCATION_PATTERN.search(text)
        or _REFUSAL_PATTERN.match(text)
        or check_useless_label(text)
        or (len(text.split()) > 2 and text.lower() in INSTRUCTION.lower())
    ):
        raise CompletionError(f'"{line[:_MAX_LABEL_LENGTH]}" is not a short label')
    # Capitalise only an all-lower-case first word, so that "iPhone" is unchanged.
    return text[0].upper() + text[1:] if text.split()[0].islower() else text


def parse_icon_name(line: str) -> str:
    """Return the lower-case icon name in a vision model's response, or "" if there is none."""
    try:
        return re.sub(r"^(an?|the) ", "", parse_label(line).lower())
    except CompletionError:
        return ""


def estimate_confidence(text: str, icon: Icon, offline_label: Label) -> float:
    """Return the confidence of the LLM's label `text`, from its agreement with `offline_label`.

    The LLM's own confidence is unknown. For the full offline confidence, any words added to the
    offline label must be in the icon's class, id or drawable name. So untrusted text on the screen
    can never raise a label's confidence enough for it to be written to a file.
    """
    words, offline_words = extract_content_words(text), extract_content_words(offline_label.text)
    if not words & offline_words:
        return NO_MATCH_CONFIDENCE
    name_words = {
        *tokenize_identifier(offline_label.name),
        *tokenize_identifier(icon.resource_id),
        *tokenize_identifier(icon.drawable),
    }
    if offline_words <= words <= offline_words | name_words:
        return offline_label.confidence
    return min(offline_label.confidence, PARTIAL_MATCH_CONFIDENCE)


def _strip_boilerplate(line: str) -> str:
    text = _HEADING_PATTERN.sub("", line).strip(_STRIPPED_CHARACTERS + "{}:")
    sentence = re.split(r'(?<=\w{3})[.!]["”]? ', text)[0].strip(_STRIPPED_CHARACTERS)
    text = _SUFFIX_PATTERN.sub("", _PREFIX_PATTERN.sub("", sentence)).strip(_STRIPPED_CHARACTERS)
    if text.count('"') % 2:
        # Stripping removed one of a pair of quotation marks.
        return f'{text}"' if re.search(r'\s"[^"]*$', text) else f'"{text}'
    return text
