"""Samples the text of training lines."""

import random
import re
import string
import unicodedata

from screenlens_training.recogniser.alphabet import SYMBOLS
from screenlens_training.recogniser.corpus import RIGHT_TO_LEFT_LANGUAGES, Corpus

_MAX_LINE_LENGTH = 42
# {d} is a digit, {n} a number of one to three digits, {w} an English word and {c} a capital.
# A tilde is a space.
_TEMPLATE_TEXT = r"""
    {d} {n} {n} {n}{d} {n},{d}{d}{d} {n}.{d} {n}.{d}{d} {n},{d}{d} {n}% +{n}.{d}% -{n}.{d}{d}
    ({n}) ${n} ${n}.{d}{d} €{n},{d}{d} £{n} ¥{n} ₹{n} {n}₽ ₩{n},{d}{d}{d} ฿{n} ₪{n} {n}.000₫
    {n}₴ ₺{n} {n}€ {d}:{d}{d} {d}{d}:{d}{d} {d}:{d}{d}~AM {d}:{d}{d}~PM {d}{d}:{d}{d}pm {n}/{n}
    {n}st {n}th {n}s {d}{d}/{d}{d}/20{d}{d} 20{d}{d}-{d}{d}-{d}{d} {d}.{d}.{n} v{d}.{d} 20{d}{d}
    19{d}{d} ©~20{d}{d} ({n})~{n}-{n}{d} +{d}~{n}~{n} {n}-{n}-{n}{d} {n}°C {n}° {n}~MB {n}~GB
    {n}~km {n}k {n}px {n}×{n} {w}@{w}.com www.{w}{w}.org https://{w}.io/{w} {w}.png {w}_{w}.pdf
    {w}.{w}() /{w}/{w} C:\{w} @{w} Ctrl+{c} {c}{n} {c}{c}-{n} {c}{c} {c}{c}{c} {c}{c}{c}{c} {c}.
    {c}{w}{c}{w} {w}{c}{w} {w}{n} {w}{w} {w}™ {w}® <{w}> [{w}] {{{w}}} {w}={n} {w}-{w} {w}/{w}
    {w}’s #{w} {w}* & I I’m I’ll
"""
_TEMPLATES = _TEMPLATE_TEXT.split()
_NUMBER_TEMPLATES = ("{d}", "{n}", "{n}", "{n}.{d}", "{d}{d}:{d}{d}", "20{d}{d}", "({n})")
_PUNCTUATION_TEMPLATES = (
    *["{},"] * 8, *["{}."] * 8, "{}:", "{}:", "{}!", "{}?", "{};", "{}\u2026", "{}...", "({})",
    "({}", "{})", '"{}"', "\u201c{}\u201d", "«{}»", "{} -", "{} |", "{} /", "{} \u2013",
    "{} \u2014", "{} \u2022", "{} ·", "{} >", "{} \u203a", "{} »", "{} →", "+ {}", "\u2022 {}",
)  # fmt: skip
_NATIVE_DIGITS = {"ar": 0x660, "fa": 0x6F0, "hi": 0x966, "th": 0xE50}
_NATIVE_PUNCTUATION = {
    "ar": str.maketrans(",;?", "\u060c\u061b\u061f"),
    "fa": str.maketrans(",;?", "\u060c\u061b\u061f"),
    "hi": str.maketrans(".", "\u0964"),
    "zh": str.maketrans(",.:!?", "\uff0c\u3002\uff1a\uff01\uff1f"),
}
_UNSPACED_LANGUAGES = ("zh", "ja", "th")
# Shadda, the short vowels, sukun, and shadda with a vowel. Word lists omit them.
_HARAKAT = (*"\u0651" * 5, *"\u064e\u064f\u0650" * 2, "\u0652", "\u064e\u0651", "\u0650\u0651")
_HARAKAT_PROBABILITIES = {"ar": 0.2, "fa": 0.05}
# A zero-width non-joiner shows only between a dual-joining letter and another letter.
_INVISIBLE_NON_JOINER = re.compile(
    "(?<![ئبت-خس-غف-هىيپچکگی\u064b-\u0654])\u200c|\u200c(?![آ-يپچژکگی])"
)


