"""From standard scores to probabilities, by a hierarchical model of what the reader did.

A description can be meant in two ways. In the broad reading its words are only a way into a subject, and the score
alone says what is wanted. In the literal reading an item must also use them. Each interest has its own reading, offset
and gain, which are integrated over a grid. Their means, and the rates at which relevant and irrelevant picks are
starred, rejected and opened, belong to the reader: `pool` estimates them from all interests.
"""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import lru_cache

import numpy as np
import scipy
from numpy.typing import NDArray

from filterd.api import Floats, Matches
from filterd.kit.maths import sigmoid
from filterd_plugins.learners.training import IMAGINED_ITEMS, Response, TrainingSet
from filterd_plugins.learners.tuning import Tuning

STANDARD_SCORES = np.linspace(-8, 8, 21)
LITERALNESS = np.linspace(0, 1, 3)
"""With `STANDARD_SCORES`, the corners of the cells in which responses are counted."""
_GRID = np.array(np.meshgrid([1, 0], np.linspace(-7, 6, 17), [-1.5, 0, 1.5], indexing="ij"))
_READINGS, _OFFSETS, _GAINS = _GRID.reshape(3, -1)
"""A reading of 1 is the literal one. The gains are in standard deviations."""
BEST_ROWS = 5
"""So many items show how a subject is written about."""
_NEVER = -30.0
_CHOSEN_WEIGHT = 0.2
"""Of a row that is there because it matches, beside one that was drawn at random."""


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
    literalness: float = 0
    """How much likelier this reader is to mean their words literally."""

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
    """The weight of each `Response` in each cell."""
    examples: Floats
    """Their log-likelihood at each point of the grid."""
    prior: Floats
    """The log-odds on the literal reading, and the crowding."""


def best_closeness(training: TrainingSet) -> float:
    """That of the best rows. No item says a whole sentence, so a match is held against what items do say."""
    return float(np.sort(training.matches.closeness[training.vouching])[-BEST_ROWS:].sum() / BEST_ROWS)


def literal_measures(matches: Matches, best: float) -> tuple[Floats, Floats]:
    """From 0 to 1: how far each item dwells on a wanted phrase, and how near it comes to the best matches."""
    return np.sqrt(matches.mentions / (matches.mentions + 2)), np.minimum(
        matches.closeness / max(best, 1e-12), 1
    )


def literalness(matches: Matches, best: float, tuning: Tuning) -> Floats:
    weights = tuning.mention, tuning.closeness
    return np.asarray(np.average(literal_measures(matches, best), axis=0, weights=weights))


def log_odds(
    reading: Floats, offset: Floats, gain: Floats | float, root: Floats, literal: Floats, tuning: Tuning
) -> Floats:
    """The model itself: for an interest's reading, offset and gain, and an item's root score and literalness."""
    usual = np.where(
        reading,
        tuning.literal_intercept
        + tuning.literal_slope * root
        + np.maximum(tuning.mention + tuning.closeness - tuning.overlap * root, 0) * literal,
        tuning.broad_intercept + tuning.broad_slope * root,
    )
    own = offset + usual * np.expm1(tuning.gain_deviation * gain)
    # However broad an interest is, an item that scores like any other is not on its subject.
    return np.asarray(usual + np.minimum(own, own * np.clip(root, 0, 1)))


def corners(standard_scores: Floats, literal: Floats) -> tuple[NDArray[np.intp], Floats]:
    """The four cells around each item, and its share in each."""
    axes = (standard_scores, STANDARD_SCORES), (literal, LITERALNESS)
    places = np.array([np.interp(values, knots, np.arange(len(knots))) for values, knots in axes])
    below = np.minimum(places.astype(int), [[len(knots) - 2] for _, knots in axes])
    across, up = places - below
    cells = below[0] * len(LITERALNESS) + below[1] + np.array([[0], [1], [3], [4]])
    return cells, np.array([(1 - across) * (1 - up), (1 - across) * up, across * (1 - up), across * up])


def repetition(training: TrainingSet) -> float:
    """Of the items that have a wanted phrase, the share that have it more than once."""
    mentions = training.matches.mentions
    weights = np.where(training.sampled, 1, _CHOSEN_WEIGHT * training.vouching)
    return float(weights[mentions > 1].sum() / (weights[mentions > 0].sum() + 0.5))


def crowding(training: TrainingSet) -> float:
    """The root of the share of the stream that has some of an alternative's words, but not enough."""
    coverage = training.matches.coverage[training.sampled]
    return float(np.sqrt(((coverage > 0) & (coverage < 1)).sum() / (len(coverage) + IMAGINED_ITEMS)))


