"""From an item to term counts."""

from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from filterd.api import Item
from filterd.text.counts import MAX_COUNT, Counts
from filterd.text.languages import Languages
from filterd.text.terms import PIECE, term_number
from filterd.text.words import split

_VERSION = 1
_LONGEST_WORD = 40
_PREFIX_LENGTH, _ENDING_LENGTH, _LONG_STEM = 5, 4, 7


class Analyser:
    """Safe to share between threads."""

    def __init__(self, languages: Sequence[str] = ("en",)) -> None:
        self.version = f"{_VERSION}:{','.join(languages)}"
        """Counts made under another version must be made again."""
        self._languages = Languages(languages)
        self._packed = lru_cache(maxsize=50_000)(lambda word: array("I", self._terms(word)).tobytes())

    def count(self, item: Item) -> Counts:
        title = self._occurrences(item.title)
        facets = np.array([term_number(facet) for facet in _facets(item)], np.uint32)
        terms, totals = np.unique(
            np.concatenate([title, self._occurrences(item.text), facets]), return_counts=True
        )
        in_title = np.bincount(terms.searchsorted(title), minlength=len(terms))
        return Counts(terms, _capped(in_title), _capped(totals - in_title))

    def words(self, item: Item) -> dict[int, str]:
        """Each of the item's terms as the item spells it. One word may give several terms."""
        spelled = {term_number(facet): facet for facet in _facets(item)}
        for word in chain(split(item.title), split(item.text)):
            for term in array("I", self._packed(word)):
                spelled.setdefault(term, word)
        return spelled

    def forms(self, item: Item, words: Iterable[str]) -> dict[str, str]:
        """The item's words that share a stem with one of those given, and which one."""
        stems = {self._terms(word)[:1]: word for word in words if self._terms(word)}
        used = {*split(item.title), *split(item.text)}
        return {form: stems[stem] for form in used if (stem := self._terms(form)[:1]) in stems}

    def _occurrences(self, text: str) -> NDArray[np.uint32]:
        return np.frombuffer(b"".join(map(self._packed, split(text))), np.uint32)

    def _terms(self, word: str) -> tuple[int, ...]:
        if word in self._languages.stop_words or len(word) > _LONGEST_WORD:
            return ()
        stem = self._languages.stem(word.replace(".", ""))
        # The first letters join the forms that stemming leaves apart, in any language and with no settings.
        pieces = [stem[:_PREFIX_LENGTH]]
        if len(stem) >= _LONG_STEM and stem.isalpha():
            # A compound's or a technical term's last part often names its kind: Kaffeepreis, leukemia.
            pieces.append(stem[-_ENDING_LENGTH:])
        return term_number(stem), *(term_number(piece, PIECE) for piece in pieces)


def _capped(counts: NDArray[np.intp]) -> NDArray[np.uint8]:
    return np.minimum(counts, MAX_COUNT).astype(np.uint8)


def _facets(item: Item) -> set[str]:
    facets = {f"{name}:{value.lower()}" for name, values in item.facets.items() for value in values}
    return facets | {f"author:{item.author.lower()}"} if item.author else facets
