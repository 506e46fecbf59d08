"""Matrices over shared columns, built without weighing any item twice under the same statistics."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from filterd.api import Floats, Vectors
from filterd.text.counts import Counts
from filterd.text.weights import Weighted

_MAX_CACHED_ROWS = 20_000


class _Row(NamedTuple):
    places: NDArray[np.int32]
    """Each term's column in the sample, or -1."""
    weights: Floats
    other_terms: NDArray[np.uint32]
    """The terms whose place is -1."""


_EMPTY = _Row(np.empty(0, np.int32), np.empty(0), np.empty(0, np.uint32))


class VectorCache:
    def __init__(self, weigh: Callable[[Sequence[Counts]], Weighted], sample: Sequence[Counts]) -> None:
        self._weigh = weigh
        weighted = weigh(sample)
        self._terms, places = weighted.distinct
        self._sample = _matrix(weighted.weights, places, weighted.starts, len(self._terms))
        self._rows: dict[bytes, _Row] = {}

    def lay_out(
        self, groups: Sequence[Sequence[Counts]], sample_rows: NDArray[np.intp]
    ) -> tuple[NDArray[np.uint32], list[Vectors], Vectors]:
        """The ascending terms, and over them a matrix for each group and one for those rows of the sample."""
        rows = self._weighed([counts for group in groups for counts in group])
        places, weights, other_terms = (np.concatenate(field) for field in zip(_EMPTY, *rows, strict=True))
        added, added_places = np.unique(other_terms, return_inverse=True)
        gaps = np.searchsorted(self._terms, added)
        columns = np.insert(self._terms, gaps, added)
        added_columns = gaps + np.arange(len(added))
        sample_columns = np.delete(np.arange(len(columns), dtype=np.int32), added_columns)
        indices = np.append(sample_columns, np.int32(0))[places]
        indices[places < 0] = added_columns[added_places]

        starts = np.cumsum([0, *(len(row.weights) for row in rows)])
        matrices = []
        for first, last in pairwise(accumulate(map(len, groups), initial=0)):
            entries = slice(starts[first], starts[last])
            own_starts = starts[first : last + 1] - starts[first]
            matrices.append(_matrix(weights[entries], indices[entries], own_starts, len(columns)))
        sample = self._sample[sample_rows]
        moved = _matrix(sample.data, sample_columns.take(sample.indices), sample.indptr, len(columns))
        return columns, matrices, moved

    def _weighed(self, items: Sequence[Counts]) -> list[_Row]:
        rows = self._rows if len(self._rows) < _MAX_CACHED_ROWS else {}
        if missing := {counts.key: counts for counts in items if counts.key not in rows}:
            weighted = self._weigh(list(missing.values()))
            places = find(weighted.terms, self._terms).astype(np.int32)
            for key, (start, stop) in zip(missing, pairwise(weighted.starts.tolist()), strict=True):
                own = places[start:stop]
                rows[key] = _Row(own, weighted.weights[start:stop], weighted.terms[start:stop][own < 0])
        self._rows = rows
        return [rows[counts.key] for counts in items]


def find(terms: NDArray[np.unsignedinteger], columns: NDArray[np.unsignedinteger]) -> NDArray[np.intp]:
    """Each term's place among the ascending columns, or -1."""
    if not len(columns):
        return np.full(len(terms), -1)
    places = np.minimum(np.searchsorted(columns, terms), len(columns) - 1)
    return np.where(columns[places] == terms, places, -1)


def _matrix(values: Floats, indices: NDArray[np.integer], starts: NDArray[np.integer], width: int) -> Vectors:
    layout = np.asarray(indices, np.int32), np.asarray(starts, np.int32)
    return scipy.sparse.csr_array((values, *layout), shape=(len(starts) - 1, width))
