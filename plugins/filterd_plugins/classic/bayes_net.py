"""A limited-dependence Bayesian classifier (Sahami 1996): a feature depends on the class and two others."""

import numpy as np
from numpy.typing import NDArray

from filterd.api import Floats, Model, Vectors
from filterd.kit.maths import Labels, sigmoid
from filterd.kit.selection import mutual_information
from filterd_plugins.classic.classifier import Classifier, fit_sigmoid

_PARENTS = 2
_SMOOTHING = 5.0
"""So many imagined items pull a feature's rate, given its parents, towards its rate in the class."""


class BayesNet(Classifier):
    features = 50

    def train(self, rows: Vectors, labels: Labels) -> Model:
        present = rows.toarray()
        classes = labels.weights * (1 - labels.targets), labels.weights * labels.targets
        parents = _choose_parents(present, classes)
        cells = _cells(present, parents)
        irrelevant, relevant = (_log_likelihoods(cells, weights) for weights in classes)
        table = (relevant - irrelevant).ravel()
        slope, intercept = fit_sigmoid(table[cells].sum(axis=1), labels)
        return {"parents": parents, "table": slope * table, "intercept": np.array(intercept)}

    def probabilities(self, model: Model, rows: Vectors) -> Floats:
        return sigmoid(
            model["table"][_cells(rows.toarray(), model["parents"])].sum(axis=1) + model["intercept"]
        )


def _choose_parents(present: Floats, classes: tuple[Floats, Floats]) -> NDArray[np.intp]:
    """The better features that tell most about each, given the class. -1 is none. Columns come best first."""
    count = present.shape[1]
    information = np.zeros((count, count))
    for weights in classes:
        both = (present * weights[:, None]).T @ present
        having, total = np.diag(both), float(weights.sum())
        information += total * mutual_information(both, having[:, None], having[None, :], total)
    parents = np.full((count, _PARENTS), -1)
    for feature in range(1, count):
        best = np.argsort(-information[feature, :feature], kind="stable")[:_PARENTS]
        parents[feature, : len(best)] = best
    return parents


def _cells(present: Floats, parents: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each row and feature, its place in a table by feature, parents' values and own value."""
    values = np.pad(present > 0, ((0, 0), (0, 1))).astype(np.intp)
    context = values[:, parents] @ (1 << np.arange(_PARENTS))
    return np.asarray((np.arange(len(parents)) * 2**_PARENTS + context) * 2 + values[:, :-1])


def _log_likelihoods(cells: NDArray[np.intp], weights: Floats) -> Floats:
    count = cells.shape[1]
    seen = np.bincount(cells.ravel(), np.repeat(weights, count), count * 2 ** (_PARENTS + 1)).reshape(
        count, -1, 2
    )
    overall = (seen.sum(axis=1, keepdims=True) + 0.1) / (weights.sum() + 0.2)
    return np.asarray(np.log((seen + _SMOOTHING * overall) / (seen.sum(axis=2, keepdims=True) + _SMOOTHING)))
