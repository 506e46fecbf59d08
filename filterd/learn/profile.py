"""A fitted model, together with its subject and the terms that its columns stand for."""

import io
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import scipy
from numpy.typing import NDArray

from filterd.api import Floats, Learner, Matches, Model, Prediction, Vectors
from filterd.kit.maths import logit
from filterd.learn.subject import Subject
from filterd.learn.vectors import find
from filterd.text.terms import IN_TITLE, MEANING
from filterd.text.weights import Weighted, meanings, presence

VERSION = 3
"""Stored profiles of another version are fitted again."""
_BLOCK = 256


def project(rows: Weighted, columns: NDArray[np.uint32]) -> Vectors:
    """The rows over the given ascending terms. Other terms are dropped."""
    terms, entries = rows.distinct
    places = find(terms, columns)[entries]
    known = places >= 0
    starts = np.concatenate([[0], np.cumsum(known)])[rows.starts]
    return scipy.sparse.csr_array(
        (rows.weights[known], places[known], starts), shape=(len(rows), len(columns))
    )


def values_of(wanted: NDArray[np.uint32], terms: NDArray[np.uint32], values: Floats) -> Floats:
    """From those of ascending terms. Any other term gets 0."""
    return np.append(values, 0)[find(wanted, terms)]


def products(rows: Weighted, terms: NDArray[np.uint32], values: Floats) -> Floats:
    """Each row's, with the vector that has these values for these ascending terms."""
    return rows.dot(values_of(rows.distinct[0], terms, values))


def pack(model: Model, *unnamed: NDArray[np.generic]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, *unnamed, allow_pickle=False, **model)
    return buffer.getvalue()


def unpack(data: bytes) -> Model:
    return dict(np.load(io.BytesIO(data), allow_pickle=False))


def as_lists(prediction: Prediction) -> tuple[list[float], list[float | None]]:
    probabilities, scores = prediction
    return probabilities.tolist(), [None] * len(probabilities) if scores is None else scores.tolist()


@dataclass(frozen=True)
class Profile:
    learner: Learner
    subject: Subject
    columns: NDArray[np.uint32]
    model: Model
    centre: NDArray[np.float32]
    """Of the embeddings."""
    unjudged: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64))
    """The fingerprints of the unjudged rows of its evidence."""

    def predict(self, rows: Weighted) -> Prediction:
        probabilities, standard_scores = self.learner.predict(self.model, _Batch(self, rows))
        # An item with no terms gives no reason to pick it, whatever the model's intercept.
        probabilities = np.where(np.diff(rows.starts) > 0, probabilities, 0)
        if self.subject.everything:
            probabilities = 1 - probabilities
        return Prediction(probabilities * self.subject.allowed(rows.sequences), standard_scores)

    def probabilities(self, rows: Weighted) -> Floats:
        return self.predict(rows).probabilities

    def contributions(self, row: Weighted) -> dict[int, float]:
        """How far each term of one item moves its score."""
        batch = _Batch(self, row)
        if (coefficients := self.learner.coefficients(self.model)) is None:
            terms, effects = self.columns[batch.vectors.indices], self._left_out(batch.vectors)
        else:
            terms = batch.shown.terms
            effects = values_of(terms, self.columns, coefficients) * batch.shown.weights
        if "meaning" in self.model:
            terms = np.append(terms, np.uint32(MEANING))
            effects = np.append(effects, batch.meanings @ self.model["meaning"])
        return _by_word(terms, -effects if self.subject.everything else effects)

    def term_strengths(self) -> dict[int, float]:
        """How far each term alone, at a typical weight, moves the score of an empty item."""
        size, weight = len(self.columns), 1.0 if self.learner.binary else 0.2
        if (coefficients := self.learner.coefficients(self.model)) is not None:
            effects = weight * coefficients
        else:
            entries = np.full(size, weight), (np.arange(1, size + 1), np.arange(size))
            scores = logit(self.learner.score(self.model, scipy.sparse.csr_array(entries, (size + 1, size))))
            effects = scores[1:] - scores[0]
        return _by_word(self.columns, -effects if self.subject.everything else effects)

    def to_bytes(self) -> bytes:
        return pack(self.model, self.columns, self.centre, self.unjudged)

    @classmethod
    def from_bytes(cls, learner: Learner, subject: Subject, data: bytes) -> Self:
        model = unpack(data)
        columns, centre, unjudged = (model.pop(f"arr_{place}") for place in range(3))
        return cls(learner, subject, columns, model, centre, unjudged)

    @cached_property
    def unjudged_order(self) -> NDArray[np.intp]:
        return np.argsort(self.unjudged, kind="stable")

    def _left_out(self, vector: Vectors) -> Floats:
        """What each term of a row adds to its log-odds, found by leaving the term out."""
        size = vector.nnz
        scores = logit(self.learner.score(self.model, vector)).tolist()
        # In blocks, as a long item's variants would fill a square of its length.
        for start in range(0, size, _BLOCK):
            count = min(_BLOCK, size - start)
            values = vector.data * (1 - np.eye(count, size, k=start))
            layout = np.tile(vector.indices, count), np.arange(count + 1) * size
            variants = scipy.sparse.csr_array((values.ravel(), *layout), shape=(count, len(self.columns)))
            variants.eliminate_zeros()
            scores += logit(self.learner.score(self.model, variants)).tolist()
        return np.asarray(scores[0] - np.array(scores[1:]))


@dataclass(frozen=True)
class _Batch:
    """`api.Batch`. Each part is worked out when a learner asks for it."""

    profile: Profile
    rows: Weighted

    @cached_property
    def shown(self) -> Weighted:
        return presence(self.rows.counts) if self.profile.learner.binary else self.rows

    @cached_property
    def vectors(self) -> Vectors:
        return project(self.shown, self.profile.columns)

    def dot(self, coefficients: Floats) -> Floats:
        return products(self.shown, self.profile.columns, coefficients)

    @cached_property
    def matches(self) -> Matches:
        return self.profile.subject.matches(self.rows.sequences)

    @cached_property
    def meanings(self) -> NDArray[np.float32]:
        return meanings(self.rows.counts, self.profile.centre)

    @cached_property
    def places(self) -> NDArray[np.intp]:
        order = self.profile.unjudged_order
        return np.append(order, -1)[find(self.rows.fingerprints, self.profile.unjudged[order])]


def _by_word(terms: NDArray[np.uint32], effects: Floats) -> dict[int, float]:
    """A word in the title counts with the same word elsewhere."""
    words, places = np.unique(terms & ~np.uint32(IN_TITLE), return_inverse=True)
    return dict(zip(words.tolist(), np.bincount(places, effects).tolist(), strict=True))
