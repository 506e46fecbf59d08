"""Logistic regression under a Gaussian prior.

scipy loads each subpackage at its first use. Only fitting uses one, so a process that just scores is spared 45 MB.
"""

from copy import copy
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import scipy
from numpy.typing import ArrayLike

from filterd.api import Floats, Vectors

Pair: TypeAlias = tuple[float, float]
_LEAST_LOG_ODDS = np.float64(-700)
"""Any less would overflow."""


def sigmoid(values: ArrayLike) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.maximum(values, _LEAST_LOG_ODDS))))


def logit(probabilities: ArrayLike) -> Floats:
    inside = np.clip(np.asarray(probabilities, float), 1e-12, 1 - 1e-12)
    return np.asarray(np.log(inside / (1 - inside)))


def dot(left: Floats, right: Floats) -> float:
    # BLAS would start threads, which costs more than it saves and makes the rounding depend on their number.
    return float(np.einsum("i,i", left, right))


def dot_rows(vectors: Vectors, coefficients: Floats) -> Floats:
    return np.asarray(vectors @ coefficients)


def sum_rows(vectors: Vectors, weights: Floats) -> Floats:
    return np.asarray(vectors.T @ weights)


def with_values(vectors: Vectors, values: Floats) -> Vectors:
    """The same pattern of entries, holding other values."""
    other = copy(vectors)  # The constructor would check the pattern all over again.
    other.data = values
    return other


@dataclass(frozen=True)
class Linear:
    coefficients: Floats
    intercept: float

    def __call__(self, vectors: Vectors) -> Floats:
        return dot_rows(vectors, self.coefficients) + self.intercept


@dataclass(frozen=True)
class Labels:
    targets: Floats
    """1 for relevant, 0 for irrelevant, or a probability."""
    weights: Floats

    def loss(self, log_odds: Floats) -> float:
        return dot(self.weights, np.logaddexp(0, log_odds) - self.targets * log_odds)

    def derivatives(self, log_odds: Floats) -> tuple[Floats, Floats]:
        """The loss's first and second, for each row."""
        probabilities = sigmoid(log_odds)
        return self.weights * (probabilities - self.targets), self.weights * probabilities * (
            1 - probabilities
        )


def fit_line(scores: Floats, labels: Labels, mean: Pair, variance: Pair) -> Pair:
    """The most probable slope and intercept that turn scores into log-odds."""
    features = np.column_stack([scores, np.ones(len(scores))]) * np.sqrt(variance)
    change = _solve(features, labels, mean[0] * scores + mean[1], 1e-3) * np.sqrt(variance)
    return float(mean[0] + change[0]), float(mean[1] + change[1])


def fit_logistic(
    vectors: Vectors,
    labels: Labels,
    prior: Linear,
    variance: float | Floats,
    *,
    intercept_variance: float,
    tolerance: float = 1e-2,
) -> Linear:
    """The most probable model under a Gaussian prior. The variance is one number, or one for each column."""
    # Columns that no row uses stay at the prior, and leaving them out shortens every step.
    used = np.zeros(vectors.shape[1], bool)
    used[vectors.indices] = True
    places = np.cumsum(used, dtype=vectors.indices.dtype).take(vectors.indices) - 1
    deviations = np.sqrt(np.append(np.broadcast_to(variance, used.shape)[used], intercept_variance))
    # The intercept is one more column, with an entry at the end of each row.
    places = np.insert(places, vectors.indptr[1:], len(deviations) - 1)
    values = np.insert(vectors.data, vectors.indptr[1:], 1) * deviations.take(places)
    starts = vectors.indptr + np.arange(len(vectors.indptr), dtype=vectors.indptr.dtype)
    features = scipy.sparse.csr_array((values, places, starts), shape=(vectors.shape[0], len(deviations)))
    change = deviations * _solve(features, labels, prior(vectors), tolerance)
    coefficients = prior.coefficients.copy()
    coefficients[used] += change[:-1]
    return Linear(coefficients, prior.intercept + float(change[-1]))


def left_out_log_odds(vectors: Vectors, labels: Labels, model: Linear, variance: float | Floats) -> Floats:
    """About what each training row would score had it been left out, taking the Hessian as diagonal."""
    log_odds = model(vectors)
    slopes, curvatures = labels.derivatives(log_odds)
    squares = with_values(vectors, vectors.data**2)
    own = np.repeat(curvatures, np.diff(vectors.indptr)) * squares.data
    precision = (1 / variance + sum_rows(squares, curvatures)).take(vectors.indices) - own
    return np.asarray(
        log_odds
        + slopes * dot_rows(with_values(vectors, squares.data / precision), np.ones(vectors.shape[1]))
    )


def _solve(features: Vectors | Floats, labels: Labels, offsets: Floats, tolerance: float) -> Floats:
    """Under a standard normal prior. The tolerance is about the distance left, in its deviations."""
    columns = features.T
    curvatures = np.zeros(len(offsets))

    def cost(point: Floats) -> float:
        return labels.loss(offsets + features @ point) + dot(point, point) / 2

    def gradient(point: Floats) -> Floats:
        # scipy asks for it at each point that it moves to, before any product with the Hessian there.
        slopes, curvatures[:] = labels.derivatives(offsets + features @ point)
        return np.asarray(columns @ slopes + point)

    def times_hessian(point: Floats, direction: Floats) -> Floats:
        return np.asarray(columns @ (curvatures * (features @ direction)) + direction)

    options: Any = {"gtol": tolerance, "initial_trust_radius": 10}
    start = np.zeros(features.shape[1])
    found = scipy.optimize.minimize(
        cost, start, method="trust-ncg", jac=gradient, hessp=times_hessian, options=options
    )
    return np.asarray(found.x)
