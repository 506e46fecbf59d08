"""A fitted model together with the terms that its columns stand for."""

import io
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from filterd.api import Floats, Learner, Model, Vectors
from filterd.kit.maths import logit
from filterd.learn.vectors import find
from filterd.text.weights import Weighted

VERSION = 2
"""Stored profiles of another version are fitted again."""
_BLOCK = 256


def project(rows: Weighted, columns: NDArray[np.uint32]) -> Vectors:
    """The rows over the given ascending terms. Other terms are dropped."""
    places = find(rows.terms, columns)
    known = places >= 0
    starts = np.concatenate([[0], np.cumsum(known)])[rows.starts]
    return csr_array((rows.weights[known], places[known], starts), shape=(len(rows), len(columns)))


@dataclass(frozen=True)
class Profile:
    learner: Learner
    columns: NDArray[np.uint32]
    model: Model

    def probabilities(self, rows: Weighted) -> Floats:
        scores = self.learner.score(self.model, project(rows, self.columns))
        # An item with no terms gives no reason to pick it, whatever the model's intercept.
        return np.where(np.diff(rows.starts) > 0, scores, 0)

    def contributions(self, row: Weighted) -> dict[int, float]:
        """How far each term of one item moves its log-odds, found by leaving the term out."""
        vector = project(row, self.columns)
        size = vector.nnz
        odds = logit(self.learner.score(self.model, vector)).tolist()
        # In blocks, as a long item's variants would fill a square of its length.
        for start in range(0, size, _BLOCK):
            count = min(_BLOCK, size - start)
            values = vector.data * (1 - np.eye(count, size, k=start))
            layout = np.tile(vector.indices, count), np.arange(count + 1) * size
            variants = csr_array((values.ravel(), *layout), shape=(count, len(self.columns)))
            variants.eliminate_zeros()
            odds += logit(self.learner.score(self.model, variants)).tolist()
        terms = self.columns[vector.indices].tolist()
        return {term: odds[0] - without for term, without in zip(terms, odds[1:], strict=True)}

    def term_strengths(self) -> dict[int, float]:
        """How far each term alone, at a typical weight, moves the log-odds of an empty item."""
        size = len(self.columns)
        alone = csr_array((np.full(size, 0.2), (np.arange(1, size + 1), np.arange(size))), (size + 1, size))
        odds = logit(self.learner.score(self.model, alone))
        return dict(zip(self.columns.tolist(), (odds[1:] - odds[0]).tolist(), strict=True))

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, self.columns, allow_pickle=False, **self.model)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, learner: Learner, data: bytes) -> Self:
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
        return cls(learner, arrays.pop("arr_0"), arrays)
