"""The stream as of one checkpoint, and the fitting of profiles on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from filterd.api import Evidence, Floats, Learner
from filterd.learn.profile import Profile, project
from filterd.learn.schedule import NEIGHBOURS
from filterd.learn.vectors import VectorCache
from filterd.text.counts import Counts
from filterd.text.weights import Statistics, Weighted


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


def nearest(rows: Weighted, target: Weighted, limit: int = NEIGHBOURS) -> list[int]:
    """The places of the rows most like the target, nearest first. Of equals, the later comes first."""
    cosines = similarities(rows, target)
    return [
        place for place in np.argsort(cosines, kind="stable")[::-1][:limit].tolist() if cosines[place] > 0
    ]


class Snapshot:
    def __init__(self, statistics: Statistics, sample: Sequence[Example]) -> None:
        """`sample` is in order of arrival."""
        self.statistics = statistics
        self._sample = sample

    @cached_property
    def _vectors(self) -> VectorCache:
        return VectorCache(self.statistics, [example.counts for example in self._sample])

    @cached_property
    def _sample_keys(self) -> list[bytes]:
        return [example.counts.key for example in self._sample]

    def evidence(self, history: History) -> tuple[Evidence, NDArray[np.uint32]]:
        """What a learner is shown, and the term that each of its columns stands for."""
        judged = [example.counts for example in history.judged]
        picks = [example.counts for example in history.picks]
        # Going by content also keeps copies of a judged item from standing in as unlabelled.
        taken = {counts.key for counts in [*judged, *picks]}
        neighbours = [counts for counts in history.neighbours if counts.key not in taken]
        taken.update(counts.key for counts in neighbours)
        columns, groups, sample = self._vectors.lay_out(
            [[history.description], judged, picks, neighbours],
            np.flatnonzero([key not in taken for key in self._sample_keys]),
        )
        evidence = Evidence(
            description=groups[0],
            judged=groups[1],
            relevant=np.array([example.relevant for example in history.judged], bool),
            weights=np.array([example.weight for example in history.judged], float),
            judged_probabilities=np.array([example.probability for example in history.judged], float),
            judged_arrivals=np.array([example.item for example in history.judged], np.int64),
            picks=groups[2],
            pick_probabilities=np.array([example.probability for example in history.picks], float),
            pick_arrivals=np.array([example.item for example in history.picks], np.int64),
            sample=sample,
            neighbours=groups[3],
            threshold=history.threshold,
        )
        return evidence, columns

    def fit(self, learner: Learner, history: History) -> Profile:
        evidence, columns = self.evidence(history)
        return Profile(learner, columns, learner.fit(evidence))
