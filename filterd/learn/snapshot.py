"""The stream as of one checkpoint, and the fitting of profiles on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from filterd.api import Evidence, Floats, Learner
from filterd.learn.profile import Profile, project
from filterd.text.counts import Counts
from filterd.text.weights import Statistics, Weighted, weigh


@dataclass(frozen=True, slots=True)
class Example:
    """An item that was picked, judged or both."""

    item: int
    """Its number, which rises in order of arrival."""
    counts: Counts
    probability: float | None = None
    """What the model gave it when it was picked."""
    relevant: bool | None = None
    weight: float = 1.0


@dataclass(frozen=True, kw_only=True)
class History:
    """What one interest has seen. Examples are in order of arrival.

    `picks` are the latest unjudged ones up to the checkpoint or the last judged item, whichever is later.
    """

    description: Counts
    threshold: float
    judged: Sequence[Example]
    picks: Sequence[Example]
    neighbours: Sequence[Counts]


def fading(age: float, half_life: float | None) -> float:
    return 1.0 if half_life is None else float(0.5 ** (max(age, 0) / half_life))


def similarities(rows: Weighted, target: Weighted) -> Floats:
    """The cosine between each row and a single one."""
    return np.asarray(project(rows, target.terms) @ target.weights)


class Snapshot:
    def __init__(self, statistics: Statistics, sample: Sequence[Example]) -> None:
        """`sample` is in order of arrival."""
        self.statistics = statistics
        self._sample = sample

    @cached_property
    def _weighted_sample(self) -> Weighted:
        return weigh([example.counts for example in self._sample], self.statistics)

    def fit(self, learner: Learner, history: History) -> Profile:
        groups = [
            [history.description],
            [example.counts for example in history.judged],
            [example.counts for example in history.picks],
            history.neighbours,
        ]
        rows = [*(weigh(group, self.statistics) for group in groups), self._weighted_sample]
        columns = np.unique(np.concatenate([group.terms for group in rows]))
        description, judged, picks, neighbours, sample = (project(group, columns) for group in rows)
        evidence = Evidence(
            description=description,
            judged=judged,
            relevant=np.array([example.relevant for example in history.judged], bool),
            weights=np.array([example.weight for example in history.judged], float),
            judged_probabilities=np.array([example.probability for example in history.judged], float),
            picks=picks,
            pick_probabilities=np.array([example.probability for example in history.picks], float),
            sample=sample,
            neighbours=neighbours,
            threshold=history.threshold,
        )
        return Profile(learner, columns, learner.fit(evidence))
