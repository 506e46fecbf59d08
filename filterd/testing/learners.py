"""What every learner must do."""

import random

import numpy as np
import pytest

from filterd.api import Floats, Item
from filterd.evaluate.past import Past
from filterd.learn.profile import Profile
from filterd.learn.snapshot import Example, History
from filterd.learn.subject import Subject
from filterd.model import Part
from filterd.text.analysis import Analyser
from filterd.text.counts import Counts
from filterd.text.weights import weigh

_TOPICS = ("coffee beans roast brew", "rocket orbit launch moon", "violin piano opera choir")


def _stories(count: int, seed: int) -> list[Counts]:
    """The topics take turns, coffee first."""
    dice, analyser, stories = random.Random(seed), Analyser(), []
    for number in range(count):
        own = _TOPICS[number % len(_TOPICS)].split()
        words = [*dice.sample(own, 2), *(f"word{dice.randrange(60)}" for _ in range(8))]
        stories.append(analyser.count(Item(id="", title=own[0], text=" ".join(words))))
    return stories


class LearnerContract:
    plugin: type

    def test_it_prefers_what_was_described_and_judged_relevant(self) -> None:
        scores = self._scores(self._fit("coffee", stored=150, judged=90))
        assert scores[::3].mean() > 1 / 3 > np.delete(scores, np.s_[::3]).mean()

    @pytest.mark.parametrize("description", ["coffee", "unheard", ""])
    @pytest.mark.parametrize(("stored", "judged"), [(0, 0), (1, 1), (2, 2), (40, 0), (40, 1), (40, 40)])
    def test_it_gives_probabilities_on_scant_evidence(
        self, description: str, stored: int, judged: int
    ) -> None:
        scores = self._scores(self._fit(description, stored, judged))
        assert ((scores >= 0) & (scores <= 1)).all()

    def test_the_same_evidence_gives_the_same_scores(self) -> None:
        first, second = (self._scores(self._fit("coffee", 60, 20)) for _ in range(2))
        assert first.tolist() == second.tolist()

    def test_the_model_is_plain_data_and_all_that_scoring_needs(self) -> None:
        profile = self._fit("coffee", 60, 20)
        stored = Profile.from_bytes(self.plugin(), profile.subject, profile.to_bytes())
        assert self._scores(stored).tolist() == self._scores(profile).tolist()

    def _fit(self, description: str, stored: int, judged: int) -> Profile:
        stories = _stories(stored, seed=0)
        history = History(
            subject=Subject.of([Part("wanted", description)], Analyser()),
            threshold=1 / 3,
            judged=[Example(number, stories[number], relevant=number % 3 == 0) for number in range(judged)],
            picks=[],
            neighbours=[],
        )
        return Past(stories).snapshot(stored).fit(self.plugin(), history)

    def _scores(self, profile: Profile) -> Floats:
        stories = _stories(60, seed=1)
        return profile.probabilities(weigh(stories, Past(stories).statistics(len(stories))))
