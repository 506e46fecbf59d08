"""A fitted model together with the terms that its columns stand for."""

import io
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from filterd.api import Floats, Learner, Model, Vectors
from filterd.text.weights import Weighted

VERSION = 1
"""Stored profiles of another version are fitted again."""


def project(rows: Weighted, columns: NDArray[np.uint32]) -> Vectors:
    """The rows over the given ascending terms. Other terms are dropped."""
    places = np.searchsorted(columns, rows.terms)
    known = places < len(columns)
    known[known] = columns[places[known]] == rows.terms[known]
    starts = np.concatenate([[0], np.cumsum(known)])[rows.starts]
    return csr_array((rows.weights[known], places[known], starts), shape=(len(rows), len(columns)))


@dataclass(frozen=True)
class Profile:
    learner: Learner
    columns: NDArray[np.uint32]
    model: Model

    def probabilities(self, rows: Weighted) -> Floats:
        return self.learner.score(self.model, project(rows, self.columns))

    def contributions(self, row: Weighted) -> dict[int, float]:
        """How far each term of one item moves its log-odds, found by leaving the term out."""
        vector = project(row, self.columns)
        size = vector.nnz
        kept = 1 - np.eye(size + 1, size, k=-1)
        variants = csr_array(
            ((kept * vector.data).ravel(), np.tile(vector.indices, size + 1), np.arange(size + 2) * size),
            shape=(size + 1, len(self.columns)),
        )
        variants.eliminate_zeros()
        odds = _log_odds(self.learner.score(self.model, variants))
        return dict(zip(self.columns[vector.indices].tolist(), (odds[0] - odds[1:]).tolist(), strict=True))

    def term_strengths(self) -> dict[int, float]:
        """How far each term alone, at a typical weight, moves the log-odds of an empty item."""
        size = len(self.columns)
        alone = csr_array((np.full(size, 0.2), (np.arange(1, size + 1), np.arange(size))), (size + 1, size))
        odds = _log_odds(self.learner.score(self.model, alone))
        return dict(zip(self.columns.tolist(), (odds[1:] - odds[0]).tolist(), strict=True))

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, self.columns, allow_pickle=False, **self.model)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, learner: Learner, data: bytes) -> Self:
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
        return cls(learner, arrays.pop("arr_0"), arrays)


def _log_odds(probabilities: Floats) -> Floats:
    clipped = np.clip(probabilities, 1e-12, 1 - 1e-12)
    return np.log(clipped / (1 - clipped))
