"""Logistic regression under a Gaussian prior."""

import numpy as np

from filterd.api import Floats, Vectors


def sigmoid(values: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -values))


def fit_logistic(vectors: Vectors, targets: Floats, weights: Floats, mean: Floats, variance: float) -> Floats:
    """The most probable coefficients under the prior N(mean, variance·I). The last is the intercept."""
    dense_gram = (vectors @ vectors.T).toarray() + 1
    base = vectors @ mean[:-1] + mean[-1]
    dual = np.zeros(len(targets))
    for _ in range(30):
        probabilities = sigmoid(base + variance * dense_gram @ dual)
        residual = weights * (targets - probabilities) - dual
        curvature = weights * probabilities * (1 - probabilities)
        step = np.linalg.solve(np.eye(len(dual)) + variance * curvature[:, None] * dense_gram, residual)
        dual += step / max(1, np.abs(variance * dense_gram @ step).max(initial=0) / 2)
        if np.abs(residual).max(initial=0) < 1e-7:
            break
    return mean + variance * np.append(vectors.T @ dual, dual.sum())
