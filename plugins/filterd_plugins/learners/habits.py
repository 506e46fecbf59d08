"""What the fate of past picks says about the reader, and about the probabilities those picks were given.

A reader judges some share of the relevant picks and some share of the irrelevant ones. Neither is known, so
an unjudged pick is ambiguous: it counts against an item only so far as this reader would have starred a
good one. The two shares, and the error in the picks' log-odds, are inferred together on a small grid.
"""

from dataclasses import dataclass

import numpy as np

from filterd.api import Floats
from filterd.kit.maths import sigmoid

_RELEVANT_SHARES = np.repeat([0.002, 0.1, 0.3, 0.55, 0.97], 3)
_IRRELEVANT_SHARES = np.tile([0.002, 0.2, 0.97], 5)
# Taking a wrong profile for an idle reader floods them, which is the worse mistake, so low shares are
# held unlikely. So is a reader who rejects more readily than they star.
_LOG_PRIOR = np.repeat([0, -3, -1.5, 0, 0], 3) - 3.0 * (_IRRELEVANT_SHARES > _RELEVANT_SHARES + 0.1)
_DEVIATIONS = np.linspace(-3, 3, 13)
_BINS = np.linspace(-6, 6, 25)


@dataclass(frozen=True)
class Habits:
    judges_relevant: float
    judges_irrelevant: float
    error: float
    """What should have been added to the picks' log-odds."""

    def relevance_if_unjudged(self, log_odds: Floats) -> Floats:
        silence = np.log((1 - self.judges_relevant) / (1 - self.judges_irrelevant))
        return sigmoid(log_odds + self.error + silence)


def infer_habits(log_odds: Floats, verdicts: Floats, weights: Floats, spread: float) -> Habits:
    """Posterior means. A verdict is 1, -1, or 0 for none. `spread` is the error's prior deviation."""
    errors = spread * _DEVIATIONS
    relevant, irrelevant, unjudged = (
        _histogram(log_odds[verdicts == verdict], weights[verdicts == verdict]) for verdict in (1, -1, 0)
    )
    chances = sigmoid(errors[:, None] + _BINS)
    judged = np.log(chances) @ relevant + np.log1p(-chances) @ irrelevant
    judging = relevant.sum() * np.log(_RELEVANT_SHARES) + irrelevant.sum() * np.log(_IRRELEVANT_SHARES)
    chances = chances[:, None, :]
    silence = 1 - chances * _RELEVANT_SHARES[:, None] - (1 - chances) * _IRRELEVANT_SHARES[:, None]
    log_posterior = np.log(silence) @ unjudged + (judged - _DEVIATIONS**2 / 2)[:, None] + judging + _LOG_PRIOR
    posterior = np.exp(log_posterior - log_posterior.max())
    posterior /= posterior.sum()
    shares = posterior.sum(axis=0)
    return Habits(
        float(shares @ _RELEVANT_SHARES),
        float(shares @ _IRRELEVANT_SHARES),
        float(posterior.sum(axis=1) @ errors),
    )


def _histogram(log_odds: Floats, weights: Floats) -> Floats:
    nearest = np.searchsorted((_BINS[1:] + _BINS[:-1]) / 2, log_odds)
    return np.bincount(nearest, weights, len(_BINS)).astype(np.float64)
