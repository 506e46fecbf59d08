"""Searches that learn nothing, to compare the learners with."""

import numpy as np

from filterd.api import Batch, Evidence, Floats, Learner, Model, Prediction, Vectors


class Keyword(Learner):
    """An item must have every word of the description."""

    def fit(self, evidence: Evidence) -> Model:
        return {"columns": evidence.description.indices}

    def score(self, model: Model, vectors: Vectors) -> Floats:
        found = (vectors[:, model["columns"]].toarray() != 0).sum(axis=1)
        return np.where(found >= max(len(model["columns"]), 1), 1.0, 0.0)


class PhraseSearch(Learner):
    """The obvious search: an item must have one of the description's alternatives whole, and nothing excluded."""

    def fit(self, evidence: Evidence) -> Model:
        return {}

    def score(self, model: Model, vectors: Vectors) -> Floats:
        return np.zeros(vectors.shape[0])

    def predict(self, model: Model, batch: Batch) -> Prediction:
        return Prediction(np.where((batch.matches.mentions > 0) | batch.matches.by_author, 1.0, 0.0))
