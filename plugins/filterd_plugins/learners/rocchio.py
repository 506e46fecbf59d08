"""Rocchio's direction, with a threshold learned from the distribution of its scores.

After Zhang and Callan (2001), relevant items' scores are taken to be normal and the high scores of the
others exponential. Judged items alone are biased towards high scores, since only picks get judged, so the
mixture is fitted to the unlabelled items as well.
"""

import numpy as np
from numpy.typing import NDArray

from filterd.api import Evidence, Floats, Learner, Model, Vectors
from filterd.kit.maths import dot_rows, sigmoid, sum_rows
from filterd_plugins.learners.paper import rocchio_shares, training_set

_TAIL = 0.2
_ROUNDS = 15
_LEAST_SPREAD = 1e-3


class Rocchio(Learner):
    def fit(self, evidence: Evidence) -> Model:
        rows, labels = training_set(evidence)
        shares = rocchio_shares(labels)
        direction = sum_rows(rows, shares)
        # A training row, being of unit length, adds its share to its own score.
        judged = (dot_rows(rows, direction) - shares)[1 : 1 + len(evidence.relevant)]
        groups = evidence.sample, evidence.picks, evidence.neighbours
        unlabelled = np.concatenate([dot_rows(group, direction) for group in groups])
        scores, log_odds = _mixture(unlabelled, judged, evidence.relevant, evidence.weights)
        return {"direction": direction, "scores": scores, "log_odds": log_odds}

    def score(self, model: Model, vectors: Vectors) -> Floats:
        return sigmoid(np.interp(dot_rows(vectors, model["direction"]), model["scores"], model["log_odds"]))


def _mixture(
    unlabelled: Floats, judged: Floats, relevant: NDArray[np.bool_], weights: Floats
) -> tuple[Floats, Floats]:
    """The log-odds of relevance at each of some rising scores, by expectation-maximisation."""
    floor = float(np.quantile(unlabelled, 1 - _TAIL)) if len(unlabelled) else 0.0
    scores = np.concatenate([judged, np.sort(unlabelled)]) - floor
    known = np.arange(len(scores)) < len(judged)
    # The three best unlabelled items start off the relevant component.
    beliefs = np.concatenate([relevant, np.arange(len(unlabelled))[::-1] < 3]).astype(float)
    weights = np.concatenate([weights, np.ones(len(unlabelled))]) * (scores > 0)
    if (weights * beliefs).sum() < 1e-6:
        return np.zeros(1), np.full(1, -10.0)
    grid = np.linspace(0, scores.max(), 100)
    for _ in range(_ROUNDS):
        hits, misses = weights * beliefs + 1e-12, weights * (1 - beliefs) + 1e-12
        mean = np.average(scores, weights=hits)
        # One imagined item keeps the spread from collapsing round a few.
        variance = ((hits * (scores - mean) ** 2).sum() + (mean / 3) ** 2) / (hits.sum() + 1)
        spread = max(np.sqrt(variance), _LEAST_SPREAD)
        decay = max(np.average(scores, weights=misses), _LEAST_SPREAD)
        normal = np.log(hits.sum() / (spread * np.sqrt(2 * np.pi))) - ((grid - mean) / spread) ** 2 / 2
        exponential = np.log((misses.sum() + 1) / decay) - grid / decay
        # Far out the exponential overtakes the normal again, but a higher score is never worse.
        log_odds = np.maximum.accumulate(normal - exponential)
        beliefs = np.where(known, beliefs, sigmoid(np.interp(scores, grid, log_odds)))
    return np.append(-_LEAST_SPREAD, grid) + floor, np.append(min(log_odds[0], -10), log_odds)
