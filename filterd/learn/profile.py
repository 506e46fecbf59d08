"""A fitted model together with the terms that its columns stand for.

Besides "meaning", three names in a model are read here. "filterd.link" is two rising rows, of scores and of the log-odds
that they are given; without it, an item's score is its log-odds. "filterd.self_influence" is what each unjudged row of
the evidence adds to its own score. Meaning is added to the score, and self-influence is taken off it.
"filterd.standard" restates the link's scores on a scale that holds from one fit to the next. The host records an item's
standard score when it picks it or asks about it, and hands that back with the evidence.
A model that has a link and "coefficients" must score by the product with those alone. All such models can then
score a batch on one matrix, which is built once.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from filterd.api import Floats, Learner, Model, Vectors
from filterd.kit.maths import logit, sigmoid
from filterd.kit.sparse import csr_array
from filterd.learn.vectors import find
from filterd.text.terms import IN_TITLE, MEANING
from filterd.text.weights import Weighted, meanings, presence

VERSION = 2
"""Stored profiles of another version are fitted again."""
_BLOCK = 256


def project(rows: Weighted, columns: NDArray[np.uint32]) -> Vectors:
    """The rows over the given ascending terms. Other terms are dropped."""
    terms, entries = rows.distinct
    places = find(terms, columns)[entries]
    known = places >= 0
    starts = np.concatenate([[0], np.cumsum(known)])[rows.starts]
    return csr_array((rows.weights[known], places[known], starts), shape=(len(rows), len(columns)))


def on_terms_of(rows: Weighted, terms: NDArray[np.uint32], values: Floats) -> Floats:
    """The values of ascending terms, moved to the columns of `rows.matrix`. Its other columns get 0."""
    places = find(terms, rows.distinct[0])
    moved = np.zeros(len(rows.distinct[0]))
    moved[places[places >= 0]] = values[places >= 0]
    return moved


def pack(model: Model, *unnamed: NDArray[np.generic]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, *unnamed, allow_pickle=False, **model)
    return buffer.getvalue()


def unpack(data: bytes) -> Model:
    return dict(np.load(io.BytesIO(data), allow_pickle=False))


@dataclass(frozen=True)
class SelfInfluence:
    """What unjudged items added to their own scores by being among the evidence."""

    keys: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64))
    """Ascending."""
    amounts: Floats = field(default_factory=lambda: np.empty(0))

    @classmethod
    def of(cls, keys: Sequence[bytes], amounts: Floats) -> Self:
        """Copies of one item have influenced each other."""
        distinct, places = np.unique(_numbered(keys), return_inverse=True)
        return cls(distinct, np.bincount(places, amounts, len(distinct)).astype(float))

    def on(self, rows: Weighted) -> Floats:
        places = find(_numbered([counts.key for counts in rows.counts]), self.keys)
        return np.append(self.amounts, 0)[places]


@dataclass(frozen=True)
class Profile:
    learner: Learner
    columns: NDArray[np.uint32]
    model: Model
    centre: NDArray[np.float32]
    """Of the embeddings."""
    self_influence: SelfInfluence = field(default_factory=SelfInfluence)

    def probabilities(self, rows: Weighted) -> Floats:
        if "filterd.link" in self.model and "coefficients" in self.model and not self.learner.binary:
            coefficients = on_terms_of(rows, self.columns, self.model["coefficients"])
            probabilities = self.learner.score({**self.model, "coefficients": coefficients}, rows.matrix)
        else:
            probabilities = self.learner.score(self.model, self._vectors(rows))
        shifts = -self.self_influence.on(rows)
        if "meaning" in self.model:
            shifts += self._meaning(rows)
        if shifts.any():
            scores = self._scores(probabilities) + shifts
            log_odds = (
                np.interp(scores, *self.model["filterd.link"]) if "filterd.link" in self.model else scores
            )
            probabilities = np.where(shifts == 0, probabilities, sigmoid(log_odds))
        # An item with no terms gives no reason to pick it, whatever the model's intercept.
        return np.where(np.diff(rows.starts) > 0, probabilities, 0)

    def standard_scores(self, probabilities: ArrayLike) -> list[float | None]:
        """Of items that this profile gave those probabilities."""
        if "filterd.standard" not in self.model:
            return [None] * np.size(probabilities)
        log_odds = self.model["filterd.link"][1]
        return list(np.interp(logit(probabilities), log_odds, self.model["filterd.standard"]).tolist())

    def contributions(self, row: Weighted) -> dict[int, float]:
        """How far each term of one item moves its score, found by leaving the term out."""
        vector = self._vectors(row)
        size = vector.nnz
        scores = self._scores(self.learner.score(self.model, vector)).tolist()
        # In blocks, as a long item's variants would fill a square of its length.
        for start in range(0, size, _BLOCK):
            count = min(_BLOCK, size - start)
            values = vector.data * (1 - np.eye(count, size, k=start))
            layout = np.tile(vector.indices, count), np.arange(count + 1) * size
            variants = csr_array((values.ravel(), *layout), shape=(count, len(self.columns)))
            variants.eliminate_zeros()
            scores += self._scores(self.learner.score(self.model, variants)).tolist()
        effects = _by_word(self.columns[vector.indices], scores[0] - np.array(scores[1:]))
        return effects | ({MEANING: float(self._meaning(row)[0])} if "meaning" in self.model else {})

    def term_strengths(self) -> dict[int, float]:
        """How far each term alone, at a typical weight, moves the score of an empty item."""
        size, weight = len(self.columns), 1.0 if self.learner.binary else 0.2
        alone = csr_array(
            (np.full(size, weight), (np.arange(1, size + 1), np.arange(size))), (size + 1, size)
        )
        scores = self._scores(self.learner.score(self.model, alone))
        return _by_word(self.columns, scores[1:] - scores[0])

    def to_bytes(self) -> bytes:
        return pack(
            self.model, self.columns, self.centre, self.self_influence.keys, self.self_influence.amounts
        )

    @classmethod
    def from_bytes(cls, learner: Learner, data: bytes) -> Self:
        model = unpack(data)
        columns, centre, *influence = (model.pop(name) for name in list(model) if name.startswith("arr_"))
        return cls(learner, columns, model, centre, SelfInfluence(*influence))

    def _scores(self, probabilities: Floats) -> Floats:
        if "filterd.link" not in self.model:
            return logit(probabilities)
        scores, log_odds = self.model["filterd.link"]
        return np.asarray(np.interp(logit(probabilities), log_odds, scores))

    def _vectors(self, rows: Weighted) -> Vectors:
        return project(presence(rows.counts) if self.learner.binary else rows, self.columns)

    def _meaning(self, rows: Weighted) -> Floats:
        return np.einsum("ij,j->i", meanings(rows.counts, self.centre), self.model["meaning"], dtype=float)  # type: ignore[no-any-return]


def _numbered(keys: Sequence[bytes]) -> NDArray[np.uint64]:
    return np.frombuffer(b"".join(keys), "<u8")[::2]


def _by_word(terms: NDArray[np.uint32], effects: Floats) -> dict[int, float]:
    """A word in the title counts with the same word elsewhere."""
    words, places = np.unique(terms & ~np.uint32(IN_TITLE), return_inverse=True)
    return dict(zip(words.tolist(), np.bincount(places, effects).tolist(), strict=True))
