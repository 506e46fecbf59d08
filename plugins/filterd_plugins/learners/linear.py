"""What the learners with linear log-odds share."""

import numpy as np

from filterd.api import Floats, Learner, Model, Vectors
from filterd.kit.maths import Linear, sigmoid


class LinearLearner(Learner):
    def score(self, model: Model, vectors: Vectors) -> Floats:
        return sigmoid(vectors @ model["coefficients"] + model["intercept"])


def as_model(linear: Linear) -> Model:
    return {"coefficients": linear.coefficients, "intercept": np.array(linear.intercept)}
