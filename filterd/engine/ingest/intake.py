"""Has the worker processes prepare a source's items, while the source goes on fetching."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from filterd.api import FilterdError, Item
from filterd.engine.ingest.arrivals import Arrival, prepare
from filterd.engine.ingest.threads import revisit_message
from filterd.engine.plugins.instances import Instance
from filterd.engine.plugins.jobs import Job
from filterd.store.store import Store
from filterd.system.config import SourceSection
from filterd.system.workers import POOL

_HANDFUL = 50


def unseen(store: Store, source: int, items: Sequence[Item]) -> list[Item]:
    """Of the others, a message may have moved, and its new place is noted."""
    seen = store.items.seen(source, [item.id for item in items]) if items else {}
    if moved := [item for item in items if item.location and item.id in seen]:
        with store.transaction(durable=False):
            for item in moved:
                revisit_message(store, seen[item.id], item)
    return [item for item in items if item.id not in seen]


class Intake:
    def __init__(self, store: Store, source: int, instance: Instance, job: Job) -> None:
        self._unseen = partial(unseen, store, source)
        self._context = instance.context
        self._split_roundups = isinstance(instance.section, SourceSection) and instance.section.split_roundups
        self._job = job
        self._now = instance.context.now().timestamp()
        self._waiting: list[Item] = []
        self._started: list[Iterator[tuple[Item, Arrival | FilterdError]]] = []
        self.count = self.characters = 0

    def add(self, item: Item) -> None:
        self._waiting.append(item)
        self.count += 1
        self.characters += len(item.text) + len(item.html or "")
        if len(self._waiting) >= _HANDFUL:
            self._start()

    def take(self) -> list[Arrival]:
        """Those that the store has not seen, in order."""
        self._start()
        started, self._started, self.count, self.characters = self._started, [], 0, 0
        return [
            self._without_html(item, result) if isinstance(result, FilterdError) else result
            for results in started
            for item, result in results
        ]

    def _start(self) -> None:
        if items := self._unseen(self._waiting):
            work = partial(prepare, now=self._now, split_roundups=self._split_roundups)
            results = POOL.map(work, items, self._job.wait)
            self._started.append(zip(items, results, strict=True))
        self._waiting = []

    def _without_html(self, item: Item, error: FilterdError) -> Arrival:
        arrival = prepare(replace(item, html=None), self._now)
        self._context.warn("unreadable", f"“{arrival.item.headline[:80]}” is kept without its HTML. {error}")
        return arrival
