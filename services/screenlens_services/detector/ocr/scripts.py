"""Writing systems, and the recogniser's classes for characters that it does not identify."""

import re
import unicodedata
from functools import cache

CJK_CLASS = "\u3013"
"""Stands for one Han, kana or full-width character."""
UNREADABLE_CLASS = "\ufffd"
"""Stands for a word in a script that no recogniser supports."""

CJK_RANGES = "\u2e80-\u312f\u31f0-\u9fff\uf900-\ufaff\uff00-\uffef"
CJK_CHARACTER = re.compile(f"[{CJK_RANGES}]")
HOMOGLYPH_SCRIPTS = ("LATIN", "CYRILLIC", "GREEK")
"""Scripts that share letter shapes."""
_HOMOGLYPHS = """
    AАΑ aа BВΒв CcСс EЕΕ eе HНΗн Il1|ІΙ iі JЈ jј KКΚкκ MМΜм NΝ Oo0ОоΟο PpРрΡρ SsЅѕ TТΤт Uu Vvν
    Ww XxХхΧχ YΥ yуУ ZzΖ 3Зз ГΓг ПΠп ФΦф يیى كک ٠۰ ١۱ ٢۲ ٣۳ ٥۵ ٧۷ ٨۸ ٩۹
"""
HOMOGLYPH_GROUPS = _HOMOGLYPHS.split()
"""Characters that a line's image alone may not distinguish."""
RIGHT_TO_LEFT_SCRIPTS = ("ARABIC", "HEBREW")
# Greek to Thai, Hangul, and the stacked accents of Vietnamese.
_SECOND_PASS_CHARACTER = re.compile("[\u0370-\u11ff\u1ea0-\u1ef9]")


def needs_second_pass(text: str) -> bool:
    """Return whether the network's output `text` is in a script that is read a second time."""
    return bool(_SECOND_PASS_CHARACTER.search(text))


@cache
def get_script(character: str) -> str:
    """Return a letter's script, such as "LATIN", or "" if `character` is not a letter."""
    if not character.isalpha() or character in "µªº":
        return ""
    if CJK_CHARACTER.match(character):
        return "CJK"
    return unicodedata.name(character, "").partition(" ")[0]
