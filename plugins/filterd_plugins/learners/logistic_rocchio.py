"""The default learner: `ranking` puts items in order, and `calibration` says how likely each is to be wanted.

docs/learning.md states the model.
"""

from collections.abc import Sequence
from dataclasses import astuple, fields

import numpy as np

from filterd.api import Batch, Evidence, Floats, Learner, Matches, Model, Prediction, Vectors
from filterd.kit.maths import dot_rows, logit, sigmoid
from filterd_plugins.learners import calibration
from filterd_plugins.learners.calibration import Habits, Tally
from filterd_plugins.learners.ranking import rank
from filterd_plugins.learners.training import TrainingSet
from filterd_plugins.learners.tuning import Tuning

_LEAST_SLOPE = 1e-3
"""Keeps items in order where the probability has levelled off."""
_USUAL_LENGTH = 17.0
"""Of the coefficients. It only centres the standard scores."""
_BY_AUTHOR = 4.0
"""The standard score of a plain match. An author's items get it whatever they are about."""


class LogisticRocchio(Learner):
    def __init__(self, tuning: Tuning | None = None) -> None:
        self._tuning = tuning or Tuning()

    def fit(self, evidence: Evidence) -> Model:
        tuning, habits = self._tuning, Habits(*evidence.pooled.get("reader", ()))
        training = TrainingSet.of(evidence)
        ranking = rank(training, habits.likelihoods(), tuning)
        words, meaning = np.split(ranking.coefficients, [len(training.description)])
        stream = ranking.left_out[training.sampled] if training.sampled.any() else np.zeros(1)
        model = {
            "coefficients": words,
            "self_influence": (ranking.scores - ranking.left_out)[~training.judged],
            # Lacking the words that count against is no reason to be picked.
            "baseline": np.array(max(np.median(stream), 0.0)),
            "length": np.array(ranking.length),
            "presence": np.array(_presence(training)),
            "best_closeness": np.array(calibration.best_closeness(training)),
        }
        scores, literal = self._standardised(model, ranking.left_out, training.matches)
        # A score from before the response was known cannot have been swayed by it.
        scores = np.where(np.isnan(training.recorded), scores, training.recorded)
        tally = calibration.tally(training, scores, literal, tuning)
        model |= vars(tally) | {"log_odds": logit(calibration.predict(tally, habits, tuning))}
        return model | ({"meaning": meaning} if len(meaning) else {})

    def predict(self, model: Model, batch: Batch) -> Prediction:
        scores = batch.dot(model["coefficients"]) - np.append(model["self_influence"], 0)[batch.places]
        if "meaning" in model:
            scores += batch.meanings @ model["meaning"]
        return self._calibrated(model, scores, batch.matches)

    def score(self, model: Model, vectors: Vectors) -> Floats:
        scores = dot_rows(vectors, model["coefficients"])
        return self._calibrated(model, scores, TrainingSet.no_matches(len(scores))).probabilities

    def coefficients(self, model: Model) -> Floats:
        return model["coefficients"]

    def pool_interests(self, models: Sequence[Model]) -> Model:
        if not (own := [model for model in models if "prior" in model]):
            return {}
        tallies = Tally(*(np.array([model[field.name] for model in own]) for field in fields(Tally)))
        return {"reader": np.array(astuple(calibration.pool(tallies, self._tuning)))}

    def _standardised(self, model: Model, scores: Floats, matches: Matches) -> tuple[Floats, Floats]:
        """Each item's log-odds in the broad reading, before any offset, and how literally it matches."""
        tuning = self._tuning
        presence = np.maximum(model["presence"], matches.coverage) ** 2
        root = presence * np.sqrt(np.maximum(scores - model["baseline"], 0))
        root -= tuning.inflation * size(model)
        standard = tuning.broad_intercept + tuning.broad_slope * root
        standard = np.where(matches.by_author, np.maximum(standard, _BY_AUTHOR), standard)
        literal = presence * calibration.literalness(matches, float(model["best_closeness"]), tuning)
        return standard, np.maximum(literal, matches.by_author)

    def _calibrated(self, model: Model, scores: Floats, matches: Matches) -> Prediction:
        standard_scores, literal = self._standardised(model, scores, matches)
        cells, shares = calibration.corners(standard_scores, literal)
        log_odds = (model["log_odds"][cells] * shares).sum(axis=0) + _LEAST_SLOPE * scores
        return Prediction(sigmoid(log_odds), standard_scores)


def size(model: Model) -> float:
    """How much longer than usual the coefficients are, as a logarithm."""
    return float(np.log((model["length"] + 1) / _USUAL_LENGTH))


def _presence(training: TrainingSet) -> float:
    """How far the subject is known to occur. Something ranks first even where nothing is about it.

    An item's own coverage counts too, so the first one on the subject is picked.
    """
    covered = training.matches.coverage[training.vouching].max(initial=0)
    # An embedding finds a subject by other words, and a gist has only words that occur.
    if not training.description.any() or (not covered and training.meanings.any()):
        return 1.0
    relevant = training.weights[training.judged & training.relevant].sum()
    return float((covered + relevant) / (1 + relevant))
