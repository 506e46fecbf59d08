"""The default learner: `ranking` puts items in order, and `calibration` says how likely each is to be wanted.

docs/learning.md states the model.
"""

from collections.abc import Sequence
from dataclasses import astuple, fields

import numpy as np

from filterd.api import Evidence, Floats, Learner, Model, Vectors
from filterd.kit.maths import dot_rows, logit, sigmoid
from filterd_plugins.learners import calibration
from filterd_plugins.learners.calibration import STANDARD_SCORES, Habits, Tally
from filterd_plugins.learners.presence import discounted
from filterd_plugins.learners.ranking import rank
from filterd_plugins.learners.training import TrainingSet
from filterd_plugins.learners.tuning import Tuning

_KNOTS = np.concatenate([[-1000], np.linspace(0, 7, 57) ** 2, [1000]])
"""Scores above the median, at which the link is tabulated."""
_LEAST_SLOPE = 1e-3
"""Keeps items in order where the probability has levelled off."""


class LogisticRocchio(Learner):
    def __init__(self, tuning: Tuning | None = None) -> None:
        self._tuning = tuning or Tuning()

    def fit(self, evidence: Evidence) -> Model:
        habits = Habits(*evidence.pooled.get("reader", ()))
        return self._fit(TrainingSet.of(evidence, self._tuning), habits)

    def _fit(self, training: TrainingSet, habits: Habits) -> Model:
        tuning = self._tuning
        ranking = rank(training, habits.likelihoods(), tuning)
        stream = ranking.left_out[training.sampled] if training.sampled.any() else np.zeros(1)
        variance = tuning.least_spread**2 + stream.var() * len(stream) / (
            len(stream) + tuning.spread_shrinkage
        )
        # The spread is that of the scores as they were, or it would make up for the discount.
        ranking = discounted(ranking, training, float(np.median(stream)))
        median = np.median(ranking.left_out[training.sampled]) if training.sampled.any() else 0
        intercept = tuning.intercept - tuning.spread_penalty * np.log(variance) / 2
        intercept += tuning.meaning_offset * training.meanings.any()

        def standardised(excess: Floats) -> Floats:
            return np.asarray(intercept + tuning.slope * np.sqrt(np.maximum(excess, 0)))

        # A score from before the response was known cannot have been swayed by it.
        recorded = ~np.isnan(training.recorded)
        scores = np.where(recorded, training.recorded, standardised(ranking.left_out - median))
        ceiling = tuning.ceiling + tuning.breadth * _breadth(training, tuning)
        tally = calibration.tally(training, scores, ceiling, tuning)
        mean = calibration.predict(tally, habits, tuning)
        log_odds = np.interp(standardised(_KNOTS), STANDARD_SCORES, logit(mean)) + _LEAST_SLOPE * _KNOTS
        words, meaning = np.split(ranking.coefficients, [len(training.description)])
        model = vars(tally) | {
            "coefficients": words,
            "filterd.link": np.array([median + _KNOTS, log_odds]),
            "filterd.standard": standardised(_KNOTS),
            "filterd.self_influence": (ranking.scores - ranking.left_out)[~training.judged],
        }
        return model | ({"meaning": meaning} if len(meaning) else {})

    def score(self, model: Model, vectors: Vectors) -> Floats:
        return sigmoid(np.interp(dot_rows(vectors, model["coefficients"]), *model["filterd.link"]))

    def pool_interests(self, models: Sequence[Model]) -> Model:
        if not (own := [model for model in models if "responses" in model]):
            return {}
        tallies = Tally(*(np.array([model[field.name] for model in own]) for field in fields(Tally)))
        return {"reader": np.array(astuple(calibration.pool(tallies, self._tuning)))}


def _breadth(training: TrainingSet, tuning: Tuning) -> float:
    """One over the description's effective number of terms. Examples make it that of a single word."""
    one_word = 0.5  # A word is a stem and a piece.
    described = float((training.description**4).sum()) or one_word
    examples = float(training.example_weights.sum())
    return described + max(one_word - described, 0) * examples / (examples + tuning.description_fade)
