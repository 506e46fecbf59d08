"""Releases picks to the sinks, within the daily limits."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from filterd.engine.core import Core
from filterd.engine.scoring.deciding import within_limits
from filterd.host.config import SinkSection
from filterd.model import DAY, Decision

_WAIT = 1.5 * DAY
"""How long a held pick competes for a place: long enough to meet one release hour."""


class Outbox:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store
        self._attention = core.settings.attention

    def offer(self, picks: Sequence[Decision]) -> None:
        """Release the new picks that no limit applies to. The others wait for `release_waiting`."""
        if picks and self._attention.per_day is None:
            limits = self._limits()
            self._release([pick for pick in picks if limits.get(pick.interest) is None])

    def release_waiting(self) -> None:
        """Confident picks go at once. Once a day, at the set hour, the best of the rest fill what is left."""
        now = self._core.clock()
        local = datetime.fromtimestamp(now).astimezone()
        today = local.date().isoformat()
        midnight = local.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
        waiting = self._store.decisions.waiting(now - _WAIT)
        if not waiting:
            return
        with self._store.transaction():
            if local.time() >= self._attention.release_at and self._store.meta("released") != today:
                self._store.set_meta("released", today)
            else:
                waiting = [pick for pick in waiting if pick.probability >= self._attention.confident]
            released = self._store.decisions.released_since(midnight, midnight - _WAIT)
            self._release(within_limits(waiting, released, self._limits(), self._attention.per_day))

    def enqueue(self, picks: Sequence[Decision], sinks: dict[str, SinkSection]) -> int:
        """One delivery per sink and item. Returns how many are new."""
        return sum(
            self._store.deliveries.add(sink, item, interests, probability, self._core.clock())
            for sink, item, interests, probability in self.route(picks, sinks)
        )

    def route(
        self, picks: Sequence[Decision], sinks: dict[str, SinkSection]
    ) -> list[tuple[int, int, list[int], float]]:
        """Sink, item, the interests that the sink takes (likeliest first) and the best probability."""
        if not picks or not sinks:
            return []
        names = self._store.interests.names()
        by_item = defaultdict(list)
        for pick in sorted(picks, key=lambda pick: (pick.item, -pick.probability)):
            by_item[pick.item].append(pick)
        routes = []
        endpoints = [sink for sink in self._store.endpoints.configured("sink") if sink.name in sinks]
        for item, its_picks in by_item.items():
            source = self._store.endpoints.of_item(item)
            for sink in endpoints:
                section = sinks[sink.name]
                wanted = {name.casefold() for name in section.interests}
                taken = [
                    pick for pick in its_picks if not wanted or names[pick.interest].casefold() in wanted
                ]
                if taken and source.is_among(section.sources):
                    routes.append((sink.id, item, [pick.interest for pick in taken], taken[0].probability))
        return routes

    def _limits(self) -> dict[int, int | None]:
        return {interest.id: interest.options.per_day for interest in self._store.interests.all()}

    def _release(self, picks: Sequence[Decision]) -> None:
        names = self._store.interests.names()
        picks = [pick for pick in picks if pick.interest in names]
        self._store.decisions.release(picks, self._core.clock())
        self.enqueue(picks, self._core.settings.sinks)
