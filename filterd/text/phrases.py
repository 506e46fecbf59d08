"""Finding phrases and names in items.

An item's sequence has three sections, each ended by a zero: the title's words in order, the text's, and its authors'
keys. A word is a number whose high bits stand for its first letters and whose low bits stand for its stem. A phrase
goes by the high bits alone, so that it is found in any inflection of any language. A single word needs both.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from filterd.api import Floats
from filterd.text.counts import Counts

Phrase = tuple[int, ...]
TITLE_WEIGHT = 2.0
_STEM_BITS = 12
_SECTION_WEIGHTS = np.array([TITLE_WEIGHT, 1, 0])


def word_number(stem: int, first_letters: int) -> int:
    """From the word's two terms."""
    return first_letters >> _STEM_BITS << _STEM_BITS | stem >> 32 - _STEM_BITS | 1


class Sequences:
    """Those of many items, laid end to end so that one pass searches them all."""

    def __init__(self, items: Sequence[Counts]) -> None:
        self._count = len(items)
        self._words = np.frombuffer(b"".join(item.sequence or bytes(12) for item in items), "<u4")
        self._openings = self._words >> _STEM_BITS
        self._ends = np.flatnonzero(self._words == 0)
        self._found: dict[tuple[Phrase, bool], Floats] = {}
        self._places: dict[int, NDArray[np.intp]] = {}

    def __len__(self) -> int:
        return self._count

    def mentions(self, phrase: Phrase, *, any_form: bool = False) -> Floats:
        """How often each item has it. Once in the title counts as twice."""
        if (found := self._found.get((phrase, any_form))) is None:
            found = self._found[phrase, any_form] = self._search(phrase, any_form)
        return found

    def by_author(self, keys: Sequence[int]) -> NDArray[np.bool_]:
        found = np.zeros(self._count, bool)
        for key in keys:
            rows, sections = np.divmod(self._ends.searchsorted(np.flatnonzero(self._words == key)), 3)
            found[rows[sections == 2]] = True
        return found

    def _search(self, phrase: Phrase, any_form: bool) -> Floats:
        if not phrase:
            return np.zeros(self._count)
        places = self._starting_like(phrase[0])
        if len(phrase) == 1 and not any_form:
            places = places[self._words[places] == phrase[0]]
        for distance, word in enumerate(phrase[1:], 1):
            places = places[self._openings.take(places + distance, mode="clip") == word >> _STEM_BITS]
        rows, sections = np.divmod(self._ends.searchsorted(places), 3)
        return np.bincount(rows, _SECTION_WEIGHTS[sections], self._count).astype(float)

    def _starting_like(self, word: int) -> NDArray[np.intp]:
        if (places := self._places.get(word)) is None:
            places = self._places[word] = np.flatnonzero(self._openings == word >> _STEM_BITS)
        return places
