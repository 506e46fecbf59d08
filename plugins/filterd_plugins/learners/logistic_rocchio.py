"""Logistic regression under a scaled Rocchio prior (Zhang 2004)."""

import numpy as np
from scipy.sparse import csr_array, vstack

from filterd.api import Evidence, Floats, Learner, Model, Vectors
from filterd.kit.maths import fit_logistic, sigmoid


class LogisticRocchio(Learner):
    def fit(self, evidence: Evidence) -> Model:
        description = evidence.description.toarray()[0]
        stand_ins = evidence.neighbours[:10]
        likeness = evidence.sample @ description
        background = evidence.sample[np.flatnonzero(likeness == 0)[-200:]]
        rows = csr_array(vstack([evidence.description, stand_ins, evidence.judged, background]))
        sizes = [1 + stand_ins.shape[0], background.shape[0]]
        targets = np.concatenate([np.ones(sizes[0]), evidence.relevant, np.zeros(sizes[1])])
        weights = np.concatenate([np.full(sizes[0], 0.5), evidence.weights, np.full(sizes[1], 0.3)])
        positive, negative = weights * targets, weights * (1 - targets)
        direction = 2 * description + rows.T @ (
            3.5 * positive / positive.sum() - 2 * negative / max(negative.sum(), 1)
        )
        scores = csr_array((rows @ direction)[:, None])
        scale, intercept = fit_logistic(scores, targets, weights, np.zeros(2), 30)
        prior = np.append(max(scale, 0) * direction, intercept)
        return {"coefficients": fit_logistic(rows, targets, weights, prior, 60)}

    def score(self, model: Model, vectors: Vectors) -> Floats:
        coefficients = model["coefficients"]
        return sigmoid(vectors @ coefficients[:-1] + coefficients[-1] + 1.5)
