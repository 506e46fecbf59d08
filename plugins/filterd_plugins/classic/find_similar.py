"""Find Similar: the cosine with the relevant items' centroid, over all TF·IDF terms."""

import numpy as np

from filterd.api import Model, Vectors
from filterd.kit.maths import Labels, dot, dot_rows, sum_rows
from filterd_plugins.classic.classifier import Classifier, fit_sigmoid


class FindSimilar(Classifier):
    binary = False
    features = None

    def train(self, rows: Vectors, labels: Labels) -> Model:
        shares = labels.weights * labels.targets
        centroid = sum_rows(rows, shares)
        length = max(dot(centroid, centroid) ** 0.5, 1e-12)
        # A relevant row, being of unit length, adds its share to its own score.
        slope, intercept = fit_sigmoid((dot_rows(rows, centroid) - shares) / length, labels)
        return {"coefficients": slope * centroid / length, "intercept": np.array(intercept)}
