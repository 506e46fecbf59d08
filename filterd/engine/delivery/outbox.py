"""Releases picks to the sinks, within the daily limits."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from filterd.engine.scoring.deciding import within_limits
from filterd.model import DAY, INBOX_DAYS, Clock, Decision
from filterd.store.store import Store
from filterd.system.config import Settings, SinkSection

_WAIT = 1.5 * DAY
"""How long a held pick competes for a place: long enough to meet one release hour."""
_LONGEST_DAY = DAY + 3600
_LISTED = INBOX_DAYS * DAY


class Outbox:
    def __init__(self, store: Store, clock: Clock, settings: Settings) -> None:
        self._store = store
        self._clock = clock
        self._attention = settings.attention
        self._sinks = settings.sinks

    def offer(self, picks: Sequence[Decision]) -> None:
        """Release the new picks that no limit applies to. The others wait for `release_waiting`."""
        if free := self._unlimited(picks):
            self._release(free, picks)
        self._release_substitutes()

    def release_unlimited(self) -> None:
        """What a limit held back goes when that limit is lifted, however long it has waited."""
        if self._unlimited(self._store.decisions.waiting(self._clock.ago(_LISTED))):
            with self._store.transaction():
                self.offer(self._store.decisions.waiting(self._clock.ago(_LISTED)))

    def release_waiting(self) -> None:
        """Confident picks go at once. Once a day, at the set hour, the best of the rest fill what is left."""
        now = self._clock()
        local = datetime.fromtimestamp(now).astimezone()
        today = local.date().isoformat()
        self.release_unlimited()
        if not self._waiting():
            return
        with self._store.transaction():
            ready = waiting = self._waiting()
            if local.time() >= self._attention.release_at and self._store.meta("released") != today:
                self._store.set_meta("released", today)
            else:
                begun = self._store.decisions.with_released_thread(waiting)
                ready = [
                    pick
                    for pick in waiting
                    if pick.probability >= self._attention.confident or (pick.item, pick.interest) in begun
                ]
            self._release(self._with_room(ready), waiting)
            self._release_substitutes()

    def held(self, interest: int) -> tuple[list[Decision], float]:
        """Its picks that wait for a place, and the next release hour at which the limits leave some room."""
        now = self._clock()
        held = [pick for pick in self._waiting() if pick.interest == interest]
        day = datetime.fromtimestamp(now).astimezone().date()
        if self._store.meta("released") == day.isoformat() or not self._with_room(held):
            day += timedelta(1)
        return held, datetime.combine(day, self._attention.release_at).timestamp()

    def enqueue(self, picks: Sequence[Decision], sinks: dict[str, SinkSection]) -> None:
        for sink, item, interests, probability in self.route(picks, sinks):
            self._store.deliveries.add(sink, item, interests, probability, self._clock())

    def route(
        self, picks: Sequence[Decision], sinks: dict[str, SinkSection]
    ) -> list[tuple[int, int, list[int], float]]:
        """Sink, item, the interests that the sink takes (likeliest first) and the best probability."""
        if not picks or not sinks:
            return []
        names = self._store.interests.names()
        by_item = defaultdict(list)
        for pick in sorted(picks, key=lambda pick: (pick.item, -pick.probability, pick.interest)):
            by_item[pick.item].append(pick)
        routes = []
        endpoints = [sink for sink in self._store.endpoints.configured("sink") if sink.name in sinks]
        scoped = self._store.items.many(by_item) if any(each.sources for each in sinks.values()) else {}
        for item, its_picks in by_item.items():
            source = self._store.endpoints.of_item(item)
            for sink in endpoints:
                section = sinks[sink.name]
                wanted = {name.casefold() for name in section.interests}
                taken = [
                    pick for pick in its_picks if not wanted or names[pick.interest].casefold() in wanted
                ]
                if taken and source.is_among(section.sources, scoped[item].item if scoped else None):
                    routes.append((sink.id, item, [pick.interest for pick in taken], taken[0].probability))
        return routes

    def _release_substitutes(self) -> None:
        self.enqueue(self._store.substitutes.release(self._clock()), self._sinks)

    def _waiting(self) -> list[Decision]:
        """Those that still compete for a place. Picks by rule do for as long as they are in the inbox."""
        recent = set(self._store.decisions.waiting(self._clock.ago(_WAIT)))
        return [
            pick
            for pick in self._store.decisions.waiting(self._clock.ago(_LISTED))
            if pick.outright or pick in recent
        ]

    def _unlimited(self, picks: Sequence[Decision]) -> list[Decision]:
        limits, total = self._limits() if picks else {}, self._attention.per_day
        return [
            pick for pick in picks if limits.get(pick.interest) is None and (total is None or pick.outright)
        ]

    def _limits(self) -> dict[int, int | None]:
        return {interest.id: interest.options.per_day for interest in self._store.interests.all()}

    def _with_room(self, picks: Sequence[Decision], going: Sequence[Decision] = ()) -> list[Decision]:
        """Those that today's limits still allow, after the ones that are `going`."""
        local = datetime.fromtimestamp(self._clock()).astimezone()
        midnight = local.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
        released = self._store.decisions.released_between(
            midnight, midnight + _LONGEST_DAY, self._clock.ago(_LISTED + _LONGEST_DAY)
        )
        threads = self._store.threads.of(pick.item for pick in (*picks, *released, *going))
        begun = self._store.decisions.with_released_thread(picks)
        return within_limits(
            picks, [*released, *going], self._limits(), self._attention.per_day, threads, begun
        )

    def _release(self, picks: Sequence[Decision], waiting: Sequence[Decision]) -> None:
        """An item is filed once, under its likeliest interest. So a likelier pick of it goes along if it can."""
        best: dict[int, float] = {}
        for pick in picks:
            best[pick.item] = max(pick.probability, best.get(pick.item, 0))
        going = {(pick.item, pick.interest) for pick in picks}
        likelier = [
            pick
            for pick in waiting
            if pick.item in best
            and pick.probability >= best[pick.item]
            and (pick.item, pick.interest) not in going
        ]
        names = self._store.interests.names()
        picks = [*picks, *(self._with_room(likelier, picks) if likelier else ())]
        picks = [pick for pick in picks if pick.interest in names]
        self._store.decisions.release(picks, self._clock())
        self.enqueue(picks, self._sinks)
