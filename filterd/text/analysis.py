"""From an item to term counts."""

import struct
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from filterd.api import Item
from filterd.kit.memo import Memo
from filterd.text.authors import keys_of_authors
from filterd.text.counts import MAX_COUNT, Counts
from filterd.text.languages import Languages
from filterd.text.phrases import Phrase, word_number
from filterd.text.terms import AUTHOR, IN_TITLE, PIECE, analyser_version, term_number
from filterd.text.words import IDEOGRAPH, split

_LONGEST_WORD = 40
_PREFIX_LENGTH, _ENDING_LENGTH, _LONG_STEM = 5, 4, 7
_NONE = IN_TITLE
"""Fills the place of a number that a word lacks. No term and no word has this one."""
_WORD = struct.Struct("4I")
"""A word's three terms, and its number in a sequence."""


class Analyser:
    """Safe to share between threads."""

    def __init__(self, languages: Sequence[str] = ("en",)) -> None:
        self.version = analyser_version(languages)
        self.languages = languages
        self._languages = Languages(languages)
        self._packed = Memo(self._pack)

    def count(self, item: Item) -> Counts:
        return self.count_all([item])[0]

    def count_all(self, items: Sequence[Item]) -> list[Counts]:
        """One sort does for all: each occurrence is a number that holds its item, term and place."""
        texts = [split(text) for item in items for text in (item.title, item.text)]
        numbers = self._numbers(chain.from_iterable(texts))
        part = np.arange(len(texts)).repeat(list(map(len, texts)))
        found = numbers[:, :3] != _NONE
        of_words = (numbers[:, :3].astype(np.int64) << 1 | (part >> 1 << 33 | part & 1)[:, None])[found]
        of_facets = [
            row << 33 | term_number(facet) << 1 | 1
            for row, item in enumerate(items)
            for facet in _facets(item)
        ]
        keys = np.concatenate([of_words, np.array(of_facets, np.int64)])
        keys.sort()
        pairs = keys >> 1
        firsts = np.flatnonzero(pairs != np.append(-1, pairs[:-1]))
        in_body = np.add.reduceat(keys & 1, firsts)
        totals = np.append(firsts[1:], len(keys)) - firsts
        terms, title, body = pairs[firsts].astype(np.uint32), _capped(totals - in_body), _capped(in_body)
        starts = (pairs[firsts] >> 32).searchsorted(np.arange(len(items) + 1)).tolist()
        sequences = _sequences(items, numbers[:, 3], part)
        return [
            Counts(terms[start:stop], title[start:stop], body[start:stop], sequence)
            for (start, stop), sequence in zip(pairwise(starts), sequences, strict=True)
        ]

    def phrase(self, text: str) -> Phrase:
        """The numbers that follow each other in the `sequence` of an item that has the phrase."""
        return tuple(number for number in self._numbers(split(text))[:, 3].tolist() if number != _NONE)

    def words(self, item: Item) -> dict[int, str]:
        """Each of the item's terms as the item spells it. One word may give several terms."""
        spelled = {term_number(facet): facet for facet in _facets(item)}
        for word in chain(split(item.title), split(item.text)):
            for term in _WORD.unpack(self._packed[word])[:3]:
                spelled.setdefault(term, word)
        spelled.pop(_NONE, None)
        return spelled

    def forms(self, item: Item, words: Iterable[str]) -> dict[str, str]:
        """The item's words that share a stem with one of those given, and which one."""
        stems = {self._terms(word)[:1]: word for word in words if self._terms(word)}
        used = {*split(item.title), *split(item.text)}
        return {form: stems[stem] for form in used if (stem := self._terms(form)[:1]) in stems}

    def _numbers(self, words: Iterable[str]) -> NDArray[np.uint32]:
        """A row for each word."""
        return np.frombuffer(b"".join(map(self._packed.__getitem__, words)), np.uint32).reshape(-1, 4)

    def _pack(self, word: str) -> bytes:
        terms = self._terms(word)
        # An ideograph is already in the pairs around it.
        number = word_number(*terms[:2]) if terms and not IDEOGRAPH.fullmatch(word) else _NONE
        return _WORD.pack(*(*terms, _NONE, _NONE, _NONE)[:3], number)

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


def _sequences(items: Sequence[Item], words: NDArray[np.uint32], part: NDArray[np.intp]) -> Iterator[bytes]:
    """`part` numbers the title or text that each word is in."""
    kept = words != _NONE
    starts = part[kept].searchsorted(np.arange(2 * len(items) + 1)).tolist()
    packed = words[kept].tobytes()
    parts = (packed[4 * start : 4 * stop] for start, stop in pairwise(starts))
    for item in items:
        authors = sorted(term_number(key, AUTHOR) for key in keys_of_authors(item.author or ""))
        yield bytes(4).join([next(parts), next(parts), array("I", authors).tobytes(), b""])


def _capped(counts: NDArray[np.intp]) -> NDArray[np.uint8]:
    return np.minimum(counts, MAX_COUNT).astype(np.uint8)


def _facets(item: Item) -> set[str]:
    facets = {f"{name}:{value.lower()}" for name, values in item.facets.items() for value in values}
    return facets | {f"author:{item.author.lower()}"} if item.author else facets
