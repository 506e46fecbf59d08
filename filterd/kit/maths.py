"""Logistic regression under a Gaussian prior.

The solvers are written out because importing scipy.optimize takes longer than a hundred fits.
"""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from filterd.api import Floats, Vectors
from filterd.kit.sparse import csr_array

Pair: TypeAlias = tuple[float, float]
_MAX_NEWTON_STEPS = 50
_MAX_GRADIENT_STEPS = 50
_MAX_HALVINGS = 30


def sigmoid(values: ArrayLike) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * np.asarray(values, float)))


def logit(probabilities: ArrayLike) -> Floats:
    clipped = np.clip(np.asarray(probabilities, float), 1e-12, 1 - 1e-12)
    return np.asarray(np.log(clipped / (1 - clipped)))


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
        softplus = np.maximum(log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds)))
        return dot(self.weights, softplus - self.targets * log_odds)

    def derivatives(self, log_odds: Floats) -> tuple[Floats, Floats]:
        """The loss's first and second, for each row."""
        probabilities = sigmoid(log_odds)
        return self.weights * (probabilities - self.targets), self.weights * probabilities * (
            1 - probabilities
        )


def fit_line(scores: Floats, labels: Labels, mean: Pair, variance: Pair, start: Pair | None = None) -> Pair:
    """The most probable slope and intercept that turn scores into log-odds."""
    features = np.stack([scores, np.ones(len(scores))])
    centre, precision = np.array(mean, float), 1 / np.array(variance, float)

    def cost(line: Floats) -> float:
        return labels.loss(line[0] * scores + line[1]) + dot(precision, (line - centre) ** 2) / 2

    line = np.array(start or mean, float)
    current = cost(line)
    for _ in range(_MAX_NEWTON_STEPS):
        slopes, curvatures = labels.derivatives(line[0] * scores + line[1])
        gradient = (features * slopes).sum(axis=1) + precision * (line - centre)
        step = -np.linalg.solve((features * curvatures) @ features.T + np.diag(precision), gradient)
        if -dot(gradient, step) < 1e-3:
            return float(line[0] + step[0]), float(line[1] + step[1])
        for _ in range(_MAX_HALVINGS):
            if (reached := cost(line + step)) <= current:
                break
            step /= 2
        line, current = line + step, reached
    return float(line[0]), float(line[1])


def fit_logistic(
    vectors: Vectors,
    labels: Labels,
    prior: Linear,
    variance: float | Floats,
    *,
    intercept_variance: float,
    tolerance: float = 1e-3,
) -> Linear:
    """The most probable model under a Gaussian prior, by Newton's method with conjugate gradients.

    The variance is one number, or one for each column. It stops after a step that adds less than
    `tolerance` to the log-posterior.
    """
    # Columns that no row uses stay at the prior, and leaving them out shortens every step.
    used = np.zeros(vectors.shape[1], bool)
    used[vectors.indices] = True
    places = np.cumsum(used, dtype=vectors.indices.dtype).take(vectors.indices) - 1
    deviations = np.sqrt(np.broadcast_to(variance, used.shape)[used])
    values = vectors.data * deviations.take(places)
    rows = csr_array((values, places, vectors.indptr), shape=(vectors.shape[0], int(used.sum())))
    problem = _Problem(rows, labels, 1 / intercept_variance)
    change, shift = problem.solve(prior(vectors), tolerance)
    coefficients = prior.coefficients.copy()
    coefficients[used] += deviations * change
    return Linear(coefficients, prior.intercept + shift)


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


class _Problem:
    """How far the intercept and the coefficients, of unit variance, should move from the prior's mean."""

    def __init__(self, rows: Vectors, labels: Labels, intercept_precision: float) -> None:
        self._rows, self._columns, self._labels = rows, rows.T, labels
        self._intercept_precision = intercept_precision

    def solve(self, log_odds: Floats, tolerance: float) -> tuple[Floats, float]:
        change, shift = np.zeros(self._rows.shape[1]), 0.0
        cost = self._labels.loss(log_odds)
        for _ in range(_MAX_NEWTON_STEPS):
            step, shift_step = self._newton_step(log_odds, change, shift)
            effect = dot_rows(self._rows, step) + shift_step
            for size in 0.5 ** np.arange(_MAX_HALVINGS):
                trial = log_odds + size * effect, change + size * step, float(shift + size * shift_step)
                if (gain := cost - self._cost(*trial)) >= 0:
                    break
            log_odds, change, shift = trial
            cost -= gain
            if gain < tolerance:
                break
        return change, shift

    def _cost(self, log_odds: Floats, change: Floats, shift: float) -> float:
        penalty = dot(change, change) + self._intercept_precision * shift**2
        return self._labels.loss(log_odds) + penalty / 2

    def _newton_step(self, log_odds: Floats, change: Floats, shift: float) -> tuple[Floats, float]:
        slopes, curvatures = self._labels.derivatives(log_odds)
        # Eliminating the intercept removes the Hessian's largest eigenvalue, so that few steps are needed.
        shift_slope = slopes.sum() + self._intercept_precision * shift
        shift_curvature = curvatures.sum() + self._intercept_precision
        residual = np.asarray(self._columns @ (curvatures * shift_slope / shift_curvature - slopes)) - change
        step, direction = np.zeros_like(change), residual.copy()
        remaining = initial = dot(residual, residual)
        shift_step = -shift_slope / shift_curvature
        for _ in range(_MAX_GRADIENT_STEPS):
            if remaining <= 0.05 * initial:
                break
            effect = dot_rows(self._rows, direction)
            mean_effect = dot(curvatures, effect) / shift_curvature
            curved = np.asarray(self._columns @ (curvatures * (effect - mean_effect))) + direction
            length = remaining / dot(direction, curved)
            step += length * direction
            shift_step -= length * mean_effect
            residual -= length * curved
            previous, remaining = remaining, dot(residual, residual)
            direction = residual + remaining / previous * direction
        return step, float(shift_step)
