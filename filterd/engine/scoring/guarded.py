"""A learner plugin that cannot hang the daemon or feed it nonsense."""

from collections.abc import Sequence

import numpy as np

from filterd.api import Batch, Evidence, FilterdError, Floats, Learner, Model, Prediction, Vectors
from filterd.system.timeouts import within

TIMEOUT = 60.0


class Guarded(Learner):
    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self.binary = learner.binary

    def fit(self, evidence: Evidence) -> Model:
        return within(TIMEOUT, lambda: self._learner.fit(evidence))

    def pool_interests(self, models: Sequence[Model]) -> Model:
        return within(TIMEOUT, lambda: self._learner.pool_interests(models))

    def score(self, model: Model, vectors: Vectors) -> Floats:
        return _checked(within(TIMEOUT, lambda: self._learner.score(model, vectors)), vectors.shape[0])

    def predict(self, model: Model, batch: Batch) -> Prediction:
        probabilities, scores = within(TIMEOUT, lambda: self._learner.predict(model, batch))
        count = len(batch.places)
        return Prediction(
            _checked(probabilities, count), None if scores is None else np.reshape(scores, count)
        )

    def coefficients(self, model: Model) -> Floats | None:
        return within(TIMEOUT, lambda: self._learner.coefficients(model))


def _checked(given: Floats, count: int) -> Floats:
    probabilities = np.asarray(given, float)
    if probabilities.shape != (count,) or not ((probabilities >= 0) & (probabilities <= 1)).all():
        raise FilterdError("It did not give one probability for each item.")
    return probabilities
