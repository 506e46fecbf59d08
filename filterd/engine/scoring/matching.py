"""Finds the interest that an item belongs to, when none picked it."""

from collections.abc import Sequence

import numpy as np

from filterd.engine.scoring.deciding import NEAR_MISS
from filterd.engine.scoring.profiles import Profiles
from filterd.engine.scoring.rules import ruling
from filterd.model import Interest, Stored
from filterd.store.store import Store

_COMPARED = 400
_TOP_SHARE = 0.05


class Matcher:
    def __init__(self, store: Store, profiles: Profiles) -> None:
        self._store = store
        self._profiles = profiles

    def likeliest(self, items: Sequence[Stored]) -> dict[int, Interest]:
        """By item. One that no interest fits is left out."""
        counts = self._store.counts
        own = counts.of(stored.id for stored in items)
        others = [
            each for number, each in counts.sample(counts.ordinal(), _COMPARED).items() if number not in own
        ]
        rows = self._profiles.weigh([*own.values(), *others])
        best: dict[int, tuple[float, Interest]] = {}
        for interest in self._store.interests.all():
            scores = self._profiles.probabilities(interest, rows)
            watched = self._store.search.watched(interest, [stored.id for stored in items])
            bar, score_of = _bar(interest, scores[len(own) :]), dict(zip(own, scores, strict=False))
            for stored in items:
                rule = ruling(interest, stored.item, stored.source_names)
                score = float(rule.verdict == "always") if rule else score_of.get(stored.id, 0)
                if score > bar and stored.id in watched:
                    best[stored.id] = max(
                        best.get(stored.id, (0, interest)), (score, interest), key=lambda pair: pair[0]
                    )
        return {number: interest for number, (_, interest) in best.items()}


def _bar(interest: Interest, others: Sequence[float]) -> float:
    """A near miss fits. On a narrow interest even a good item may score less, but it stands out from the rest."""
    near_miss = NEAR_MISS * interest.threshold
    if not (rest := [score for score in others if score < near_miss]):
        return near_miss
    usual, top = np.quantile(rest, [0.5, 1 - _TOP_SHARE])
    return min(near_miss, max(float(top), 2 * float(usual)))