def tally(training: TrainingSet, standard_scores: Floats, literal: Floats, tuning: Tuning) -> Tally:
    curves = _curves(tuning)
    cells, shares = corners(standard_scores, literal)

    def histogram(weights: Floats) -> Floats:
        weights = weights * training.matches.allowed
        return np.bincount(cells.ravel(), (shares * weights).ravel(), curves.shape[1]).astype(float)

    responses = [histogram(training.response_weights * (training.responses == each)) for each in Response]
    examples = np.zeros(len(curves))
    if training.example_weights.any():
        # Presence-only data: the chance that the example, and not a sampled item, is the one to be relevant.
        sampled = curves @ histogram(training.sampled.astype(float))
        counts = histogram(training.example_weights)
        counts /= max(counts.sum() / tuning.most_examples, 1)
        examples = -np.log1p(sampled[:, None] / curves) @ counts
        # A few examples are clear ones. They show that the subject reaches so far, but hardly that it ends there.
        reach = np.maximum.accumulate(examples.reshape(_GRID.shape[1:]), axis=1).ravel()
        given = training.example_weights.sum()
        examples = np.average([examples, reach], axis=0, weights=[given**2, tuning.most_examples**2])
    odds = (
        tuning.literal_odds + tuning.repetition * repetition(training)
        if training.description.any()
        else _NEVER
    )
    return Tally(np.array(responses), examples, np.array([odds, crowding(training)]))


def predict(own: Tally, habits: Habits, tuning: Tuning) -> Floats:
    """The posterior mean of the probability of relevance in each cell."""
    log_posterior = _log_joint(own, habits, tuning)
    return np.asarray(np.exp(log_posterior - _log_sum(log_posterior)) @ _curves(tuning))


def pool(tallies: Tally, tuning: Tuning) -> Habits:
    """The most probable habits, given all the interests."""
    centre = np.array(astuple(Habits()), float)
    if not tallies.responses.any():
        return Habits()

    def cost(rates: Floats, means: Floats, rate_prior: float) -> float:
        # The logistic distribution, under which any rate from 0 to 1 is as likely as any other.
        log_prior = -2 * rate_prior * np.logaddexp(rates / 2, -rates / 2).sum()
        log_prior -= ((means / tuning.offset_deviation) ** 2).sum() / 2
        habits = Habits(*(centre + np.append(rates, means)))
        return float(-log_prior - _log_sum(_log_joint(tallies, habits, tuning)).sum())

    def best(function: Callable[[Floats], float], start: Floats) -> Floats:
        return np.asarray(
            scipy.optimize.minimize(function, start, method="BFGS", options={"gtol": 0.05, "eps": 1e-6}).x
        )

    # The cost has false minima, such as "all is relevant" for one who opens everything. The raw rates lie clear of them.
    starred, rejected, opened, passed = tallies.responses.sum(axis=(0, 2))[Response.STARRED :] + 1
    odds = starred / (rejected + opened + passed), rejected / (starred + opened + passed), opened / passed
    start = np.append(np.log(odds), [0, 0, 0])
    # A prior on the rates would favour means that leave one kind of pick, and so its rates, out of account.
    means = best(lambda point: cost(point[:4], point[4:], 0), start)[4:]
    return Habits(*(centre + np.append(best(lambda point: cost(point, means, 1), start[:4]), means)))


@lru_cache(maxsize=4)
def _curves(tuning: Tuning) -> Floats:
    """For each point of the grid, the probability in each cell."""
    broad, literal = (axis.ravel() for axis in np.meshgrid(STANDARD_SCORES, LITERALNESS, indexing="ij"))
    root = (broad - tuning.broad_intercept) / tuning.broad_slope
    readings, offsets, gains = _GRID.reshape(3, -1, 1)
    return sigmoid(log_odds(readings, offsets, gains, root, literal, tuning)).clip(1e-9, 1 - 1e-9)


def _log_joint(own: Tally, habits: Habits, tuning: Tuning) -> Floats:
    """At each point of the grid, the log of the prior times the likelihood."""
    literal_odds, crowded = own.prior[..., :1], own.prior[..., 1:]
    # Among near misses, stars thin out as slowly as they do across a broad subject. That must not pass for breadth.
    mean = tuning.crowding * crowded + (1 - crowded) * habits.offset
    offsets = (_OFFSETS - mean) / tuning.offset_deviation
    log_prior = _READINGS * (literal_odds + habits.literalness) - (offsets**2 + _GAINS**2) / 2
    responses, cells = np.nonzero(own.responses.reshape(-1, *own.responses.shape[-2:]).any(axis=0))
    relevant, irrelevant = habits.likelihoods()[:, responses]
    each = np.log(irrelevant + _curves(tuning)[:, cells] * (relevant - irrelevant))
    log_likelihood = own.responses[..., responses, cells] @ each.T + own.examples
    return np.asarray(log_prior - _log_sum(log_prior) + log_likelihood)


def _log_sum(logs: Floats) -> Floats:
    peak = logs.max(axis=-1, keepdims=True)
    return np.asarray(peak + np.log(np.exp(logs - peak).sum(axis=-1, keepdims=True)))
