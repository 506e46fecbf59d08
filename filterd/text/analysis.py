"""From an item to term counts."""

import threading
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import regex
import Stemmer
import stop_words

from filterd.api import Item, UsageError
from filterd.text.counts import MAX_COUNT, Counts

_VERSION = 1
_MAX_CHARACTERS = 20_000
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_RUN = regex.compile(f"[{_UNSPACED}]+")
_WORD = regex.compile(rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+", regex.V1)


class Analyser:
    """Safe to share between threads."""

    def __init__(self, languages: Sequence[str] = ("en",)) -> None:
        self.version = f"{_VERSION}:{','.join(languages)}"
        """Counts made under another version must be made again."""
        self._stemmers = [_stemmer(language) for language in languages]
        self._stop_words = {
            word for language in languages for word in stop_words.safe_get_stop_words(language)
        }
        self._lock = threading.Lock()
        self._term = lru_cache(maxsize=50_000)(self._uncached_term)

    def count(self, item: Item) -> Counts:
        title, body = self._terms(item.title), self._terms(item.text)
        body.update(_number(facet) for facet in _facets(item))
        terms = sorted(title.keys() | body.keys())
        return Counts(
            np.array(terms, np.uint32),
            np.array([min(title[term], MAX_COUNT) for term in terms], np.uint8),
            np.array([min(body[term], MAX_COUNT) for term in terms], np.uint8),
        )

    def words(self, item: Item) -> dict[int, str]:
        """Each of the item's terms as the item spells it."""
        spelled = {_number(facet): facet for facet in _facets(item)}
        for word in _words(f"{item.title}\n{item.text}"):
            if (term := self._term(word)) is not None:
                spelled.setdefault(term, word)
        return spelled

    def _terms(self, text: str) -> Counter[int]:
        return Counter(term for term in map(self._term, _words(text)) if term is not None)

    def _uncached_term(self, word: str) -> int | None:
        if word in self._stop_words or word.isdigit():
            return None
        with self._lock:
            for stemmer in self._stemmers:
                word = stemmer.stemWord(word)
        return _number(word)


def _stemmer(language: str) -> Stemmer.Stemmer:
    try:
        return Stemmer.Stemmer(language)
    except KeyError:
        raise UsageError(
            f"There is no stemmer for the language {language!r}. Use a code such as en or de, "
            "or leave it out: every language works without one."
        ) from None


def _words(text: str) -> Iterator[str]:
    text = unicodedata.normalize("NFKC", text[:_MAX_CHARACTERS]).lower()
    yield from _WORD.findall(text)
    for run in _UNSPACED_RUN.findall(text):
        yield from (run[start : start + 2] for start in range(max(len(run) - 1, 1)))


def _facets(item: Item) -> set[str]:
    facets = {f"{name}:{value.lower()}" for name, values in item.facets.items() for value in values}
    return facets | {f"author:{item.author.lower()}"} if item.author else facets


def _number(term: str) -> int:
    # A hash needs no look-up, and among a million terms only one in four thousand shares its number.
    return zlib.crc32(term.encode(errors="replace"))
