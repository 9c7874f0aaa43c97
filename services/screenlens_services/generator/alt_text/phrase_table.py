"""Common labels of controls, indexed by word: `favorite_add` matches "Add to favorites"."""

from collections.abc import Iterable, Iterator, Sequence, Set

from screenlens_services.generator.alt_text.tokenizer import (
    FUNCTION_WORDS,
    Words,
    to_singular,
    tokenize_text,
)
from screenlens_services.generator.alt_text.vocabulary import VERBS


class PhraseTable:
    """A set of phrases that can be searched by their content words."""

    def __init__(self, phrases: Sequence[str]) -> None:
        self.phrases = phrases
        self._tokenized_phrases = dict.fromkeys(map(tokenize_text, phrases))
        self.words = {word for phrase in self._tokenized_phrases for word in phrase}
        self._phrases_by_word: dict[str, list[tuple[Words, set[str]]]] = {}
        for phrase in self._tokenized_phrases:
            content = {to_singular(word) for word in phrase if word not in FUNCTION_WORDS}
            for word in content:
                self._phrases_by_word.setdefault(word, []).append((phrase, content))

    def __contains__(self, phrase: Words) -> bool:
        return phrase in self._tokenized_phrases

    def find_matches(self, name_tokens: Iterable[str], context_words: Set[str]) -> Iterator[Words]:
        """Yield the phrases that contain one of `name_tokens` and are supported by the context.

        Every content word of such a phrase, except a leading verb, is in `context_words`, which
        must be in singular form.
        """
        for word in name_tokens:
            for phrase, content in self._phrases_by_word.get(to_singular(word), ()):
                if content - context_words <= {phrase[0]} & VERBS:
                    yield phrase
