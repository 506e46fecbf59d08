"""All of an interest's evidence as one matrix, with what is known about each row."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
import scipy
from numpy.typing import NDArray

from filterd.api import Evidence, Floats, Matches, Vectors
from filterd.kit.maths import dot_rows, with_values

IMAGINED_ITEMS = 20
"""Items about nothing, beside the sample. In a small store the subject would otherwise pass for the background."""
_RECENT_PICKS = 250


class Response(IntEnum):
    """What the reader did with an item. The first two answer a question, and the next four meet a pick."""

    YES = 0
    NO = 1
    STARRED = 2
    REJECTED = 3
    OPENED = 4
    PASSED_OVER = 5


NO_RESPONSE = -1


@dataclass(frozen=True, kw_only=True)
class TrainingSet:
    vectors: Vectors
    """The judged items, the unjudged picks, the description's neighbours and the sample."""
    meanings: NDArray[np.float32]
    """The rows' embeddings. Without `semantic` they have no columns, and so change nothing."""
    description: Floats
    description_meaning: NDArray[np.float32]
    matches: Matches
    relevant: NDArray[np.bool_]
    judged: NDArray[np.bool_]
    sampled: NDArray[np.bool_]
    """The rows of the random draw from the stream, whatever else they are."""
    vouching: NDArray[np.bool_]
    """The rows that show how the subject is written about: not the rejected, nor those there only for being picked."""
    weights: Floats
    """How much what the reader did still counts."""
    responses: NDArray[np.int64]
    """A `Response` for answers and recent picks."""
    response_weights: Floats
    example_weights: Floats
    """Of the relevant rows that were neither picked nor asked about, where nobody knows what was left out."""
    delivered: Floats
    """The probability that a row had when it was picked, or NaN."""
    recorded: Floats
    """Its standard score when it was picked or asked about, or NaN."""

    @cached_property
    def coverage(self) -> Floats:
        """The share of the description that each row has. "Prices and exports" is not "coffee prices and exports"."""
        return dot_rows(with_values(self.vectors, np.ones(self.vectors.nnz)), self.description**2)

    @cached_property
    def by_meaning_alone(self) -> bool:
        """No row has any of the description's words, so its embedding must stand in for them."""
        return bool(self.description_meaning.any() and not self.matches.coverage[self.vouching].any())

    def without_meanings(self) -> Self:
        return replace(self, meanings=self.meanings[:, :0], description_meaning=self.description_meaning[:0])

    @staticmethod
    def no_matches(count: int) -> Matches:
        nothing = np.zeros(count)
        return Matches(
            mentions=nothing, closeness=nothing, coverage=nothing, by_author=nothing > 0, allowed=nothing + 1
        )

    @classmethod
    def of(cls, evidence: Evidence) -> Self:
        groups = evidence.judged, evidence.picks, evidence.neighbours, evidence.sample
        rows = np.arange(sum(group.shape[0] for group in groups))
        judged = len(evidence.relevant)

        def column(start: int, values: NDArray[np.generic] | None, filler: float = 0) -> Floats:
            filled = np.full(len(rows), filler, float)
            if values is not None:
                filled[start : start + len(values)] = values
            return filled

        relevant = column(0, evidence.relevant) > 0
        delivered = column(0, np.append(evidence.judged_probabilities, evidence.pick_probabilities), np.nan)
        asked = column(0, evidence.asked) > 0
        # Judged picks reach further back than unjudged ones, and would look too common if all were counted.
        by_arrival = np.argsort(np.append(evidence.judged_arrivals, evidence.pick_arrivals), kind="stable")
        recent = np.isin(rows, by_arrival[~np.isnan(delivered[by_arrival])][-_RECENT_PICKS:])
        weights = column(0, evidence.weights, 1) * column(judged, evidence.pick_weights, 1)
        volunteered = (rows < judged) & ~asked & np.isnan(delivered)
        # Beyond the first, examples count as answers only so far as the reader volunteers rejections too.
        answers = 1 + (volunteered & ~relevant).sum()
        balance = min(answers / max((volunteered & relevant).sum(), 1), 1)
        example_weights = weights * (volunteered & relevant)
        cases = {
            Response.YES: (asked | volunteered) & relevant,
            Response.NO: (asked | volunteered) & ~relevant,
            Response.STARRED: recent & relevant,
            Response.REJECTED: recent & (rows < judged),
            Response.OPENED: recent & (column(judged, evidence.opened) > 0),
            Response.PASSED_OVER: recent & (column(judged, evidence.passed_over) > 0),
        }
        meanings = evidence.meanings
        if meanings is None:
            meanings = np.zeros((len(rows) + 1, 0), np.float32)
        sampled = (rows >= len(rows) - evidence.sample.shape[0]) | (column(0, evidence.also_sampled) > 0)
        neighbours = (rows >= judged + evidence.picks.shape[0]) | (
            column(judged, evidence.also_neighbour) > 0
        )
        return cls(
            vectors=scipy.sparse.csr_array(scipy.sparse.vstack(groups, format="csr")),
            meanings=meanings[1:],
            description=evidence.description.toarray()[0],
            description_meaning=meanings[0],
            matches=evidence.matches or cls.no_matches(len(rows)),
            relevant=relevant,
            judged=rows < judged,
            sampled=sampled,
            vouching=np.where(rows < judged, relevant, sampled | neighbours),
            weights=weights,
            responses=np.select(list(cases.values()), list(map(int, cases)), NO_RESPONSE),
            response_weights=weights - example_weights * (1 - balance),
            example_weights=example_weights,
            delivered=delivered,
            recorded=column(0, evidence.standard_scores, np.nan),
        )
