"""BFGS, written out because importing scipy.optimize takes longer than a hundred fits."""

from collections.abc import Callable

import numpy as np

from filterd.api import Floats

_MAX_STEPS, _MAX_HALVINGS = 60, 20
_NUDGE, _TOLERANCE = 1e-6, 1e-3


def minimise(cost: Callable[[Floats], float], point: Floats) -> Floats:
    """For a smooth function of a few variables, each of which varies by about 1."""
    identity = np.eye(len(point))

    def gradient_at(place: Floats, value: float) -> Floats:
        return np.array([(cost(place + _NUDGE * axis) - value) / _NUDGE for axis in identity])

    value, inverse_hessian = cost(point), identity
    gradient = gradient_at(point, value)
    for _ in range(_MAX_STEPS):
        step = -inverse_hessian @ gradient
        if -gradient @ step < _TOLERANCE:
            break
        step /= max(np.abs(step).max(), 1)
        for _ in range(_MAX_HALVINGS):
            if (reached := cost(point + step)) < value:
                break
            step /= 2
        else:
            break
        point, value = point + step, reached
        change = gradient_at(point, value) - gradient
        gradient = gradient + change
        if (curvature := step @ change) > 0:
            turn = identity - np.outer(step, change) / curvature
            inverse_hessian = turn @ inverse_hessian @ turn.T + np.outer(step, step) / curvature
    return point
