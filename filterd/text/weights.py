"""Zhang's TF·IDF weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from filterd.api import Floats
from filterd.text.counts import Counts, fingerprints
from filterd.text.phrases import TITLE_WEIGHT, Sequences
from filterd.text.terms import IN_TITLE, PIECE


class Statistics(Protocol):
    @property
    def count(self) -> int: ...

    @property
    def mean_length(self) -> float: ...

    def document_frequencies(self, terms: NDArray[np.uint32]) -> NDArray[np.int64]:
        """For distinct, ascending terms; 0 for one that no item has."""


@dataclass(frozen=True)
class Weighted:
    """Unit-length rows, laid out as in a CSR matrix whose columns are term numbers."""

    starts: NDArray[np.int64]
    terms: NDArray[np.uint32]
    weights: NDArray[np.float64]
    counts: Sequence[Counts]
    """What each row was made from."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def distinct(self) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
        """The terms, ascending, and each entry's place among them. Many profiles score the same rows."""
        return _distinct(self.terms)

    def dot(self, values: Floats) -> Floats:
        """Each row's product with a vector that has a value for each distinct term."""
        sums = np.add.reduceat(np.append(self.weights * values[self.distinct[1]], 0), self.starts[:-1])
        return np.where(np.diff(self.starts) > 0, sums, 0.0)

    @cached_property
    def sequences(self) -> Sequences:
        return Sequences(self.counts)

    @cached_property
    def fingerprints(self) -> NDArray[np.uint64]:
        return fingerprints(self.counts)

    def part(self, start: int, stop: int) -> "Weighted":
        """The rows from `start` up to `stop`."""
        entries = slice(self.starts[start], self.starts[stop])
        starts = self.starts[start : stop + 1] - entries.start
        return Weighted(starts, self.terms[entries], self.weights[entries], self.counts[start:stop])


def weigh(items: Sequence[Counts], statistics: Statistics) -> Weighted:
    sizes = np.array([len(item.terms) for item in items], np.int64)
    starts = np.concatenate([[0], np.cumsum(sizes)])
    if not starts[-1]:
        return Weighted(starts, np.empty(0, np.uint32), np.empty(0), items)
    terms = np.concatenate([item.terms for item in items])
    weighted = Weighted(starts, terms, np.empty(len(terms)), items)
    distinct, places = weighted.distinct
    count = max(statistics.count, 1)
    document_frequency = np.maximum(statistics.document_frequencies(distinct), 1)
    idf = np.log((count + 0.5) / document_frequency) / np.log(count + 1)
    rows = np.repeat(np.arange(len(items)), sizes)
    title = np.concatenate([item.title for item in items]).astype(float)
    body = np.concatenate([item.body for item in items])
    frequency = TITLE_WEIGHT * title + body
    lengths = np.bincount(rows, title + body)[rows]
    weights = frequency / (frequency + 0.5 + 1.5 * lengths / max(statistics.mean_length, 1)) * idf[places]
    weighted.weights[:] = weights / np.sqrt(np.bincount(rows, weights**2))[rows]
    return weighted


def _distinct(terms: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    """As `np.unique` with its inverse. Sorting the terms packed with their places is several times quicker."""
    packed = terms.astype(np.uint64) << np.uint64(32) | np.arange(len(terms), dtype=np.uint64)
    packed.sort()
    ordered = (packed >> np.uint64(32)).astype(np.uint32)
    is_first = np.ones(len(terms), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    inverse = np.empty(len(terms), np.intp)
    inverse[packed.astype(np.uint32)] = np.cumsum(is_first) - 1
    return ordered[is_first], inverse


def evenly(items: Sequence[Counts]) -> Weighted:
    """Rows whose terms all weigh the same: a rough likeness that needs no statistics."""
    sizes = np.array([len(item.terms) for item in items], np.int64)
    terms = np.concatenate([np.empty(0, np.uint32), *(item.terms for item in items)])
    return Weighted(
        np.cumsum([0, *sizes]), terms, 1 / np.sqrt(np.repeat(sizes, sizes), dtype=np.float64), items
    )


def presence(items: Sequence[Counts]) -> Weighted:
    """Binary rows of whole words, as in the Reuters study: a word in the title is a term of its own."""
    rows = []
    for item in items:
        whole = item.terms & PIECE == 0
        in_title = item.terms[whole & (item.title > 0)] | np.uint32(IN_TITLE)
        rows.append(np.sort(np.concatenate([item.terms[whole], in_title])))
    starts = np.cumsum([0, *map(len, rows)])
    return Weighted(starts, np.concatenate([np.empty(0, np.uint32), *rows]), np.ones(starts[-1]), items)


def meanings(items: Sequence[Counts], centre: NDArray[np.float32] | None = None) -> NDArray[np.float32]:
    """Unit-length embeddings, about a centre if one is given. An item that has none gets zeros."""
    known = [place for place, item in enumerate(items) if item.meaning is not None]
    stored = np.array([item.meaning for item in items if item.meaning is not None], np.float32)
    rows = np.zeros((len(items), stored.shape[-1] if centre is None else len(centre)), np.float32)
    if known and rows.shape[1]:
        rows[known] = _unit(stored) if centre is None else _unit(_unit(stored) - centre)
    return rows


def _unit(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-6)[:, None])
