"""Stores analysed items with their statistics, decisions and deliveries, the batches of many sources at a time."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from filterd.api import Item
from filterd.engine.delivery.in_place import offer_entries
from filterd.engine.delivery.outbox import Outbox
from filterd.engine.delivery.sorting import offer_rest
from filterd.engine.ingest.analysing import StoryKeys
from filterd.engine.ingest.arrivals import Arrival
from filterd.engine.ingest.stories import Stories
from filterd.engine.ingest.threads import file_message, follow_thread
from filterd.engine.scoring.vocabulary import Vocabulary
from filterd.learn.schedule import sample_priority
from filterd.model import Clock, Decision, Endpoint
from filterd.store.database import StoreError
from filterd.store.rows import Encoded
from filterd.store.store import Store
from filterd.system.config import Settings
from filterd.system.cpu_lock import CPU_LOCK
from filterd.system.workers import POOL
from filterd.text.counts import Counts

_ENOUGH_ITEMS = 500
_LONGEST_GATHERING = 1.0


@dataclass(frozen=True)
class Analysed:
    item: Item
    encoded: Encoded
    counts: Counts
    counted: bool
    story_keys: StoryKeys | None
    """None where it is not to be folded."""
    roundup: Arrival | None = None
    """What it was cut from."""
    clippings: Sequence[Item] = ()


@dataclass(frozen=True)
class Batch:
    source: Endpoint
    arrivals: Sequence[Analysed]
    decisions: Mapping[str, list[Decision]]
    """By `Item.id`. They get the item's number when it is stored."""
    finish: Callable[[], None]
    """Stores what must be stored with the items, or not at all."""


