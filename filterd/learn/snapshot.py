"""The stream as of one checkpoint, and the fitting of profiles on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from filterd.api import Evidence, Floats, Learner, Matches, Model
from filterd.kit.maths import with_values
from filterd.learn.profile import Profile, products
from filterd.learn.schedule import NEIGHBOURS
from filterd.learn.subject import Subject
from filterd.learn.vectors import VectorCache, find
from filterd.text.counts import Counts, fingerprints
from filterd.text.phrases import Sequences
from filterd.text.terms import IN_TITLE
from filterd.text.weights import Statistics, Weighted, meanings, presence, weigh

_MEANING_SHARE = 0.5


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
    standard_score: float | None = None
    asked: bool = False
    opened: bool = False
    passed_over: bool = False


@dataclass(frozen=True, kw_only=True)
class History:
    """What one interest has seen. Examples are in order of arrival.

    `picks` are the latest unjudged ones that were opened or passed over, or that came before the checkpoint or
    the last judged item.
    """

    subject: Subject
    threshold: float
    judged: Sequence[Example]
    picks: Sequence[Example]
    neighbours: Sequence[Counts]
    pooled: Model = field(default_factory=dict)


@dataclass(frozen=True)
class TalliedStatistics:
    count: int
    mean_length: float
    terms: NDArray[np.uint32]
    frequencies: NDArray[np.int64]

    def document_frequencies(self, terms: NDArray[np.uint32]) -> NDArray[np.int64]:
        return np.append(self.frequencies, 0)[find(terms, self.terms)]


def fading(age: float, half_life: float | None) -> float:
    return 1.0 if half_life is None else float(0.5 ** (max(age, 0) / half_life))


def similarities(rows: Weighted, target: Weighted) -> Floats:
    """The cosine between each row and a single one, with some of that between their embeddings."""
    cosines = products(rows, target.terms, target.weights)
    if target.counts[0].meaning is not None:
        embedded = meanings([*rows.counts, *target.counts])
        cosines += _MEANING_SHARE * (embedded[:-1] @ embedded[-1])
    return cosines


def nearness(rows: Weighted, subject: Subject, statistics: Statistics) -> Floats:
    """How near each row comes to the description."""
    matches = subject.matches(rows.sequences)
    likeness = similarities(rows, weigh([subject.counts], statistics))
    return np.asarray(likeness * matches.closeness + matches.by_author)


def highest(values: Floats, limit: int = NEIGHBOURS) -> list[int]:
    """The places of the highest above 0, in order. Of equals, the later comes first."""
    return [place for place in np.argsort(values, kind="stable")[::-1][:limit].tolist() if values[place] > 0]


class Snapshot:
    def __init__(self, statistics: Statistics, sample: Sequence[Counts]) -> None:
        """`sample` is in order of arrival."""
        self.statistics = statistics
        self._sample = sample

    def detached(self, history: History) -> "Snapshot":
        """One that needs no store to fit this history, and so can go to another process."""
        examples = [each.counts for each in [*history.judged, *history.picks]]
        items = [history.subject.counts, *examples, *history.neighbours, *self._sample]
        terms, whole = np.unique(np.concatenate([each.terms for each in items])), self.statistics
        frequencies = whole.document_frequencies(terms)
        return Snapshot(TalliedStatistics(whole.count, whole.mean_length, terms, frequencies), self._sample)

    @cached_property
    def _vectors(self) -> VectorCache:
        return VectorCache(partial(weigh, statistics=self.statistics), self._sample)

    @cached_property
    def _binary_vectors(self) -> VectorCache:
        return VectorCache(presence, self._sample)

    @cached_property
    def centre(self) -> NDArray[np.float32]:
        """What the stream's embeddings have in common. It is empty where there are none."""
        rows = meanings(self._sample)
        # The centre of a handful of items would take away what they are about.
        return np.asarray(rows.sum(axis=0) / np.float32(rows.any(axis=1).sum() + 10))

    @cached_property
    def _sample_meanings(self) -> NDArray[np.float32]:
        return meanings(self._sample, self.centre)

    @cached_property
    def _sample_keys(self) -> list[bytes]:
        return [counts.key for counts in self._sample]

    @cached_property
    def _sample_fingerprints(self) -> NDArray[np.uint64]:
        return fingerprints(self._sample)

    @cached_property
    def _sample_sequences(self) -> Sequences:
        return Sequences(self._sample)

    def evidence(self, history: History, *, binary: bool = False) -> tuple[Evidence, NDArray[np.uint32]]:
        """What a learner is shown, and the term that each of its columns stands for."""
        subject, description = history.subject, history.subject.counts
        judged = [example.counts for example in history.judged]
        picks = [example.counts for example in history.picks]
        neighbours, sampled = self._unlabelled(history)
        drawn = set(self._sample_keys)
        vectors = self._binary_vectors if binary else self._vectors
        columns, groups, sample = vectors.lay_out([[description], judged, picks, neighbours], sampled)
        if subject.barred_terms:
            kept = ~np.isin(columns & ~np.uint32(IN_TITLE), subject.barred_terms)
            *groups, sample = (
                with_values(each, each.data * kept[each.indices]) for each in [*groups, sample]
            )
        embedded = None
        if len(self.centre):
            own = meanings([description, *judged, *picks, *neighbours], self.centre)
            embedded = np.concatenate([own, self._sample_meanings[sampled]])
        own_matches = vars(subject.matches(Sequences([*judged, *picks, *neighbours])))
        sample_matches = vars(subject.matches(self._sample_sequences))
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
            meanings=embedded,
            asked=np.array([example.asked for example in history.judged], bool),
            opened=np.array([example.opened for example in history.picks], bool),
            passed_over=np.array([example.passed_over for example in history.picks], bool),
            pick_weights=np.array([example.weight for example in history.picks], float),
            standard_scores=np.array(
                [each.standard_score for each in [*history.judged, *history.picks]], float
            ),
            also_sampled=np.array([counts.key in drawn for counts in [*judged, *picks, *neighbours]], bool),
            also_neighbour=np.isin(fingerprints(picks), fingerprints(history.neighbours)),
            matches=Matches(
                **{name: np.append(own, sample_matches[name][sampled]) for name, own in own_matches.items()}
            ),
            pooled=history.pooled,
        )
        return evidence, columns

    def fit(self, learner: Learner, history: History) -> Profile:
        if history.subject.everything:
            history = _inverted(history)
        evidence, columns = self.evidence(history, binary=learner.binary)
        neighbours, sampled = self._unlabelled(history)
        own = fingerprints([*(example.counts for example in history.picks), *neighbours])
        unjudged = np.append(own, self._sample_fingerprints[sampled])
        return Profile(learner, history.subject, columns, dict(learner.fit(evidence)), self.centre, unjudged)

    def _unlabelled(self, history: History) -> tuple[list[Counts], NDArray[np.intp]]:
        """The neighbours, and the places in the sample, that no earlier group has."""
        # Going by content also keeps copies of a judged item from standing in as unlabelled.
        taken = {example.counts.key for example in [*history.judged, *history.picks]}
        neighbours = [counts for counts in history.neighbours if counts.key not in taken]
        taken.update(counts.key for counts in neighbours)
        return neighbours, np.flatnonzero([key not in taken for key in self._sample_keys])


def _inverted(history: History) -> History:
    """For an interest in everything: the rejected items are examples of what to leave out, and picks say nothing."""
    judged = [
        Example(each.item, each.counts, relevant=not each.relevant, weight=each.weight)
        for each in history.judged
    ]
    return replace(history, judged=judged, picks=[], threshold=1 - history.threshold, pooled={})
