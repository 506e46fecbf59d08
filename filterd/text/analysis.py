"""From an item to term counts."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from filterd.api import Item
from filterd.text.authors import keys_of_authors
from filterd.text.counts import MAX_COUNT, Counts
from filterd.text.languages import Languages
from filterd.text.phrases import Phrase, word_number
from filterd.text.terms import AUTHOR, PIECE, analyser_version, term_number
from filterd.text.words import IDEOGRAPH, split

_LONGEST_WORD = 40
_MOST_CACHED = 60_000
_PREFIX_LENGTH, _ENDING_LENGTH, _LONG_STEM = 5, 4, 7


class _PackedTerms(dict[str, bytes]):
    """Each word's terms. A look-up takes half as long as with `lru_cache`."""

    def __init__(self, terms: Callable[[str], tuple[int, ...]]) -> None:
        self._terms = terms

    def __missing__(self, word: str) -> bytes:
        if len(self) >= _MOST_CACHED:
            self.clear()
        packed = self[word] = array("I", self._terms(word)).tobytes()
        return packed


class Analyser:
    """Safe to share between threads."""

    def __init__(self, languages: Sequence[str] = ("en",)) -> None:
        self.version = analyser_version(languages)
        self.languages = languages
        self._languages = Languages(languages)
        self._packed = _PackedTerms(self._terms)
        self._in_sequence = _PackedTerms(self._word_number)

    def count(self, item: Item) -> Counts:
        return self.count_all([item])[0]

    def count_all(self, items: Sequence[Item]) -> list[Counts]:
        """One sort does for all: each occurrence is a number that holds its item, term and place."""
        parts, sequences = [], []
        for item in items:
            texts = split(item.title), split(item.text)
            of_title, of_text = (b"".join(map(self._packed.__getitem__, words)) for words in texts)
            parts += [of_title, of_text + _numbered(_facets(item))]
            sections = [*map(self._sequence, texts), _numbered(keys_of_authors(item.author or ""), AUTHOR)]
            sequences.append(b"".join(section + bytes(4) for section in sections))
        part = np.arange(len(parts)).repeat([len(each) // 4 for each in parts])
        keys = part >> 1 << 33 | np.frombuffer(b"".join(parts), np.uint32).astype(np.int64) << 1 | part & 1
        keys.sort()
        pairs = keys >> 1
        firsts = np.flatnonzero(pairs != np.append(-1, pairs[:-1]))
        in_body = np.add.reduceat(keys & 1, firsts)
        totals = np.append(firsts[1:], len(keys)) - firsts
        terms, title, body = pairs[firsts].astype(np.uint32), _capped(totals - in_body), _capped(in_body)
        starts = (pairs[firsts] >> 32).searchsorted(np.arange(len(items) + 1)).tolist()
        return [
            Counts(terms[start:stop], title[start:stop], body[start:stop], sequence)
            for (start, stop), sequence in zip(pairwise(starts), sequences, strict=True)
        ]

    def phrase(self, text: str) -> Phrase:
        """The numbers that follow each other in the `sequence` of an item that has the phrase."""
        return tuple(array("I", self._sequence(split(text))))

    def words(self, item: Item) -> dict[int, str]:
        """Each of the item's terms as the item spells it. One word may give several terms."""
        spelled = {term_number(facet): facet for facet in _facets(item)}
        for word in chain(split(item.title), split(item.text)):
            for term in array("I", self._packed[word]):
                spelled.setdefault(term, word)
        return spelled

    def forms(self, item: Item, words: Iterable[str]) -> dict[str, str]:
        """The item's words that share a stem with one of those given, and which one."""
        stems = {self._terms(word)[:1]: word for word in words if self._terms(word)}
        used = {*split(item.title), *split(item.text)}
        return {form: stems[stem] for form in used if (stem := self._terms(form)[:1]) in stems}

    def _sequence(self, words: list[str]) -> bytes:
        return b"".join(map(self._in_sequence.__getitem__, words))

    def _word_number(self, word: str) -> tuple[int, ...]:
        terms = array("I", self._packed[word])
        # An ideograph is already in the pairs around it.
        return (word_number(*terms[:2]),) if terms and not IDEOGRAPH.fullmatch(word) else ()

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


def _numbered(terms: Iterable[str], kind: int = 0) -> bytes:
    return array("I", sorted(term_number(term, kind) for term in terms)).tobytes()


def _capped(counts: NDArray[np.intp]) -> NDArray[np.uint8]:
    return np.minimum(counts, MAX_COUNT).astype(np.uint8)


def _facets(item: Item) -> set[str]:
    facets = {f"{name}:{value.lower()}" for name, values in item.facets.items() for value in values}
    return facets | {f"author:{item.author.lower()}"} if item.author else facets
