"""The keyword rule: an item must have every word of the description."""

import numpy as np

from filterd.api import Evidence, Floats, Learner, Model, Vectors


class Keyword(Learner):
    def fit(self, evidence: Evidence) -> Model:
        return {"columns": evidence.description.indices}

    def score(self, model: Model, vectors: Vectors) -> Floats:
        found = (vectors[:, model["columns"]].toarray() != 0).sum(axis=1)
        return np.where(found >= max(len(model["columns"]), 1), 1.0, 0.0)
