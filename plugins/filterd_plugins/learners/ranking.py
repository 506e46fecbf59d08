"""Scores that put an interest's items in order: logistic regression under a scaled Rocchio prior (Zhang 2004).

Unlabelled items stand in as irrelevant here, so the scores are no probabilities. `calibration` makes them so.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy
from numpy.typing import NDArray

from filterd.api import Floats, Vectors
from filterd.kit.maths import (
    Labels,
    Linear,
    dot,
    dot_rows,
    fit_line,
    fit_logistic,
    left_out_log_odds,
    sum_rows,
)
from filterd_plugins.learners.training import IMAGINED_ITEMS, NO_RESPONSE, TrainingSet
from filterd_plugins.learners.tuning import Tuning

_VAGUE = 100.0
"""The variance of a prior that is only there to keep an estimate finite."""
_IMPLICIT_WEIGHT = 0.5
"""So that opening a pick, or passing it over, never outweighs a judgment."""
_HARD_ROWS, _EASY_STRIDE = 80, 16
_LEADING_ROWS, _LEAST_SHARE = 30, 0.5
_TOLERANCE = 0.5


@dataclass(frozen=True)
class Ranking:
    coefficients: Floats
    """Those of the words, and then those of the embedding."""
    scores: Floats
    """Of the training rows."""
    left_out: Floats
    """What each would score had it not been among them."""
    length: float = 0
    """Of the words' coefficients, as they were fitted."""


def rank(training: TrainingSet, likelihoods: Floats, tuning: Tuning) -> Ranking:
    """`likelihoods` holds each response's probability for a relevant item, and below for an irrelevant one."""
    both = _fit(training, likelihoods, tuning)
    if training.by_meaning_alone or not training.meanings.any():
        return both
    # An embedding should put items in better order, and not make them all look likelier or less likely.
    words = _fit(training.without_meanings(), likelihoods, tuning)
    own, joint = (_lead(each.left_out, training.vouching) for each in (words, both))
    share = float(np.clip(own / max(joint, 1e-12), _LEAST_SHARE, 1))
    return Ranking(share * both.coefficients, share * both.scores, share * both.left_out, words.length)


def _lead(scores: Floats, rows: NDArray[np.bool_]) -> float:
    """How far the best of those rows stand above an ordinary one."""
    best = np.sort(scores[rows])[-_LEADING_ROWS:]
    return float(best.mean() - np.median(scores)) if len(best) else 0.0


def _fit(training: TrainingSet, likelihoods: Floats, tuning: Tuning) -> Ranking:
    judged = training.weights * training.judged
    closeness = training.matches.closeness
    # Without a description only the sample tells the examples' subject from their common words, however small it is.
    imagined = IMAGINED_ITEMS * bool(training.description.any())
    if not training.description.any():
        training = replace(training, description=_gist(training.vectors, judged * training.relevant, tuning))
        # The examples match their own gist too well to be held against the rest.
        closeness = training.coverage * ~training.judged
    hinted_for, hinted_against = _implicit_feedback(training, likelihoods)
    positive = judged * training.relevant + _IMPLICIT_WEIGHT * hinted_for
    fade = tuning.description_fade / (tuning.description_fade + float(positive.sum()))
    positive += fade * (1 - hinted_against) * _pseudo_relevance(training, closeness, tuning)
    negative = judged * ~training.relevant + _IMPLICIT_WEIGHT * hinted_against
    rocchio = _rocchio(training, positive, fade * tuning.description_weight, imagined, tuning)

    # Most of the sample is far from the boundary, where a few rows can speak for many.
    unlabelled = np.flatnonzero(training.sampled & ~training.judged & (positive == 0))
    unlabelled = unlabelled[np.argsort(-rocchio.left_out[unlabelled], kind="stable")]
    negative[unlabelled[:_HARD_ROWS]] += tuning.unlabelled_weight
    negative[unlabelled[_HARD_ROWS::_EASY_STRIDE]] += tuning.unlabelled_weight * _EASY_STRIDE
    rows = np.flatnonzero(positive + negative > 0)
    weights = positive[rows] + negative[rows]
    labels = Labels(positive[rows] / weights, weights)

    scale, intercept = fit_line(
        rocchio.left_out[rows], labels, (tuning.scale, 0), ((tuning.scale / 4) ** 2, _VAGUE)
    )
    scale = max(scale, 0)
    vectors, words = _with_meanings(training, rows), len(training.description)
    variance = np.full(vectors.shape[1], tuning.variance, float)
    variance[words:] *= tuning.meaning_weight**2
    prior = Linear(scale * rocchio.coefficients, intercept)
    fitted = fit_logistic(vectors, labels, prior, variance, intercept_variance=_VAGUE, tolerance=_TOLERANCE)
    scores = _scores(training, fitted.coefficients)
    left_out = scores - scale * (rocchio.scores - rocchio.left_out)
    left_out[rows] += left_out_log_odds(vectors, labels, fitted, variance) - fitted.intercept - scores[rows]
    length = float(np.linalg.norm(fitted.coefficients[:words]))
    return Ranking(fitted.coefficients, scores, left_out, length)


