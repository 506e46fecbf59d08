"""From an item to term counts."""

from collections import Counter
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
_PREFIX_LENGTH, _ENDING_LENGTH, _LONG_STEM = 5, 4, 7


class Analyser:
    """Safe to share between threads."""

    def __init__(self, languages: Sequence[str] = ("en",)) -> None:
        self.version = f"{_VERSION}:{','.join(languages)}"
        """Counts made under another version must be made again."""
        self._languages = Languages(languages)
        self._terms = lru_cache(maxsize=50_000)(self._uncached_terms)

    def count(self, item: Item) -> Counts:
        title, body = self._count(item.title), self._count(item.text)
        body.update(term_number(facet) for facet in _facets(item))
        terms = sorted(title.keys() | body.keys())
        return Counts(np.array(terms, np.uint32), _column(title, terms), _column(body, terms))

    def words(self, item: Item) -> dict[int, str]:
        """Each of the item's terms as the item spells it. One word may give several terms."""
        spelled = {term_number(facet): facet for facet in _facets(item)}
        for word in chain(split(item.title), split(item.text)):
            for term in self._terms(word):
                spelled.setdefault(term, word)
        return spelled

    def forms(self, item: Item, words: Iterable[str]) -> dict[str, str]:
        """The item's words that share a stem with one of those given, and which one."""
        stems = {self._terms(word)[:1]: word for word in words if self._terms(word)}
        used = {*split(item.title), *split(item.text)}
        return {form: stems[stem] for form in used if (stem := self._terms(form)[:1]) in stems}

    def _count(self, text: str) -> Counter[int]:
        return Counter(chain.from_iterable(map(self._terms, split(text))))

    def _uncached_terms(self, word: str) -> tuple[int, ...]:
        if word in self._languages.stop_words:
            return ()
        stem = self._languages.stem(word.replace(".", ""))
        # The first letters join the forms that stemming leaves apart, in any language and with no settings.
        pieces = [stem[:_PREFIX_LENGTH]]
        if len(stem) >= _LONG_STEM and stem.isalpha():
            # A compound's or a technical term's last part often names its kind: Kaffeepreis, leukemia.
            pieces.append(stem[-_ENDING_LENGTH:])
        return term_number(stem), *(term_number(piece, PIECE) for piece in pieces)


def _column(counts: Counter[int], terms: list[int]) -> NDArray[np.uint8]:
    return np.minimum([counts.get(term, 0) for term in terms], MAX_COUNT).astype(np.uint8)


def _facets(item: Item) -> set[str]:
    facets = {f"{name}:{value.lower()}" for name, values in item.facets.items() for value in values}
    return facets | {f"author:{item.author.lower()}"} if item.author else facets
