"""All of an interest's evidence as one matrix, with what is known about each row."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack

from filterd.api import Evidence, Floats, Vectors
from filterd.kit.maths import dot, logit, sum_rows

_RECENT_PICKS = 250
_GIST_TERMS = 30


@dataclass(frozen=True, kw_only=True)
class Pool:
    vectors: Vectors
    description: Floats
    meanings: NDArray[np.float32]
    """The rows' embeddings. Without `semantic` they have no columns, and so change nothing."""
    description_meaning: NDArray[np.float32]
    relevant: Floats
    """The weight of the row's judgment if it was judged relevant, and otherwise 0."""
    irrelevant: Floats
    judged: NDArray[np.bool_]
    picked: NDArray[np.bool_]
    sampled: NDArray[np.bool_]
    delivered_log_odds: Floats
    """NaN where the row was not picked."""
    recent_picks: NDArray[np.intp]
    """Their rows, judged or not, newest first."""

    @classmethod
    def of(cls, evidence: Evidence) -> Self:
        groups = evidence.judged, evidence.picks, evidence.neighbours, evidence.sample
        rows = np.arange(sum(group.shape[0] for group in groups))

        def padded(values: Floats, filler: float = 0.0) -> Floats:
            return np.append(values, np.full(len(rows) - len(values), filler))

        delivered = padded(
            logit(np.append(evidence.judged_probabilities, evidence.pick_probabilities)), np.nan
        )
        picked = ~np.isnan(delivered)
        newest_first = np.argsort(-np.append(evidence.judged_arrivals, evidence.pick_arrivals), kind="stable")
        vectors, relevant = (
            csr_array(vstack(groups, format="csr")),
            padded(evidence.weights * evidence.relevant),
        )
        meanings = (
            np.zeros((len(rows) + 1, 0), np.float32) if evidence.meanings is None else evidence.meanings
        )
        return cls(
            vectors=vectors,
            description=evidence.description.toarray()[0]
            if evidence.description.nnz
            else _gist(vectors, relevant),
            meanings=meanings[1:],
            description_meaning=meanings[0],
            relevant=relevant,
            irrelevant=padded(evidence.weights * ~evidence.relevant),
            judged=rows < len(evidence.relevant),
            picked=picked,
            sampled=rows >= len(rows) - evidence.sample.shape[0],
            delivered_log_odds=delivered,
            recent_picks=newest_first[picked[newest_first]][:_RECENT_PICKS],
        )

    @property
    def examples(self) -> NDArray[np.bool_]:
        """The relevant rows that were never picked. They say nothing of how common the topic is."""
        return (self.relevant > 0) & ~self.picked

    def rough_direction(self) -> Floats:
        """The description, turned towards the relevant rows and away from the others, with nothing fitted."""
        hits, rejections = self.relevant.sum(), self.irrelevant.sum()
        towards = self.description + hits / (hits + 1) * _gist(self.vectors, self.relevant)
        away = rejections / (rejections + 1) * _gist(self.vectors, self.irrelevant)
        return np.asarray(towards / max(dot(towards, towards) ** 0.5, 1e-12) - away / 2)

    def with_meanings(self, rows: NDArray[np.intp]) -> Vectors:
        """Those rows, with their embeddings as further columns."""
        count, width = len(rows), self.meanings.shape[1]
        if not width:
            return self.vectors[rows]
        layout = (
            np.tile(np.arange(width, dtype=np.int32), count),
            np.arange(count + 1, dtype=np.int32) * width,
        )
        dense = csr_array((self.meanings[rows].ravel().astype(float), *layout), shape=(count, width))
        return csr_array(hstack([self.vectors[rows], dense], format="csr"))


def _gist(vectors: Vectors, relevant: Floats) -> Floats:
    """The terms that mark the given rows out and that other items have too, as a description would name them."""
    gist = np.zeros(vectors.shape[1])
    if relevant.sum() > 1e-6:
        marking = sum_rows(vectors, relevant / relevant.sum() - 1 / len(relevant))
        items = np.bincount(vectors.indices, minlength=len(gist))
        weights = np.maximum(marking, 0) * items / (items + 4)
        best = np.argsort(-weights, kind="stable")[:_GIST_TERMS]
        gist[best] = weights[best] / max(dot(weights[best], weights[best]) ** 0.5, 1e-12)
    return gist