def _gist(vectors: Vectors, relevant: Floats, tuning: Tuning) -> Floats:
    """In place of a description: the terms that mark the relevant rows out, and that another row has too."""
    gist = np.zeros(vectors.shape[1])
    if relevant.sum() > 1e-6:
        marking = sum_rows(vectors, relevant / relevant.sum() - 1 / len(relevant))
        shared = np.bincount(vectors.indices, minlength=len(gist)) > 1
        best = np.argsort(-marking * shared, kind="stable")[: tuning.gist_terms]
        gist[best] = np.maximum(marking[best], 0)
    return gist / max(dot(gist, gist) ** 0.5, 1e-12)


def _implicit_feedback(training: TrainingSet, likelihoods: Floats) -> tuple[Floats, Floats]:
    """The share of the way to certainty, up and down, that the response to an unjudged pick moves its probability.

    Both are 0 for a reader who opens everything, or nothing and never judges.
    """
    rows = ~training.judged & (training.responses != NO_RESPONSE)
    given, before = likelihoods[:, training.responses[rows]], training.delivered[rows]
    moves = np.zeros((2, len(rows)))
    moves[:, rows] = np.maximum(1 - given / (before * given[0] + (1 - before) * given[1]), 0)
    return moves[1] * training.weights, moves[0] * training.weights


def _pseudo_relevance(training: TrainingSet, closeness: Floats, tuning: Tuning) -> Floats:
    """How far each unjudged row counts as relevant for matching the description."""
    match = dot_rows(training.vectors, training.description) * closeness
    # The second to fourth best set the standard, so that one outlier does not push out all the rest.
    standard = max(np.sort(match[training.vouching])[-4:-1].sum() / 3, 1e-12)
    match *= training.relevant | ~training.judged
    best = np.argsort(-match, kind="stable")[: tuning.pseudo_relevant_items]
    weights = np.zeros(len(match))
    weights[best] = np.minimum(match[best] / standard, 1) ** 2
    return np.asarray(tuning.pseudo_relevant_weight * weights * ~training.judged)


def _rocchio(
    training: TrainingSet, positive: Floats, description_weight: float, imagined: int, tuning: Tuning
) -> Ranking:
    """The description, plus the difference between the means of the relevant rows and of the others."""
    others = np.where(training.judged, training.weights * ~training.relevant, training.sampled)
    towards = positive / (positive.sum() + 1)
    away = others / (others.sum() + 1 + imagined)
    shares = towards - away

    meaning = np.einsum("ij,i->j", training.meanings, shares.astype(np.float32))
    difference = np.append(sum_rows(training.vectors, shares), tuning.meaning_weight * meaning)
    by_meaning = 1 if training.by_meaning_alone else tuning.meaning_weight
    described = np.append(training.description, by_meaning * training.description_meaning)
    described *= description_weight

    given, learned = _scores(training, described), _scores(training, difference)
    lengths = (np.diff(training.vectors.indptr) > 0) + tuning.meaning_weight * training.meanings.any(axis=1)
    left_out = given + (learned - shares * lengths) / (1 - towards)
    return Ranking(described + difference, given + learned, left_out)


def _scores(training: TrainingSet, coefficients: Floats) -> Floats:
    words, meaning = np.split(coefficients, [len(training.description)])
    by_meaning = np.einsum("ij,j->i", training.meanings, meaning.astype(np.float32))
    return np.asarray(dot_rows(training.vectors, words) + by_meaning)


def _with_meanings(training: TrainingSet, rows: NDArray[np.intp]) -> Vectors:
    """Those rows, with their embeddings as further columns."""
    count, width = len(rows), training.meanings.shape[1]
    if not width:
        return training.vectors[rows]
    layout = np.tile(np.arange(width, dtype=np.int32), count), np.arange(count + 1, dtype=np.int32) * width
    dense = scipy.sparse.csr_array(
        (training.meanings[rows].ravel().astype(float), *layout), shape=(count, width)
    )
    return scipy.sparse.csr_array(scipy.sparse.hstack([training.vectors[rows], dense], format="csr"))
