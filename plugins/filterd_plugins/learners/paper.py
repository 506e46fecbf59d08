"""The logistic learners of Zhang (2004), with the paper's constants. They learn from judgments alone."""

import numpy as np
from scipy.sparse import csr_array, vstack

from filterd.api import Evidence, Floats, Model, Vectors
from filterd.kit.maths import Labels, Linear, dot_rows, fit_logistic, sum_rows
from filterd_plugins.learners.linear import LinearLearner, as_model

RELEVANT_WEIGHT, IRRELEVANT_WEIGHT = 3.5, 2.0
_STAND_INS = 3
# The likeliest scale is infinite whenever the threshold separates the training items.
_SCALE_VARIANCE = 100.0


class Logistic(LinearLearner):
    """LR1: the prior is N(0, 100·I)."""

    def fit(self, evidence: Evidence) -> Model:
        rows, labels = training_set(evidence)
        return as_model(
            fit_logistic(rows, labels, Linear(np.zeros(rows.shape[1]), 0), 100, intercept_variance=100)
        )


class UnscaledPrior(LinearLearner):
    """LR2: the prior is N(w_R, 10·I)."""

    def fit(self, evidence: Evidence) -> Model:
        rows, labels = training_set(evidence)
        return as_model(fit_logistic(rows, labels, _boundary(rows, labels), 10, intercept_variance=10))


class ScaledPrior(LinearLearner):
    """Logistic_Rocchio as published: the prior is N(α*·w_R, 10·I)."""

    def fit(self, evidence: Evidence) -> Model:
        rows, labels = training_set(evidence)
        rocchio = _boundary(rows, labels)
        margins = csr_array(rocchio(rows)[:, None])
        line = fit_logistic(margins, labels, Linear(np.zeros(1), 0), _SCALE_VARIANCE, intercept_variance=1e-9)
        scale = max(float(line.coefficients[0]), 0)
        prior = Linear(scale * rocchio.coefficients, scale * rocchio.intercept)
        return as_model(fit_logistic(rows, labels, prior, 10, intercept_variance=10))


def training_set(evidence: Evidence) -> tuple[Vectors, Labels]:
    """The description as relevant, then the judged items, then three unlabelled ones as irrelevant."""
    stand_ins = evidence.sample[:: max(evidence.sample.shape[0] // _STAND_INS, 1)][:_STAND_INS]
    count = stand_ins.shape[0]
    targets = np.concatenate([[1.0], evidence.relevant, np.zeros(count)])
    weights = np.concatenate([[1.0], evidence.weights, np.ones(count)])
    return csr_array(vstack([evidence.description, evidence.judged, stand_ins])), Labels(targets, weights)


def rocchio_shares(labels: Labels) -> Floats:
    """Each training row's part in description + 3.5·mean(relevant) − 2·mean(irrelevant)."""
    relevant, irrelevant = labels.weights * labels.targets, labels.weights * (1 - labels.targets)
    relevant[0] = 0
    shares = RELEVANT_WEIGHT * relevant / max(relevant.sum(), 1)
    shares -= IRRELEVANT_WEIGHT * irrelevant / max(irrelevant.sum(), 1)
    shares[0] = 1
    return np.asarray(shares)


def _boundary(rows: Vectors, labels: Labels) -> Linear:
    """w_R: Rocchio's direction, with the threshold that misclassifies the fewest training items."""
    direction = sum_rows(rows, rocchio_shares(labels))
    scores = dot_rows(rows, direction)
    order = np.argsort(-scores, kind="stable")
    gains = np.cumsum((labels.weights * (2 * labels.targets - 1))[order])
    ranked = np.append(scores[order], min(scores.min(), 0))
    last = int(gains.argmax())
    return Linear(direction, -float(ranked[last] + ranked[last + 1]) / 2)
