"""A decision tree with a probability at each leaf."""

import numpy as np

from filterd.api import Floats, Model, Vectors
from filterd.kit.extras import require_extra
from filterd.kit.maths import Labels
from filterd_plugins.classic.classifier import Classifier

require_extra("classic", "sklearn")

_LEAST_GAIN = 3.0
"""In bits, over all items: what a split must explain."""
_SMOOTHING = 8.0
"""So many imagined items pull a node's probability towards its parent's."""


class DecisionTree(Classifier):
    def train(self, rows: Vectors, labels: Labels) -> Model:
        from sklearn.tree import DecisionTreeClassifier

        grower = DecisionTreeClassifier(
            criterion="entropy", min_impurity_decrease=_LEAST_GAIN / labels.weights.sum(), random_state=0
        )
        tree = grower.fit(rows.toarray(), labels.targets, sample_weight=labels.weights).tree_
        chances, sizes = tree.value[:, 0, 1].copy(), tree.weighted_n_node_samples
        children = np.stack([tree.children_left, tree.children_right], axis=1)
        # A parent is numbered before its children.
        for node in np.flatnonzero(children[:, 0] >= 0):
            below = children[node]
            chances[below] = (sizes[below] * chances[below] + _SMOOTHING * chances[node]) / (
                sizes[below] + _SMOOTHING
            )
        return {"tested": tree.feature.copy(), "children": children, "chances": chances}

    def probabilities(self, model: Model, rows: Vectors) -> Floats:
        present = (rows.toarray() > 0).astype(np.intp)
        nodes = np.zeros(len(present), np.intp)
        while len(moving := np.flatnonzero(model["children"][nodes, 0] >= 0)):
            at = nodes[moving]
            nodes[moving] = model["children"][at, present[moving, model["tested"][at]]]
        return np.asarray(model["chances"][nodes])
