"""All of an interest's evidence as one matrix, with what is known about each row."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from filterd.api import Evidence, Floats, Vectors
from filterd.kit.maths import logit

_RECENT_PICKS = 250


@dataclass(frozen=True, kw_only=True)
class Pool:
    vectors: Vectors
    description: Floats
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
        return cls(
            vectors=csr_array(vstack(groups, format="csr")),
            description=evidence.description.toarray()[0],
            relevant=padded(evidence.weights * evidence.relevant),
            irrelevant=padded(evidence.weights * ~evidence.relevant),
            judged=rows < len(evidence.relevant),
            picked=picked,
            sampled=rows >= len(rows) - evidence.sample.shape[0],
            delivered_log_odds=delivered,
            recent_picks=newest_first[picked[newest_first]][:_RECENT_PICKS],
        )
