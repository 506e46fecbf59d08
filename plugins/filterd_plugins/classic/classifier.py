"""What the study's classifiers share: their training items, and the choice of features."""

from abc import abstractmethod

import numpy as np
from scipy.sparse import csr_array, vstack

from filterd.api import Evidence, Floats, Learner, Model, Vectors
from filterd.kit.maths import Labels, dot_rows, fit_line, sigmoid, with_values
from filterd.kit.selection import best_terms

_ENOUGH_RELEVANT = 20
_GOOD_MATCH = 0.7


class Classifier(Learner):
    binary = True
    features: int | None = 300
    """How many terms it keeps; None for all."""

    @abstractmethod
    def train(self, rows: Vectors, labels: Labels) -> Model:
        """Both kinds of label occur, and there is at least one column."""

    def probabilities(self, model: Model, rows: Vectors) -> Floats:
        return sigmoid(dot_rows(rows, model["coefficients"]) + model["intercept"])

    def fit(self, evidence: Evidence) -> Model:
        rows, labels = _training_set(evidence)
        columns = (
            np.arange(rows.shape[1]) if self.features is None else best_terms(rows, labels, self.features)
        )
        if not len(columns) or len(set(labels.targets)) < 2:
            return {"columns": columns[:0]}
        return {"columns": columns} | self.train(rows[:, columns], labels)

    def score(self, model: Model, vectors: Vectors) -> Floats:
        if not len(model["columns"]) or not vectors.shape[0]:
            return np.zeros(vectors.shape[0])
        return self.probabilities(model, vectors[:, model["columns"]])


def fit_sigmoid(scores: Floats, labels: Labels) -> tuple[float, float]:
    """Platt's slope and intercept. His softened targets keep them finite when the scores separate."""
    relevant = float((labels.weights * labels.targets).sum())
    irrelevant = float(labels.weights.sum()) - relevant
    targets = np.where(labels.targets > 0, (relevant + 1) / (relevant + 2), 1 / (irrelevant + 2))
    slope, intercept = fit_line(scores, Labels(targets, labels.weights), (1, 0), (1e4, 1e4))
    return max(slope, 1e-3), intercept


def _training_set(evidence: Evidence) -> tuple[Vectors, Labels]:
    """The study had every label. Here the sample stands in as irrelevant, unless it has the description's words.

    Those that do have them stand in as relevant, until there are enough judgments.
    """
    others = csr_array(vstack([evidence.description, evidence.picks, evidence.neighbours, evidence.sample]))
    wanted = evidence.description.toarray()[0] ** 2
    coverage = dot_rows(with_values(others, np.ones(others.nnz)), wanted) / max(wanted.sum(), 1e-12)
    matches = coverage >= np.clip(coverage[1:].max(initial=0) - 1e-9, 0.3, _GOOD_MATCH)
    trust = max(1 - float(evidence.weights[evidence.relevant].sum()) / _ENOUGH_RELEVANT, 0)
    sampled = np.arange(len(matches)) >= len(matches) - evidence.sample.shape[0]
    weights = np.append(evidence.weights, np.where(matches, trust, sampled))
    used = np.flatnonzero(weights > 1e-6)
    rows = csr_array(vstack([evidence.judged, others], format="csr"))[used]
    return rows, Labels(np.append(evidence.relevant, matches).astype(float)[used], weights[used])
