"""Classification as in the Reuters study: train on every label of one part of a stream, test on the rest."""

import copy
import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from filterd.api import Evidence, FilterdError, Floats, Learner, UsageError
from filterd.evaluate.past import Past
from filterd.evaluate.stream import Stream
from filterd.evaluate.trial import THRESHOLD
from filterd.kit.maths import Labels
from filterd.kit.selection import best_terms
from filterd.learn.profile import Profile
from filterd.learn.snapshot import Example, History
from filterd.learn.subject import Subject
from filterd.system.processes import Copies, cores
from filterd.text.counts import Counts
from filterd.text.weights import Weighted, weigh

TOP = 10
SHARES = (0.01, 0.05, 0.1, 1.0)
FEATURE_COUNTS = (10, 50, 300, 1000)
_NO_SUBJECT = Subject("", Counts.from_bytes(b""))


@dataclass(frozen=True)
class Setting:
    learner: str
    share: float = 1.0
    """Of the training items."""
    features: int | None = None
    """None leaves the choice to the learner."""


@dataclass(frozen=True)
class Ranking:
    """The test items for one category, best first."""

    relevant: NDArray[np.bool_]

    @property
    def size(self) -> int:
        return int(self.relevant.sum())

    @property
    def hits(self) -> int:
        """Among as many of the best as there are relevant ones, where precision equals recall."""
        return int(self.relevant[: self.size].sum())

    def curve(self) -> list[tuple[float, float]]:
        """Recall, and the best precision at that recall or more."""
        found = np.arange(1, self.size + 1)
        precision = np.maximum.accumulate((found / (np.flatnonzero(self.relevant) + 1))[::-1])[::-1]
        return list(zip((found / self.size).tolist(), precision.tolist(), strict=True))


Rankings = dict[Setting, dict[str, Ranking]]
"""Categories are in order of their number of training items."""


def break_even(rankings: Iterable[Ranking]) -> float:
    """Micro-averaged."""
    each = list(rankings)
    return sum(ranking.hits for ranking in each) / sum(ranking.size for ranking in each)


def classify(
    stream: Stream,
    counts: Sequence[Counts],
    learners: Mapping[str, Learner],
    *,
    seed: int = 0,
    only: Sequence[str] = (),
    experiments: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Rankings:
    """`experiments` adds less training and other numbers of features, on the largest categories."""
    study = _Study(stream, counts, learners, seed)
    if unknown := set(only) - set(study.categories):
        raise UsageError(f"No label {min(unknown)} has both training and test items.")
    categories = [name for name in study.categories if not only or name in only]
    tasks = [(Setting(learner), name) for learner in learners for name in categories]
    if experiments:
        settings = [Setting(learner, features=count) for learner in learners for count in FEATURE_COUNTS]
        settings += [Setting(learner, share) for share in SHARES[:-1] for learner in learners]
        tasks += [(setting, name) for setting in settings for name in categories[:TOP]]
    rankings: Rankings = {}
    with Copies(study, min(cores(), len(tasks)), learners.values()) as copies:
        for done, ranking in enumerate(copies.map(_Study.rank, tasks)):
            setting, name = tasks[done]
            rankings.setdefault(setting, {})[name] = ranking
            progress(done + 1, len(tasks))
    return rankings


@dataclass(frozen=True)
class _Shared:
    """What does not depend on the category."""

    training: list[int]
    evidence: Evidence
    columns: NDArray[np.uint32]
    centre: NDArray[np.float32]
    test: Weighted


class _Study:
    def __init__(
        self, stream: Stream, counts: Sequence[Counts], learners: Mapping[str, Learner], seed: int
    ) -> None:
        self._labels, self._learners, self._seed = stream.labels, learners, seed
        self._training = [place for place, split in enumerate(stream.splits) if split == "train"]
        self._test = [place for place, split in enumerate(stream.splits) if split != "train"]
        sizes = Counter(label for place in self._training for label in stream.labels[place])
        tested = {label for place in self._test for label in stream.labels[place]}
        self.categories = sorted(tested & sizes.keys(), key=lambda name: (-sizes[name], name))
        if not self.categories:
            raise UsageError(
                '--batch needs a label that occurs both in items with "split": "train" and in others.'
            )
        self._counts = counts
        self._prepared: dict[tuple[float, bool], _Shared] = {}

    def rank(self, task: tuple[Setting, str]) -> Ranking:
        setting, name = task
        try:
            scores = self._scores(setting, name)
        except Exception as error:
            raise FilterdError(f"The learner {setting.learner} failed on {name}: {error!r}") from error
        # Ties are broken by lot, since the order of arrival may say something about the labels.
        order = np.lexsort((np.random.default_rng(0).random(len(scores)), -scores))
        return Ranking(self._relevant(self._test, name)[order])

    def _scores(self, setting: Setting, name: str) -> Floats:
        learner = copy.copy(self._learners[setting.learner])
        if (key := (setting.share, learner.binary)) not in self._prepared:
            self._prepared[key] = self._prepare(*key)
        shared = self._prepared[key]
        evidence, columns = (
            replace(shared.evidence, relevant=self._relevant(shared.training, name)),
            shared.columns,
        )
        if setting.features:
            labels = Labels(evidence.relevant.astype(float), evidence.weights)
            kept = np.sort(best_terms(evidence.judged, labels, setting.features))
            groups = ("description", "judged", "picks", "neighbours", "sample")
            evidence = replace(evidence, **{group: getattr(evidence, group)[:, kept] for group in groups})
            columns = columns[kept]
            if hasattr(learner, "features"):
                learner.features = setting.features
        profile = Profile(learner, _NO_SUBJECT, columns, learner.fit(evidence), shared.centre)
        return profile.probabilities(shared.test)

    def _prepare(self, share: float, binary: bool) -> _Shared:
        """Statistics come from the training items alone."""
        drawn = random.Random(self._seed).sample(self._training, len(self._training))
        training = sorted(drawn[: max(round(share * len(drawn)), 1)])
        counts = [self._counts[place] for place in training]
        snapshot = Past(counts).snapshot(len(counts))
        judged = [Example(number, each, relevant=False) for number, each in enumerate(counts)]
        history = History(subject=_NO_SUBJECT, threshold=THRESHOLD, judged=judged, picks=[], neighbours=[])
        evidence, columns = snapshot.evidence(history, binary=binary)
        test = weigh([self._counts[place] for place in self._test], snapshot.statistics)
        return _Shared(training, evidence, columns, snapshot.centre, test)

    def _relevant(self, places: Sequence[int], name: str) -> NDArray[np.bool_]:
        return np.array([name in self._labels[place] for place in places])
