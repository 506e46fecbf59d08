"""The default learner: `ranking` puts items in order, and `calibration` says how likely each is to be wanted.

docs/learning.md states the model.
"""

from collections.abc import Sequence
from dataclasses import astuple, fields, replace

import numpy as np

from filterd.api import Batch, Evidence, Floats, Learner, Matches, Model, Prediction, Vectors
from filterd.kit.maths import dot_rows, logit, sigmoid
from filterd_plugins.learners import calibration
from filterd_plugins.learners.calibration import Habits, Tally
from filterd_plugins.learners.ranking import rank
from filterd_plugins.learners.training import IMAGINED_ITEMS, Response, TrainingSet
from filterd_plugins.learners.tuning import Tuning

_LEAST_SLOPE = 1e-3
"""Keeps items in order where the probability has levelled off."""
_USUAL_LENGTH = 17.0
"""Of the coefficients. It only centres the standard scores."""
_ASIDES = 0.01
"""A word that is in a smaller share of the items may be the subject of none."""
_PLAIN_MATCH = 4.0
"""Its standard score. An author's items get it whatever they are about."""


class LogisticRocchio(Learner):
    def __init__(self, tuning: Tuning | None = None) -> None:
        self._tuning = tuning or Tuning()

    def fit(self, evidence: Evidence) -> Model:
        tuning, habits = self._tuning, Habits(*evidence.pooled.get("reader", ()))
        training = TrainingSet.of(evidence)
        # Passing over says something only by this reader's rates, which must have been estimated on as much of it.
        passed = training.responses == Response.PASSED_OVER
        known = float(evidence.pooled.get("passed_over", 0)) + 1
        trust = known / max(training.weights[passed].sum(), known)
        training = replace(training, weights=training.weights * np.where(passed, trust, 1))
        ranking = rank(training, habits.likelihoods(), tuning)
        words, meaning = np.split(ranking.coefficients, [len(training.description)])
        others = ranking.left_out[training.sampled & (training.matches.coverage < 1)]
        model = {
            "coefficients": words,
            "self_influence": (ranking.scores - ranking.left_out)[~training.judged],
            # Lacking the words that count against is no reason to be picked.
            "baseline": np.array(max(np.median(others), 0.0) if len(others) else 0.0),
            "length": np.array(ranking.length),
            "presence": np.array(_presence(training)),
            "ubiquity": np.array(_ubiquity(training)),
            "best_closeness": np.array(calibration.best_closeness(training)),
        }
        scores, literal = self._standardised(model, ranking.left_out, training.matches)
        # A score from before the response was known cannot have been swayed by it.
        scores = np.where(np.isnan(training.recorded), scores, training.recorded)
        tally = calibration.tally(training, scores, literal, tuning)
        trusted = tally.responses * [[trust if each == Response.PASSED_OVER else 1] for each in Response]
        probabilities = calibration.predict(replace(tally, responses=trusted), habits, tuning)
        model |= vars(tally) | {"log_odds": logit(probabilities)}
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
        return {
            "reader": np.array(astuple(calibration.pool(tallies, self._tuning))),
            "passed_over": np.array(tallies.responses[:, Response.PASSED_OVER].sum()),
        }

    def _standardised(self, model: Model, scores: Floats, matches: Matches) -> tuple[Floats, Floats]:
        """Each item's log-odds in the broad reading, before any offset, and how literally it matches."""
        tuning = self._tuning
        presence = np.maximum(model["presence"], matches.coverage) ** 2
        root = presence * np.sqrt(np.maximum(scores - model["baseline"], 0))
        root -= tuning.inflation * size(model)
        standard = tuning.broad_intercept + tuning.broad_slope * root
        # Where most of the stream is on the subject, a match does not stand out, and is a match all the same.
        standard += (_PLAIN_MATCH - tuning.broad_intercept) * model["ubiquity"] * (matches.coverage >= 1)
        standard = np.where(matches.by_author, np.maximum(standard, _PLAIN_MATCH), standard)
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


def _ubiquity(training: TrainingSet) -> float:
    """The chance that two sampled items both have all the words of an alternative."""
    coverage = training.matches.coverage[training.sampled]
    return float(((coverage >= 1).sum() / (len(coverage) + IMAGINED_ITEMS)) ** 2)


def _presence(training: TrainingSet) -> float:
    """How far the subject is known to occur. Something ranks first even where nothing is about it.

    An item's own coverage counts too, so the first one on the subject is picked.
    """
    coverage = training.matches.coverage[training.vouching]
    # Among many items a few have any word, as an aside, or another that begins alike.
    enough = np.clip(_ASIDES * len(coverage), 1, calibration.BEST_ROWS)
    covered = coverage.max(initial=0) * min(np.count_nonzero(coverage) / enough, 1)
    # An embedding finds a subject by other words, and a gist has only words that occur.
    if not training.description.any() or training.by_meaning_alone:
        return 1.0
    relevant = training.weights[training.judged & training.relevant].sum()
    return float((covered + relevant) / (1 + relevant))
