"""Scales scores down as far as the subject is not known to occur: something ranks first even where it does not."""

from dataclasses import replace

import numpy as np

from filterd.api import Floats
from filterd.kit.maths import dot
from filterd_plugins.learners.ranking import Ranking
from filterd_plugins.learners.training import TrainingSet


def discounted(ranking: Ranking, training: TrainingSet, median: float) -> Ranking:
    """A term of the description that no row has keeps its weight, so the first item on the subject is still picked."""
    vectors, coverage, described = training.vectors, training.coverage, training.description > 0
    if not described.any() or not len(coverage):
        return ranking
    rows_with = np.bincount(vectors.indices, minlength=len(described))
    missing = described & (rows_with == 0)
    presence = _presence(training, coverage, training.description[missing])
    coefficients, left_out = presence * ranking.coefficients, presence * ranking.left_out
    coefficients[np.flatnonzero(missing)] = ranking.coefficients[np.flatnonzero(missing)]

    # The row that covers the most must not vouch for itself.
    best = int(coverage.argmax())
    entries = slice(*vectors.indptr[best : best + 2])
    terms, weights = vectors.indices[entries], vectors.data[entries]
    alone = described[terms] & (rows_with[terms] == 1)
    missing[terms[alone]] = True
    without = _presence(training, np.delete(coverage, best), training.description[missing])
    kept = ranking.description_weight * dot(weights[alone], training.description[terms[alone]])
    left_out[best] = presence * median + without * (ranking.left_out[best] - median) + (1 - without) * kept
    return replace(ranking, coefficients=coefficients, scores=presence * ranking.scores, left_out=left_out)


def _presence(training: TrainingSet, coverage: Floats, missing: Floats) -> float:
    """The best coverage counts as much as one relevant judgment. An embedding may stand in for the missing terms."""
    covered = coverage.max(initial=0) + dot(missing, missing) * training.meanings.any()
    relevant = training.weights[training.judged & training.relevant].sum()
    return float((covered + relevant) / (1 + relevant))
