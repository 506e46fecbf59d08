"""Logistic regression under a scaled Rocchio prior (Zhang 2004), for readers who seldom judge.

docs/learning.md gives the reason for each step.
"""

import numpy as np
from numpy.typing import NDArray

from filterd.api import Evidence, Floats, Model
from filterd.kit.maths import (
    Labels,
    Linear,
    Pair,
    dot_rows,
    fit_line,
    fit_logistic,
    left_out_log_odds,
    sigmoid,
    sum_rows,
    with_values,
)
from filterd_plugins.learners.habits import Habits, infer_habits
from filterd_plugins.learners.linear import LinearLearner, as_model
from filterd_plugins.learners.pool import Pool
from filterd_plugins.learners.tuning import Tuning

_INTERCEPT, _INTERCEPT_VARIANCE = -4.0, 100.0
_COSINE_SLOPE, _COSINE_INTERCEPT = 18.0, -3.4
"""The log-odds of relevance, knowing only an item's cosine with the description."""
_COSINE_MEANING = 0.55
_HARD_BACKGROUND, _EASY_STRIDE = 80, 16
_TYPICAL_ENERGY, _TYPICAL_MEAN = 5e-4, 3e-3
"""A middling term's mean square weight over all items, and its mean weight."""
_FEW_ITEMS = 30
_TOLERANCE = 1.0


class LogisticRocchio(LinearLearner):
    def __init__(self, tuning: Tuning | None = None) -> None:
        self._tuning = tuning or Tuning()

    def fit(self, evidence: Evidence) -> Model:
        fitted, words = _Fit(Pool.of(evidence), self._tuning).model(), evidence.description.shape[1]
        model = as_model(Linear(fitted.coefficients[:words], fitted.intercept))
        return model if evidence.meanings is None else model | {"meaning": fitted.coefficients[words:]}


