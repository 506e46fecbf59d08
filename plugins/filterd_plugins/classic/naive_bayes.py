"""Naive Bayes over binary features."""

import numpy as np

from filterd.api import Model, Vectors
from filterd.kit.extras import require_extra
from filterd.kit.maths import Labels, dot_rows, logit
from filterd_plugins.classic.classifier import Classifier, fit_sigmoid

require_extra("classic", "sklearn")


class NaiveBayes(Classifier):
    features = 50

    def train(self, rows: Vectors, labels: Labels) -> Model:
        from sklearn.naive_bayes import BernoulliNB

        fitted = BernoulliNB(alpha=0.1).fit(rows, labels.targets, sample_weight=labels.weights)
        irrelevant, relevant = logit(np.exp(fitted.feature_log_prob_))
        # Counting dependent words as independent makes its own probabilities far too sure.
        slope, intercept = fit_sigmoid(dot_rows(rows, relevant - irrelevant), labels)
        return {"coefficients": slope * (relevant - irrelevant), "intercept": np.array(intercept)}
