"""Random placeholder text for synthetic screens."""

import json
from pathlib import Path
from random import Random

from screenlens_training.synthetic.writing_systems import WRITING_SYSTEMS

_WORD_LISTS_BY_LANGUAGE: dict[str, dict[str, list[str]]] = json.loads(
    Path(__file__).with_name("words.json").read_bytes()
)


def _build_word_lists(language: str) -> dict[str, list[str]]:
    """Return the Latin lists with all words except dates replaced by the terms of `language`."""
    terms = WRITING_SYSTEMS[language].terms.split(",")
    categories = ("label", "action", "field", "prompt", "search", "choice", "menu")
    words = {"word": " ".join(terms).lower().split()}
    return _WORD_LISTS_BY_LANGUAGE["latin"] | dict.fromkeys(categories, terms) | words


class FillerText:
    """Generator of random words, numbers and dates.

    Args:
        rng: Source of all random draws.
        language: `latin`, `chinese`, or a key of `WRITING_SYSTEMS`.
    """

    def __init__(self, rng: Random, language: str) -> None:
        self._rng = rng
        self.lists = _WORD_LISTS_BY_LANGUAGE.get(language) or _build_word_lists(language)

    def sample_term(self, category: str = "label") -> str:
        """Return a random entry of the word list `category`."""
        return self._rng.choice(self.lists[category])

    def sample_terms(self, count: int, category: str = "label") -> list[str]:
        """Return up to `count` entries of the list `category`, without replacement."""
        return self._rng.sample(self.lists[category], min(count, len(self.lists[category])))

    def generate_phrase(self, min_words: int, max_words: int) -> str:
        """Return a capitalised phrase of `min_words` to `max_words` words."""
        words = self._rng.choices(self.lists["word"], k=self._rng.randint(min_words, max_words))
        return self.lists["space"][0].join(words).capitalize()

    def generate_sentences(self, sentence_count: int) -> str:
        """Return `sentence_count` sentences of 6 to 14 words."""
        return "".join(
            self.generate_phrase(6, 14) + self.sample_term("stop") for _ in range(sentence_count)
        ).strip()

    def generate_price(self) -> str:
        """Return a currency symbol followed by an amount."""
        amount = f"{self._rng.randint(1, 499)}{self._rng.choice(['', '.99', '.00', '.50'])}"
        return self.sample_term("currency") + amount

    def generate_time(self) -> str:
        """Return a time in H:MM format."""
        return f"{self._rng.randint(1, 12)}:{self._rng.randint(0, 59):02}"

    def generate_number(self) -> str:
        """Return a count, percentage, price or time."""
        number = self._rng.randint(1, 99)
        forms = [f"{number}", f"{number}%", f"{number * 137:,}", f"{number / 10}k"]
        return self._rng.choice([*forms, self.generate_price(), self.generate_time()])

    def generate_date(self) -> str:
        """Return a date in one of five formats."""
        day, month = self._rng.randint(1, 28), self._rng.randint(1, 12)
        year, name = self._rng.randint(1985, 2032), self.lists["month"][month - 1]
        numeric = [f"{month:02}/{day:02}/{year}", f"{year}-{month:02}-{day:02}"]
        spelled = [f"{name[:3]} {day}, {year}", f"{day} {name} {year}"]
        return self._rng.choice([*numeric, *spelled, f"{day:02}.{month:02}.{year}"])