class _Fit:
    """Vectors of coefficients hold those of the words, and then those of the embedding."""

    def __init__(self, pool: Pool, tuning: Tuning) -> None:
        self._pool, self._tuning = pool, tuning
        self._hits, self._rejections = float(pool.relevant.sum()), float(pool.irrelevant.sum())
        self._cosines = dot_rows(pool.vectors, pool.description)
        # Coverage keeps "prices and exports" from passing for "coffee prices and exports".
        coverage = dot_rows(with_values(pool.vectors, np.ones(pool.vectors.nnz)), pool.description**2)
        self._matches = self._cosines * coverage
        self._closeness = np.einsum("ij,j->i", pool.meanings, pool.description_meaning)
        self._literal = self._literalness()
        self._meaning_share = 1 - self._literal * _fading(self._rejections, tuning.literal_fade)
        """Cocoa is close to coffee in meaning, and only rejections can teach the embedding the difference."""
        self._habits = self._infer_habits(pool.delivered_log_odds)
        self._unjudged = pool.picked & ~pool.judged
        self._hopes = np.zeros(len(self._cosines))
        """The chance that an unjudged pick is relevant, given that this reader passed it over."""
        self._hopes[self._unjudged] = self._habits.relevance_if_unjudged(
            pool.delivered_log_odds[self._unjudged]
        )
        self._positive = pool.relevant * self._recency() + self._stand_ins()
        self._stream_rows = int((~pool.examples).sum())
        self._stretch = self._items_per_row()

    def model(self) -> Linear:
        pool, tuning = self._pool, self._tuning
        direction, preference, scores, self_scores = self._rocchio()
        scores -= self_scores
        rows, labels, background = self._training_set(scores)

        scale, intercept = self._scale(scores[rows], labels)
        innocence = sigmoid(-(scale * scores[rows] + intercept + tuning.background_suspicion))
        # A row that speaks for many does more harm if it is a relevant one in hiding.
        innocence **= 2 - 1 / self._stretch
        labels = Labels(labels.targets, labels.weights * np.where(background, innocence, 1))
        scale, intercept = self._scale(scores[rows], labels, (scale, intercept))

        vectors = pool.with_meanings(rows)
        youth = _fading(self._hits, 80)
        variance = (youth * tuning.first_variance + (1 - youth) * tuning.last_variance) * preference
        prior = Linear(scale * direction, intercept)
        fitted = fit_logistic(
            vectors, labels, prior, variance, intercept_variance=_INTERCEPT_VARIANCE, tolerance=_TOLERANCE
        )
        left_out = scale * scores + intercept
        left_out[rows] = left_out_log_odds(vectors, labels, fitted, variance) - scale * self_scores[rows]
        easy = left_out[rows[background]][_HARD_BACKGROUND:]
        typical = float(np.median(easy)) if len(easy) else fitted.intercept
        return self._steadied(self._calibrated(fitted, left_out, typical))

    def _literalness(self) -> float:
        """From 0 to 1: how plainly the best items name the topic.

        Relevant items say "cocoa", and the rest are mere neighbours. They seldom say "eye diseases".
        """
        best = float(np.sort(self._matches)[-3:].sum()) / 3
        return 1 - _fading(best**4, self._tuning.literal_match**4)

    def _recency(self) -> Floats:
        """Stories and threads come in bursts, so the newer relevant items say a little more."""
        relevant = self._pool.relevant
        position = (np.cumsum(relevant) - relevant / 2) / max(self._hits, 1e-12)
        return np.asarray(np.exp(self._tuning.recency * (2 * position - 1) * self._background_share()))

    def _stand_ins(self) -> Floats:
        """How far each unjudged row counts as relevant for matching the description."""
        pool, tuning = self._pool, self._tuning
        match = (
            self._matches + self._meaning_share * tuning.meaning_match * np.maximum(self._closeness, 0) ** 4
        )
        best = np.argsort(-match, kind="stable")[: tuning.stand_ins]
        weights = np.zeros(len(match))
        weights[best] = np.minimum(match[best] / max(match[best[:3]].sum() / 3, tuning.full_match), 1)
        weights[pool.judged] = 0
        expected = sigmoid(pool.delivered_log_odds[self._unjudged] + self._habits.error)
        weights[self._unjudged] *= self._hopes[self._unjudged] / expected
        return weights * tuning.stand_in_weight * _fading(self._hits, tuning.stand_in_fade)

    def _rocchio(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The direction, each column's share of the prior variance, the scores, and each row's part in its own."""
        pool, tuning = self._pool, self._tuning
        towards = self._positive + self._hopes * tuning.unjudged_attraction * self._habits.judges_relevant
        towards /= towards.sum() + tuning.centroid_shrinkage
        away = pool.irrelevant * tuning.rejection_share / (self._rejections + 10)
        others = pool.sampled + pool.irrelevant
        away += others * (1 - away.sum()) / max(others.sum(), _FEW_ITEMS)
        relevant_mean, other_mean = sum_rows(pool.vectors, towards), sum_rows(pool.vectors, away)

        # As in a linear discriminant, a difference counts for less in a term that varies widely anyway.
        squares = with_values(pool.vectors, pool.vectors.data**2)
        least_energy = tuning.least_term_energy + 0.01 / (len(away) + 1)
        whitening = ((sum_rows(squares, away) + least_energy) / _TYPICAL_ENERGY) ** -tuning.whitening
        description = tuning.description_weight * _fading(self._hits, tuning.description_fade)
        direction = description * pool.description + whitening * (relevant_mean - other_mean)
        lift = (np.abs(relevant_mean) + _TYPICAL_MEAN) / (np.abs(other_mean) + _TYPICAL_MEAN)

        shares = (self._meaning_share * tuning.meaning_weight * (towards - away)).astype(np.float32)
        meaning = np.einsum("ij,i->j", pool.meanings, shares)
        meaning += (
            np.float32(self._meaning_share * description * tuning.meaning_description)
            * pool.description_meaning
        )
        return (
            np.append(direction, meaning),
            np.append(
                lift**tuning.variance_preference,
                np.full(len(meaning), self._meaning_share * tuning.meaning_variance),
            ),
            dot_rows(pool.vectors, direction) + np.einsum("ij,j->i", pool.meanings, meaning),
            (towards - away) * dot_rows(squares, whitening) + shares * pool.meanings[:, :8].any(axis=1),
        )

    def _training_set(self, scores: Floats) -> tuple[NDArray[np.intp], Labels, NDArray[np.bool_]]:
        """The rows to fit, their labels, and which of them are background, highest score first."""
        pool, tuning = self._pool, self._tuning
        background = pool.sampled & (self._positive == 0)
        stars = float(pool.relevant[pool.picked].sum())
        # Stars pile up over the years while the sample keeps its size, and the topic gets no commoner.
        growth = 1 + max(stars / tuning.matched_stars - 1, 0) * self._background_share()
        growth *= self._stretch
        negative = pool.irrelevant + background * tuning.background_weight * self._background_share() * growth
        negative += self._unjudged * (1 - self._hopes) * tuning.unjudged_weight * self._habits.judges_relevant
        # Most of the background is far from the boundary, where a few rows can speak for many.
        ranked = np.flatnonzero(background)[np.argsort(-scores[background], kind="stable")]
        stride = max(round(_EASY_STRIDE / growth**0.5), 1)
        hard, easy = ranked[:_HARD_BACKGROUND], ranked[_HARD_BACKGROUND::stride]
        negative[easy] *= (len(ranked) - len(hard)) / max(len(easy), 1)
        rows = np.concatenate([np.flatnonzero(pool.judged | pool.picked | (self._positive > 0)), hard, easy])
        weights = self._positive[rows] + negative[rows]
        return rows, Labels(self._positive[rows] / np.maximum(weights, 1e-12), weights), background[rows]

    def _items_per_row(self) -> float:
        """For how many items a sampled one must speak, lest examples or a small store make the topic look common."""
        tuning = self._tuning
        examples = float(self._pool.relevant[self._pool.examples].sum())
        shortfall = max(tuning.full_sample / max(self._stream_rows, 1) - 1, 0)
        shortfall *= 1 - _fading(self._hits, tuning.small_sample_fade)
        excess = (1 + shortfall) * max(examples / tuning.matched_examples, 1) - 1
        return 1 + excess * self._background_share()

    def _scale(self, scores: Floats, labels: Labels, start: Pair | None = None) -> Pair:
        mean, variance = (self._tuning.scale, _INTERCEPT), (self._tuning.scale_variance, _INTERCEPT_VARIANCE)
        scale, intercept = fit_line(scores, labels, mean, variance, start)
        return max(scale, 0), intercept

    def _calibrated(self, fitted: Linear, left_out: Floats, typical: float) -> Linear:
        pool, tuning = self._pool, self._tuning
        # Without judgments the intercept mostly reflects how many stand-ins were taken, so trust it less.
        cold = _fading(self._hits, tuning.cold_fade)
        offset = tuning.background_offset * self._background_share()
        offset += cold * tuning.cold_centring * (tuning.cold_median - typical)
        boost = cold * tuning.cold_description_weight
        closeness = self._cosines + self._meaning_share * tuning.cold_meaning * self._closeness

        # Scores at delivery are honest but stale, and left-out scores current but approximate.
        left_out_error = self._infer_habits(left_out + offset + boost * closeness).error
        error = (
            tuning.delivered_error_share * self._habits.error + tuning.left_out_error_share * left_out_error
        )
        answers = float((pool.relevant + pool.irrelevant)[pool.picked].sum())
        offset += error * (answers + 1) / (answers + 3)
        offset += (
            tuning.literal_caution * (0.5 - self._literal) * _fading(self._rejections, tuning.literal_fade)
        )
        offset -= tuning.caution * (1 - _fading(self._hits, tuning.caution_rise)) * self._background_share()
        # A doubtful pick teaches something, but only while the reader keeps up with judging.
        doubt = _fading(self._hits + self._rejections, tuning.optimism_fade) ** 0.5
        offset += tuning.optimism * doubt * (1 - _fading(self._hits, 1)) * _fading(self._unjudged.sum(), 5)
        # The fit learns a few heavy rows by heart, and then expects too much of the items to come.
        offset -= (1 - 1 / self._stretch) * max(typical + offset - tuning.highest_typical, 0)
        return Linear(
            fitted.coefficients + boost * self._description(tuning.cold_meaning), fitted.intercept + offset
        )

    def _steadied(self, model: Linear) -> Linear:
        """Fall back on a cosine where there is next to nothing to learn from, or to compare with."""
        learned = 1 - _fading(
            (float(self._positive.sum()) + self._rejections) ** 2, self._tuning.least_evidence
        )
        learned *= 1 - _fading(self._stream_rows**2, _FEW_ITEMS**2)
        fallback = self._description(_COSINE_MEANING)
        if self._stream_rows < self._tuning.full_sample:
            fallback[: len(self._pool.description)] = self._pool.rough_direction()
        return Linear(
            learned * model.coefficients + (1 - learned) * _COSINE_SLOPE * fallback,
            learned * model.intercept + (1 - learned) * _COSINE_INTERCEPT,
        )

    def _description(self, meaning_weight: float) -> Floats:
        return np.append(
            self._pool.description, self._meaning_share * meaning_weight * self._pool.description_meaning
        )

    def _background_share(self) -> float:
        return _fading(self._rejections, self._tuning.background_fade)

    def _infer_habits(self, log_odds: Floats) -> Habits:
        pool, rows = self._pool, self._pool.recent_picks
        judgments = pool.relevant[rows] - pool.irrelevant[rows]
        weights = 0.5 ** (np.arange(len(rows)) / self._tuning.pick_half_life)
        weights *= np.where(pool.judged[rows], np.abs(judgments), 1)
        return infer_habits(log_odds[rows], np.sign(judgments), weights, self._tuning.error_spread)


def _fading(amount: float, half_way: float) -> float:
    """From 1 towards 0 as the amount grows."""
    return half_way / (half_way + amount)
