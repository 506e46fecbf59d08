"""Zhang's TF·IDF weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from filterd.text.counts import Counts

_TITLE_WEIGHT = 2.0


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

    def __len__(self) -> int:
        return len(self.starts) - 1

    def part(self, start: int, stop: int) -> "Weighted":
        """The rows from `start` up to `stop`."""
        entries = slice(self.starts[start], self.starts[stop])
        return Weighted(
            self.starts[start : stop + 1] - entries.start, self.terms[entries], self.weights[entries]
        )


def weigh(items: Sequence[Counts], statistics: Statistics) -> Weighted:
    sizes = np.array([len(item.terms) for item in items], np.int64)
    starts = np.concatenate([[0], np.cumsum(sizes)])
    if not starts[-1]:
        return Weighted(starts, np.empty(0, np.uint32), np.empty(0))
    rows = np.repeat(np.arange(len(items)), sizes)
    terms = np.concatenate([item.terms for item in items])
    title = np.concatenate([item.title for item in items]).astype(float)
    body = np.concatenate([item.body for item in items])
    frequency = _TITLE_WEIGHT * title + body
    lengths = np.bincount(rows, title + body)[rows]
    distinct, inverse = np.unique(terms, return_inverse=True)
    count = max(statistics.count, 1)
    document_frequency = np.maximum(statistics.document_frequencies(distinct), 1)
    idf = np.log((count + 0.5) / document_frequency) / np.log(count + 1)
    weights = frequency / (frequency + 0.5 + 1.5 * lengths / max(statistics.mean_length, 1)) * idf[inverse]
    return Weighted(starts, terms, weights / np.sqrt(np.bincount(rows, weights**2))[rows])
