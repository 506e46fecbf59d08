"""A fitted model together with the terms that its columns stand for."""

import io
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from filterd.api import Floats, Learner, Model, Vectors
from filterd.kit.maths import logit, sigmoid
from filterd.learn.vectors import find
from filterd.text.terms import IN_TITLE, MEANING
from filterd.text.weights import Weighted, meanings, presence

VERSION = 1
"""Stored profiles of another version are fitted again."""
_BLOCK = 256


def project(rows: Weighted, columns: NDArray[np.uint32]) -> Vectors:
    """The rows over the given ascending terms. Other terms are dropped."""
    terms, entries = rows.distinct
    places = find(terms, columns)[entries]
    known = places >= 0
    starts = np.concatenate([[0], np.cumsum(known)])[rows.starts]
    return csr_array((rows.weights[known], places[known], starts), shape=(len(rows), len(columns)))


@dataclass(frozen=True)
class Profile:
    learner: Learner
    columns: NDArray[np.uint32]
    model: Model
    centre: NDArray[np.float32]
    """Of the embeddings."""

    def probabilities(self, rows: Weighted) -> Floats:
        scores = self.learner.score(self.model, self._vectors(rows))
        if "meaning" in self.model:
            scores = sigmoid(logit(scores) + self._meaning(rows))
        # An item with no terms gives no reason to pick it, whatever the model's intercept.
        return np.where(np.diff(rows.starts) > 0, scores, 0)

    def contributions(self, row: Weighted) -> dict[int, float]:
        """How far each term of one item moves its log-odds, found by leaving the term out."""
        vector = self._vectors(row)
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
        effects = _by_word(self.columns[vector.indices], odds[0] - np.array(odds[1:]))
        return effects | ({MEANING: float(self._meaning(row)[0])} if "meaning" in self.model else {})

    def term_strengths(self) -> dict[int, float]:
        """How far each term alone, at a typical weight, moves the log-odds of an empty item."""
        size, weight = len(self.columns), 1.0 if self.learner.binary else 0.2
        alone = csr_array(
            (np.full(size, weight), (np.arange(1, size + 1), np.arange(size))), (size + 1, size)
        )
        odds = logit(self.learner.score(self.model, alone))
        return _by_word(self.columns, odds[1:] - odds[0])

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, self.columns, self.centre, allow_pickle=False, **self.model)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, learner: Learner, data: bytes) -> Self:
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
        return cls(learner, arrays.pop("arr_0"), arrays, arrays.pop("arr_1"))

    def _vectors(self, rows: Weighted) -> Vectors:
        return project(presence(rows.counts) if self.learner.binary else rows, self.columns)

    def _meaning(self, rows: Weighted) -> Floats:
        return np.einsum("ij,j->i", meanings(rows.counts, self.centre), self.model["meaning"], dtype=float)  # type: ignore[no-any-return]


def _by_word(terms: NDArray[np.uint32], effects: Floats) -> dict[int, float]:
    """A word in the title counts with the same word elsewhere."""
    words, places = np.unique(terms & ~np.uint32(IN_TITLE), return_inverse=True)
    return dict(zip(words.tolist(), np.bincount(places, effects).tolist(), strict=True))
