"""A linear support vector machine, trained by LIBSVM's SMO, with Platt's sigmoid."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from filterd.api import Model, Vectors
from filterd.kit.extras import require_extra
from filterd.kit.maths import Labels, Linear
from filterd_plugins.classic.classifier import Classifier, fit_sigmoid

require_extra("classic", "sklearn")

_COST = 0.1
_FOLDS = 3


class Svm(Classifier):
    def train(self, rows: Vectors, labels: Labels) -> Model:
        machine = _machine(rows, labels, np.arange(rows.shape[0]))
        scores = machine(rows)
        # Training rows sit on the margin, so the sigmoid is fitted to rows that were held out.
        if min(labels.targets.sum(), (1 - labels.targets).sum()) >= _FOLDS:
            folds = np.argsort(np.argsort(labels.targets, kind="stable")) % _FOLDS
            for fold in range(_FOLDS):
                held_out = folds == fold
                scores[held_out] = _machine(rows, labels, np.flatnonzero(~held_out))(rows)[held_out]
        slope, intercept = fit_sigmoid(scores, labels)
        return {
            "coefficients": slope * machine.coefficients,
            "intercept": np.array(slope * machine.intercept + intercept),
        }


def _machine(rows: Vectors, labels: Labels, used: NDArray[np.intp]) -> Linear:
    from sklearn.svm import SVC

    some = rows[used]
    narrow = csr_array((some.data, some.indices.astype(np.int32), some.indptr.astype(np.int32)), some.shape)
    fitted = SVC(kernel="linear", C=_COST, tol=0.01).fit(narrow, labels.targets[used], labels.weights[used])
    return Linear(fitted.coef_.toarray()[0], float(fitted.intercept_[0]))
