"""Searches what is already stored: for a description's neighbours, and for an interest's first picks."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from filterd.engine.core import Core
from filterd.engine.scoring.deciding import decide
from filterd.learn import schedule
from filterd.learn.snapshot import similarities
from filterd.model import DAY, INBOX_DAYS, Decision, Interest
from filterd.text.weights import Weighted

FIRST_PICKS = 10
_MOST_SEARCHED = 20_000
_PART = 2000
_SHORTLIST = 100


class Backlog:
    """The newest stored items, weighed a part at a time so that memory stays bounded."""

    def __init__(self, core: Core, items: Sequence[tuple[int, int]]) -> None:
        self._core = core
        self._source_of = dict(items)
        self._sources = core.store.endpoints.every("source")
        self._last_part: tuple[int, list[int], Weighted] | None = None

    @classmethod
    def newest(cls, core: Core) -> "Backlog":
        return cls(core, core.store.items.newest(_MOST_SEARCHED))

    def best(
        self,
        interests: Sequence[Interest],
        score: Callable[[Interest, Weighted], Sequence[float]],
        count: int,
    ) -> dict[int, list[tuple[float, int]]]:
        """For each interest, the (score, item) of its best items in its sources. Ties go to the newer."""
        best: dict[int, list[tuple[float, int]]] = {interest.id: [] for interest in interests}
        scopes = {interest.id: self._scope(interest) for interest in interests}
        for numbers, rows in self._parts():
            for interest in interests:
                scored = [
                    (value, number)
                    for value, number in zip(score(interest, rows), numbers, strict=True)
                    if value > 0 and self._source_of[number] in scopes[interest.id]
                ]
                best[interest.id] = heapq.nlargest(count, best[interest.id] + scored)
        return best

    def nearest(self, interests: Sequence[Interest]) -> dict[int, list[int]]:
        profiles = self._core.profiles
        targets = {interest.id: profiles.weigh([profiles.describe(interest)]) for interest in interests}
        best = self.best(
            interests, lambda each, rows: similarities(rows, targets[each.id]).tolist(), schedule.NEIGHBOURS
        )
        return {interest: [number for _, number in found] for interest, found in best.items()}

    def _scope(self, interest: Interest) -> set[int]:
        return {source.id for source in self._sources if source.is_among(interest.options.sources)}

    def _parts(self) -> Iterator[tuple[list[int], Weighted]]:
        numbers = sorted(self._source_of)
        for start in range(0, len(numbers), _PART):
            if not self._last_part or self._last_part[0] != start:
                counts = self._core.store.counts.of(numbers[start : start + _PART])
                self._last_part = start, list(counts), self._core.profiles.weigh(list(counts.values()))
            yield self._last_part[1:]


def welcome(core: Core, *, pick: bool = True) -> None:
    """Give each interest the backlog that it has not seen: all that is stored, if it is new or edited."""
    store = core.store
    last = store.items.last()
    interests = [interest for interest in store.interests.all() if interest.welcomed < last]
    for welcomed in {interest.welcomed for interest in interests}:
        group = [interest for interest in interests if interest.welcomed == welcomed]
        if unseen := store.items.newest(_MOST_SEARCHED, after=welcomed, backlog_only=welcomed > 0):
            _find_neighbours(core, group, unseen)
            _pick_first(core, [interest for interest in group if pick and not interest.paused], unseen)
        with store.transaction(durable=False):
            for interest in group:
                store.interests.set_welcomed(interest, last)


def _find_neighbours(core: Core, interests: list[Interest], unseen: list[tuple[int, int]]) -> None:
    earlier = [number for interest in interests if interest.welcomed for number in interest.neighbours]
    nearest = Backlog(core, [*unseen, *core.store.items.sources_of(earlier)]).nearest(interests)
    for interest in interests:
        core.store.interests.set_neighbours(interest.id, nearest[interest.id])


def _pick_first(core: Core, interests: list[Interest], unseen: list[tuple[int, int]]) -> None:
    store, now = core.store, core.clock()
    earlier = [pick.item for interest in interests for pick in store.decisions.backlog_picks(interest.id)]
    backlog = Backlog(core, [*unseen, *store.items.sources_of(earlier)])
    shortlists = backlog.best(interests, core.profiles.probabilities, _SHORTLIST)
    for interest in interests:
        candidates = first_picks(core, interest, shortlists[interest.id], unseen)
        with store.transaction(durable=False):
            store.decisions.clear_backlog_picks(interest.id, now - INBOX_DAYS * DAY)
            taken = store.decisions.picked_among(interest.id, [pick.item for pick in candidates])
            taken |= {verdict.story for verdict in store.judgments.of_interest(interest.id)}
            # An edit is a fresh start; otherwise first picks that were dealt with keep their places.
            used = len(store.decisions.backlog_picks(interest.id)) if interest.welcomed else 0
            fresh = [pick for pick in candidates if pick.item not in taken]
            store.decisions.add(fresh[: max(FIRST_PICKS - used, 0)], now)


def first_picks(
    core: Core, interest: Interest, shortlist: list[tuple[float, int]], recent: list[tuple[int, int]]
) -> list[Decision]:
    """What the interest would pick of its shortlist and, by rule, of the newest items. Best first."""
    probabilities = {number: probability for probability, number in shortlist}
    if any(rule.verdict == "always" for rule in interest.options.rules):
        sources = core.store.endpoints.every("source")
        scope = {source.id for source in sources if source.is_among(interest.options.sources)}
        probabilities = {number: 0.0 for number, source in recent[:_PART] if source in scope} | probabilities
    decisions = [
        decide(interest, number, stored.item, probabilities[number])
        for number, stored in core.store.items.many(
            number
            for number, value in probabilities.items()
            if value > interest.threshold or interest.options.rules
        ).items()
    ]
    picks = [replace(decision, from_backlog=True) for decision in decisions if decision and decision.picked]
    return sorted(picks, key=lambda pick: (-pick.probability, -pick.item))
