"""Choosing the terms that tell most about a category."""

import numpy as np
from numpy.typing import NDArray

from filterd.api import Floats, Vectors
from filterd.kit.maths import Labels, sum_rows, with_values

_FEWEST_ITEMS = 2
_LARGEST_SHARE = 0.9


def mutual_information(both: Floats, first: Floats, second: Floats | float, total: float) -> Floats:
    """Between two yes-or-no variables, from how often each holds and how often both do."""
    information = np.zeros(np.shape(both))
    for count, margins in (
        (both, first * second),
        (first - both, first * (total - second)),
        (second - both, (total - first) * second),
        (total - first - second + both, (total - first) * (total - second)),
    ):
        seen = np.maximum(count, 1e-12)
        information += seen * np.log(seen * total / np.maximum(margins, 1e-12))
    return information / total


def best_terms(vectors: Vectors, labels: Labels, count: int) -> NDArray[np.intp]:
    """Their columns, best first. Terms that hardly any item has, or nearly all, are cut off beforehand."""
    present = with_values(vectors, np.ones(vectors.nnz))
    relevant = labels.weights * labels.targets
    total, having = max(float(labels.weights.sum()), 1e-12), sum_rows(present, labels.weights)
    items = np.bincount(vectors.indices, minlength=vectors.shape[1])
    kept = np.flatnonzero((items >= _FEWEST_ITEMS) & (items <= _LARGEST_SHARE * vectors.shape[0]))
    information = mutual_information(sum_rows(present, relevant)[kept], having[kept], relevant.sum(), total)
    return kept[np.argsort(-information, kind="stable")[:count]]
