"""From standard scores to probabilities, by a hierarchical model of what the reader did.

    P(relevant | item) = sigmoid(standard score + offset) · sigmoid(ceiling + rise · standard score)

The first factor is the chance that the item is on the subject, and the second that it is then wanted. Each interest
has its own offset and ceiling, which are integrated over a grid. Their means, and the rates at which relevant
and irrelevant picks are starred, rejected and opened, belong to the reader: `pool` estimates them from all interests.
"""

from dataclasses import astuple, dataclass
from functools import cache

import numpy as np

from filterd.api import Floats
from filterd.kit.maths import sigmoid
from filterd_plugins.learners.optimise import minimise
from filterd_plugins.learners.training import Response, TrainingSet
from filterd_plugins.learners.tuning import Tuning

STANDARD_SCORES = np.linspace(-10, 10, 29)
_OFFSETS, _CEILINGS = (axis.ravel() for axis in np.meshgrid(np.linspace(-7, 7, 21), np.linspace(-4, 5, 10)))
_ON_SUBJECT = sigmoid(STANDARD_SCORES + _OFFSETS[:, None])


@dataclass(frozen=True)
class Habits:
    """The reader's, which all interests share, in log-odds. The defaults are the prior's mean."""

    stars: float = 0
    """Of the relevant picks."""
    rejects: float = 0
    """Of the irrelevant ones."""
    opens: float = 0
    """Of the picks that are not judged, half-way between the relevant and the irrelevant ones."""
    discernment: float = 1
    """How much more readily a relevant one is opened."""
    offset: float = 0
    """The mean of the interests' own."""
    ceiling: float = 0
    """How far the interests' own lie above their priors, on average."""

    def likelihoods(self) -> Floats:
        """Each response's probability for a relevant item, and below for an irrelevant one."""
        judges = sigmoid([self.stars, self.rejects])
        opens = sigmoid(self.opens + np.array([0.5, -0.5]) * max(self.discernment, 0))
        unjudged = (1 - judges) * opens, (1 - judges) * (1 - opens)
        return np.column_stack([np.eye(2), np.diag(judges), *unjudged]).clip(1e-12)


@dataclass(frozen=True)
class Tally:
    """All that calibration needs to know of an interest, or of several along a first axis."""

    responses: Floats
    """The weight of each `Response` at each of `STANDARD_SCORES`."""
    examples: Floats
    """Their log-likelihood at each point of the grid."""
    ceiling: Floats
    """Its prior mean."""


def tally(training: TrainingSet, standard_scores: Floats, ceiling: float, tuning: Tuning) -> Tally:
    def histogram(weights: Floats) -> Floats:
        """An item between two of `STANDARD_SCORES` is shared between them."""
        lower = np.bincount(below, weights * (1 - above), width)
        return np.asarray(lower + np.bincount(below + 1, weights * above, width), float)

    width = len(STANDARD_SCORES)
    places = np.interp(standard_scores, STANDARD_SCORES, np.arange(width))
    below = np.minimum(places.astype(int), width - 2)
    above = places - below
    responses = [histogram(training.response_weights * (training.responses == each)) for each in Response]
    # Presence-only data: the chance that the example, and not a sampled item, is the one to be relevant.
    # They show how far the subject reaches, but not how much of it is wanted.
    sampled = (_ON_SUBJECT * histogram(training.sampled.astype(float))).sum(axis=1)
    counts = histogram(training.example_weights)
    counts /= max(counts.sum() / tuning.most_examples, 1)
    examples = -(np.log1p(sampled[:, None] / _ON_SUBJECT) * counts).sum(axis=1)
    return Tally(np.array(responses), examples, np.array([ceiling]))


def predict(own: Tally, habits: Habits, tuning: Tuning) -> Floats:
    """The posterior mean of the probability of relevance at each of `STANDARD_SCORES`."""
    log_posterior = _log_joint(own, habits, tuning)
    posterior = np.exp(log_posterior - _log_sum(log_posterior))
    return np.asarray(np.einsum("g,gs->s", posterior, _curves(tuning.ceiling_rise)))


def pool(tallies: Tally, tuning: Tuning) -> Habits:
    """The most probable habits, given all the interests."""
    centre = np.array(astuple(Habits()), float)

    def cost(point: Floats) -> float:
        rates, means = np.split(point, [4])
        # The logistic distribution, under which any rate from 0 to 1 is as likely as any other.
        log_prior = -2 * np.logaddexp(rates / 2, -rates / 2).sum()
        log_prior -= ((means / tuning.offset_deviation) ** 2).sum() / 2
        return float(-log_prior - _log_sum(_log_joint(tallies, Habits(*(centre + point)), tuning)).sum())

    # The cost has false minima, such as "all is relevant" for one who opens everything. The raw rates lie clear of them.
    starred, rejected, opened, passed = tallies.responses.sum(axis=(0, 2))[Response.STARRED :] + 1
    odds = starred / (rejected + opened + passed), rejected / (starred + opened + passed), opened / passed
    return Habits(*(centre + minimise(cost, np.append(np.log(odds), [0, 0, 0]))))


@cache
def _curves(rise: float) -> Floats:
    """A row of probabilities for each point of the grid."""
    return _ON_SUBJECT * sigmoid(_CEILINGS[:, None] + rise * STANDARD_SCORES)


def _log_joint(own: Tally, habits: Habits, tuning: Tuning) -> Floats:
    """At each point of the grid, the log of the prior times the likelihood."""
    offsets = (_OFFSETS - habits.offset) / tuning.offset_deviation
    ceilings = (_CEILINGS - own.ceiling - habits.ceiling) / tuning.ceiling_deviation
    log_prior = -(offsets**2 + ceilings**2) / 2
    responses, scores = np.nonzero(own.responses.reshape(-1, *own.responses.shape[-2:]).any(axis=0))
    relevant, irrelevant = habits.likelihoods()[:, responses]
    each = np.log(irrelevant + _curves(tuning.ceiling_rise)[:, scores] * (relevant - irrelevant))
    log_likelihood = np.einsum("...c,gc->...g", own.responses[..., responses, scores], each) + own.examples
    return np.asarray(log_prior - _log_sum(log_prior) + log_likelihood)


def _log_sum(logs: Floats) -> Floats:
    peak = logs.max(axis=-1, keepdims=True)
    return np.asarray(peak + np.log(np.exp(logs - peak).sum(axis=-1, keepdims=True)))