def sample_text(rng: random.Random, corpora: dict[str, Corpus], language: str) -> str:
    """Return a line in logical order: a lone character, an interface string or random words."""
    corpus, draw = corpora[language], rng.random()
    if language == "en" and draw < 0.1:
        return rng.choice(string.ascii_letters + 4 * string.digits)
    if draw < 0.01 and (letters := list(filter(str.isalpha, _sample_word(rng, corpus)))):
        return rng.choice(letters)
    if corpus.strings and draw > (0.88 if language == "en" else 0.5):
        return _truncate_text(rng, _INVISIBLE_NON_JOINER.sub("", rng.choice(corpus.strings)))
    word_count = rng.choice([1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6, 7])
    change_case = rng.choices([str, str.capitalize, _to_upper_case], [5, 2.5, 1.5])[0]
    words = [change_case(_sample_word(rng, corpus)) for _ in range(word_count)]
    if rng.random() < 0.6:
        words[0] = words[0][:1].upper() + words[0][1:]
    if language in _UNSPACED_LANGUAGES:
        words = [word + _sample_word(rng, corpus) for word in words[:3]]
    if language in _HARAKAT_PROBABILITIES:
        words = [_add_harakat(rng, word, _HARAKAT_PROBABILITIES[language]) for word in words]
    words = [_vary_word(rng, word, corpora["en"], language) for word in words]
    separator = "/" if rng.random() < 0.02 else " "
    return _truncate_text(rng, _INVISIBLE_NON_JOINER.sub("", separator.join(words)))


def _add_harakat(rng: random.Random, word: str, probability: float) -> str:
    """With `probability`, put a vowel mark on one or two consonants of an Arabic-script word."""
    if not word.isalpha() or rng.random() >= probability:
        return word
    letters = list(word)
    for index in set(rng.choices(range(len(word)), k=rng.choice([1, 1, 2]))):
        if word[index] not in "اآى":
            letters[index] += rng.choice(_HARAKAT)
    return unicodedata.normalize("NFC", "".join(letters))


def _sample_word(rng: random.Random, corpus: Corpus) -> str:
    return corpus.words[int(len(corpus.words) * rng.random() ** 3)]


def _to_upper_case(word: str) -> str:
    """Greek drops its accents in capitals."""
    return word.upper().translate(str.maketrans("ΆΈΉΊΌΎΏ", "ΑΕΗΙΟΥΩ"))


def _vary_word(rng: random.Random, word: str, english: Corpus, language: str) -> str:
    draw = rng.random()
    if draw < 0.13:
        template = rng.choice(_PUNCTUATION_TEMPLATES)
        return template.translate(_NATIVE_PUNCTUATION.get(language, {})).format(word)
    if draw < 0.15:
        return "".join(rng.sample(word, len(word))) if word.isalpha() else word
    if draw < 0.17:
        return rng.choice([str.capitalize, str.upper])(_sample_word(rng, english))
    if draw < 0.22 and language in (*RIGHT_TO_LEFT_LANGUAGES, *_NATIVE_DIGITS):
        number = _expand_template(rng, rng.choice(_NUMBER_TEMPLATES), english)
        zero = _NATIVE_DIGITS.get(language, ord("0")) if rng.random() < 0.6 else ord("0")
        return number.translate({ord("0") + digit: zero + digit for digit in range(10)})
    if draw < (0.33 if language == "en" else 0.22):
        return _expand_template(rng, rng.choice(_TEMPLATES), english)
    if draw > 0.985 and language == "en":
        pool = string.ascii_letters * 2 + string.digits * 2 + string.punctuation + SYMBOLS + "ßœŒ"
        return "".join(rng.choices(pool, k=rng.randint(1, 6)))
    return word


def _expand_template(rng: random.Random, template: str, english: Corpus) -> str:
    def sample_field(match: re.Match[str]) -> str:
        if match[1] == "w":
            return _sample_word(rng, english)
        if match[1] == "c":
            return rng.choice(string.ascii_uppercase)
        if match[1] == "d":
            return rng.choice("001" + string.digits)
        return str(int(1000 ** rng.random()))

    text = re.sub(r"\{([dnwc])\}", sample_field, template)
    return text.replace("~", " ").replace("{{", "{").replace("}}", "}")


def _truncate_text(rng: random.Random, text: str) -> str:
    """Drop words from either end until `text` fits in a strip."""
    words = text.split()
    while len(words) > 1 and len(" ".join(words)) > _MAX_LINE_LENGTH:
        words.pop(rng.choice([0, -1]))
    return " ".join(words)