@dataclass
class Writer:
    _store: Store
    _clock: Clock
    _settings: Settings
    _vocabulary: Vocabulary
    _outbox: Outbox
    _gathering: threading.Condition = field(default_factory=threading.Condition)
    _gathered: list[tuple[Batch, Future[None]]] = field(default_factory=list)

    def write_with_others(self, batch: Batch) -> None:
        """The first to come waits while the workers are preparing more, and then writes for all.

        Batches share most of their words, so the statistics and the index cost far less when they go in together.
        """
        written: Future[None] = Future()
        with CPU_LOCK.released():
            with self._gathering:
                self._gathered.append((batch, written))
                self._gathering.notify()
                group = self._gather() if len(self._gathered) == 1 else []
            if group:
                self._write_group(group)
            written.result()

    def write(self, batches: Sequence[Batch]) -> None:
        with self._store.transaction(durable=False):
            if any(batch.arrivals for batch in batches):
                self._save(batches)
            for batch in batches:
                batch.finish()

    def _gather(self) -> list[tuple[Batch, Future[None]]]:
        last = time.monotonic() + _LONGEST_GATHERING
        while (
            POOL.is_busy
            and time.monotonic() < last
            and sum(len(batch.arrivals) for batch, _ in self._gathered) < _ENOUGH_ITEMS
        ):
            self._gathering.wait(0.02)
        group, self._gathered = self._gathered, []
        return group

    def _write_group(self, group: list[tuple[Batch, Future[None]]]) -> None:
        try:
            self.write([batch for batch, _ in group])
        except BaseException as error:
            for each in group:
                if len(group) == 1 or isinstance(error, StoreError):
                    each[1].set_exception(error)
                else:
                    # One source's trouble is not the others'.
                    self._write_group([each])
        else:
            for _, written in group:
                written.set_result(None)

    def _save(self, batches: Sequence[Batch]) -> None:
        store, now, semantic = self._store, self._clock(), self._settings.semantic
        self._vocabulary.pin()
        self._clock.note(used=True)
        numbered = [(batch, self._add(batch, now)) for batch in batches]
        arrivals = {number: arrival for _, own in numbered for number, arrival in own.items()}
        stories = Stories(store.items, filter(None, (each.story_keys for each in arrivals.values())), now)
        repeats = {number for batch, own in numbered for number in self._file(batch, own, stories, now)}
        stories.flush()
        settled = store.counts.settled()
        priorities = {
            number: sample_priority(each.item.id, settled)
            for number, each in arrivals.items()
            if each.counted and number not in repeats
        }
        counts = {number: each.counts for number, each in arrivals.items()}
        store.counts.add(counts, priorities, self._vocabulary.analyser.version)
        if semantic:
            embedded = {
                key: each.meaning.tobytes() for key, each in counts.items() if each.meaning is not None
            }
            store.meanings.add(semantic.model, embedded)

    def _add(self, batch: Batch, now: float) -> dict[int, Analysed]:
        items, source = self._store.items, batch.source.id
        # Another process may have stored some of them since they were analysed.
        seen = items.seen(source, [each.item.id for each in batch.arrivals])
        new = [each for each in batch.arrivals if each.item.id not in seen]
        numbers = items.add(source, [(each.item, each.encoded) for each in new], now)
        return dict(zip(numbers, new, strict=True))

    def _file(self, batch: Batch, arrivals: dict[int, Analysed], stories: Stories, now: float) -> list[int]:
        """Puts each in its story, roundup and thread, and stores its decisions. Returns those that repeat a story."""
        store, source = self._store, batch.source
        repeats: list[int] = []
        picks: list[Decision] = []
        messages: list[int] = []
        entries: list[int] = []
        for number, arrival in arrivals.items():
            item, decisions = arrival.item, batch.decisions.get(arrival.item.id, [])
            if (story := self._story(source, arrival, stories, decisions)) is not None:
                store.items.set_story(number, story)
                repeats.append(number)
            if arrival.story_keys is not None:
                stories.add(number, arrival.story_keys, clipping=bool(arrival.roundup))
            if arrival.roundup:
                store.items.set_roundup([number], arrival.roundup.item.headline)
            if arrival.clippings:
                clippings = store.items.seen(source.id, [each.id for each in arrival.clippings])
                store.items.set_roundup(clippings.values(), item.headline, number)
            if (thread := file_message(store, number, item)) and not item.backlog:
                decisions = follow_thread(store, source, thread, number, item, decisions)
                messages.append(number)
            elif not (item.backlog or item.private):
                entries.append(number)
            if decisions:
                picks += self._keep(source, story, [replace(each, item=number) for each in decisions], now)
        self._outbox.offer(picks)
        offer_rest(store, self._settings.sinks, source, messages, now)
        offer_entries(store, self._settings.sinks, source, entries, now)
        return repeats

    def _keep(
        self, source: Endpoint, story: int | None, decisions: list[Decision], now: float
    ) -> list[Decision]:
        """Stores those that the story's other copies leave open, and returns the picks among them."""
        settled, privately = self._settled(source, story)
        kept = [each for each in decisions if each.interest not in settled and (each.picked or story is None)]
        self._store.substitutes.add([each for each in kept if each.interest in privately], now)
        kept = [each for each in kept if each.interest not in privately]
        self._store.decisions.add(kept, now)
        return [each for each in kept if each.picked]

    def _story(
        self, source: Endpoint, arrival: Analysed, stories: Stories, decisions: list[Decision]
    ) -> int | None:
        """The story that it repeats. Folding never costs it a pick by rule, unless that rule has had this article."""
        if arrival.story_keys is None:
            return None
        rules = {(each.interest, each.rule) for each in decisions if each.outright}
        story = stories.find(
            source.id, arrival.item, arrival.story_keys, clipping=bool(arrival.roundup), surely=bool(rules)
        )
        if story is None or not rules:
            return story
        picks = [each for each in self._store.decisions.of_story(story) if each.picked]
        dealt_with = {each.interest for each in picks} | {
            each.interest for each in self._store.judgments.of_story(story)
        }
        owed = rules - {(each.interest, each.rule) for each in picks if not each.withdrawn}
        return story if dealt_with.isdisjoint(interest for interest, _ in owed) else None

    def _settled(self, source: Endpoint, story: int | None) -> tuple[set[int], set[int]]:
        """The interests that have already picked or judged the story, and those that did so in another's mail."""
        if story is None:
            return set(), set()
        verdicts = self._store.judgments.of_story(story)
        picks = [decision for decision in self._store.decisions.of_story(story) if decision.picked]
        dealt_with = [(each.item, each.interest) for each in verdicts] + [
            (each.item, each.interest) for each in picks
        ]
        hidden = self._store.ownership.of_others((item for item, _ in dealt_with), source.id)
        settled = {interest for item, interest in dealt_with if item not in hidden}
        settled |= {verdict.interest for verdict in verdicts if not verdict.relevant}
        return settled, {interest for _, interest in dealt_with} - settled
