"""Finds the items whose judgments would teach the most."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from filterd.engine.catalog import Catalog
from filterd.engine.scoring.profiles import Profiles
from filterd.engine.scoring.rules import ruling
from filterd.learn.profile import project
from filterd.model import Interest, Stored
from filterd.store.store import Store

_RECENT = 4000
_SHORTLIST = 60
_HOPELESS = 0.01


@dataclass(frozen=True)
class Question:
    item: Stored
    interest: Interest
    probability: float
    value: float


class Teacher:
    def __init__(self, store: Store, catalog: Catalog, profiles: Profiles, interests: list[Interest]) -> None:
        self._store = store
        self._catalog = catalog
        self._profiles = profiles
        self._interests = [interest for interest in interests if profiles.has_topic(interest)]
        self._source_of = dict(store.items.newest(_RECENT))
        self._counts = store.counts.of(self._source_of)
        self._numbers = np.array(list(self._counts), int)
        self._rows = profiles.weigh(list(self._counts.values()))
        self._asked: dict[int, list[int]] = {interest.id: [] for interest in self._interests}

    def next_question(self) -> Question | None:
        """Interests take turns. Each question reflects the answers so far."""
        for interest in sorted(self._interests, key=lambda each: len(self._asked[each.id])):
            if question := self._best(interest):
                self._asked[interest.id].append(question.item.id)
                return question
        return None

    def _best(self, interest: Interest) -> Question | None:
        """An answer is worth most when the model is unsure and has seen nothing like the item."""
        store = self._store
        verdicts = store.judgments.of_interest(interest.id)
        known = [verdict.story for verdict in verdicts] + self._asked[interest.id]
        scope = {
            each.id for each in store.endpoints.every("source") if each.is_among(interest.options.sources)
        }
        probabilities = np.array(self._profiles.probabilities(interest, self._rows))
        watched = np.array([self._source_of[number] in scope for number in self._counts], bool)
        doubt = probabilities * (1 - probabilities) * (watched & ~np.isin(self._numbers, known))
        shortlist = np.array([at for at in np.argsort(-doubt)[:_SHORTLIST] if doubt[at] > _HOPELESS], int)
        values = doubt[shortlist] * (1 - self._familiarity(self._numbers[shortlist].tolist(), known))
        for place in np.argsort(-values, kind="stable"):
            stored = self._catalog.item(int(self._numbers[shortlist[place]]))
            if not ruling(interest.options.rules, stored.item):
                return Question(
                    stored, interest, float(probabilities[shortlist[place]]), float(values[place])
                )
        return None

    def _familiarity(self, numbers: list[int], known: list[int]) -> NDArray[np.float64]:
        weigh = self._profiles.weigh
        seen = list(self._store.counts.of(known).values())
        if not seen or not numbers:
            return np.zeros(len(numbers))
        candidates = weigh([self._counts[number] for number in numbers])
        columns = np.unique(candidates.terms)
        cosines = project(candidates, columns) @ project(weigh(seen), columns).T
        return np.asarray(cosines.toarray().max(axis=1))
