"""Finds the items whose judgments would teach the most."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from filterd.engine.catalog import Catalog
from filterd.engine.scoring.profiles import Profiles
from filterd.engine.scoring.rules import ruling
from filterd.learn import questions
from filterd.model import Clock, Interest, Stored
from filterd.store.database import PassingStoreError
from filterd.store.evidence import Asked
from filterd.store.store import Store


@dataclass(frozen=True)
class Question:
    item: Stored
    interest: Interest
    probability: float


class Teacher:
    def __init__(
        self, store: Store, clock: Clock, catalog: Catalog, profiles: Profiles, interests: list[Interest]
    ) -> None:
        self._store = store
        self._clock = clock
        self._catalog = catalog
        self._profiles = profiles
        self._interests = [interest for interest in interests if profiles.has_topic(interest)]
        recent = [number for number, _ in store.items.newest(questions.RECENT_ITEMS)]
        self._numbers, self._rows = profiles.weigh_and_keep(recent)
        self._asked: dict[int, list[int]] = {interest.id: [] for interest in self._interests}

    def next_question(self, skipping: Collection[int] = ()) -> Question | None:
        """Interests take turns. Each question reflects the answers so far. `skipping` are items asked before."""
        for interest in sorted(self._interests, key=lambda each: len(self._asked[each.id])):
            if question := self._best(interest, skipping):
                self._asked[interest.id].append(question.item.id)
                return question
        return None

    def _best(self, interest: Interest, skipping: Collection[int]) -> Question | None:
        store = self._store
        judged = [verdict.story for verdict in store.judgments.of_interest(interest.id)]
        known = [*judged, *self._asked[interest.id], *skipping]
        in_play = store.search.in_play(interest, store.search.watched(interest, self._numbers))
        watched = np.array([each in in_play for each in self._numbers], bool)
        probabilities, standard_scores = self._profiles.scored(interest, self._rows)
        for place in questions.by_worth(
            self._rows,
            np.array(probabilities),
            watched & ~np.isin(self._numbers, known),
            self._profiles.weigh_stored(known)[1],
        ):
            stored = self._catalog.item(self._numbers[place])
            if not ruling(interest, stored.item, stored.source_names):
                asked = Asked(stored.id, interest.id, probabilities[place], standard_scores[place])
                with suppress(PassingStoreError):
                    store.evidence.ask(asked, self._clock())
                return Question(stored, interest, probabilities[place])
        return None
