"""A learner plugin that cannot hang the daemon or feed it nonsense."""

from collections.abc import Sequence

import numpy as np

from filterd.api import Evidence, FilterdError, Floats, Learner, Model, Vectors
from filterd.host.patience import within

PATIENCE = 60.0


class Guarded(Learner):
    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self.binary = learner.binary

    def fit(self, evidence: Evidence) -> Model:
        return within(PATIENCE, lambda: self._learner.fit(evidence))

    def pool_interests(self, models: Sequence[Model]) -> Model:
        return within(PATIENCE, lambda: self._learner.pool_interests(models))

    def score(self, model: Model, vectors: Vectors) -> Floats:
        scores = np.asarray(within(PATIENCE, lambda: self._learner.score(model, vectors)), float)
        if scores.shape != vectors.shape[:1] or not ((scores >= 0) & (scores <= 1)).all():
            raise FilterdError("It did not give one probability for each item.")
        return scores
