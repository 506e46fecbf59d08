"""Takes what a source keeps repeating out of the text that is learned from and previewed."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache

from filterd.api import Item
from filterd.engine.ingest.analysing import stripped
from filterd.engine.ingest.arrivals import Arrival
from filterd.store.store import Store
from filterd.text.analysis import Analyser
from filterd.text.boilerplate import WINDOW, Passages, Repeats
from filterd.text.topical import topical

# In characters. Counting an item again outdates every profile, which a greeting is not worth.
_WORTH_COUNTING_AGAIN = 30
_WAITING = "unstripped items"


@dataclass
class _Voice:
    repeats: Repeats
    added: dict[str, Collection[int]] = field(default_factory=dict)
    """The passages of the new items, by `Item.id`."""
    earlier: list[int] = field(default_factory=list)
    """Stored items that hold a passage which has only now turned out to be boilerplate."""


class Boilerplate:
    """Serves for one batch of one source: `learn` from it, store it, then `remember` in the same transaction."""

    def __init__(self, store: Store, source: int) -> None:
        self._store = store
        self._source = source
        self._voices: dict[str, _Voice] = {}

    def learn(self, arrivals: Sequence[Arrival]) -> dict[str, Repeats]:
        """What is to be taken out of each, by `Item.id`."""
        by_voice: dict[str, dict[str, Passages]] = defaultdict(dict)
        for arrival in arrivals:
            by_voice[_voice(arrival.item)][arrival.item.id] = arrival.passages
        self._voices = {name: self._learn(name, passages) for name, passages in by_voice.items()}
        repeats = {name: voice.repeats.only_established() for name, voice in self._voices.items()}
        return {key: repeats[name] for name, passages in by_voice.items() for key in passages}

    def remember(self) -> None:
        store = self._store
        numbers = store.items.seen(
            self._source, [key for each in self._voices.values() for key in each.added]
        )
        for name, voice in self._voices.items():
            if added := {numbers[key]: keys for key, keys in voice.added.items()}:
                store.passages.add(self._source, name, added, WINDOW)
        if earlier := [number for voice in self._voices.values() for number in voice.earlier]:
            store.set_meta(_WAITING, json.dumps(sorted({*_waiting(store), *earlier})))

    def _learn(self, name: str, passages: dict[str, Passages]) -> _Voice:
        recent = self._store.passages.of(self._source, name)
        voice = _Voice(Repeats(recent.values()))
        keys = {key for each in passages.values() for key in each.keys}
        known = voice.repeats.established(keys)
        for key, each in passages.items():
            if each.are_mostly_new(voice.repeats):
                voice.repeats.add(each.keys)
                voice.added[key] = each.keys
        if learned := voice.repeats.established(keys) - known:
            voice.earlier = [
                number for number, its_keys in recent.items() if not learned.isdisjoint(its_keys)
            ]
        return voice


def strip_earlier(store: Store, analyser: Analyser) -> None:
    """Take boilerplate out of the items that were stored before it was known. Call it within a transaction."""
    if not (waiting := _waiting(store)):
        return
    repeats_of = cache(lambda source, voice: Repeats(store.passages.of(source, voice).values()))
    fresh = {}
    for number, stored in store.items.many(waiting).items():
        item = stripped(stored.item, Passages.of(stored.item), repeats_of(stored.source, _voice(stored.item)))
        if len(item.boilerplate) - len(stored.item.boilerplate) >= _WORTH_COUNTING_AGAIN:
            store.items.set_topic(number, item)
            fresh[number] = analyser.count(topical(item))
    if fresh:
        store.counts.replace(fresh, analyser.version)
    store.set_meta(_WAITING, "[]")


def _waiting(store: Store) -> list[int]:
    return list(json.loads(store.meta(_WAITING) or "[]"))


def _voice(item: Item) -> str:
    """A reader's feed, the list, or else the sender's domain, since colleagues share a disclaimer."""
    if feed := item.facets.get("feed"):
        return feed[0]
    return next(iter(item.facets.get("list") or item.facets.get("sender") or ()), "").rpartition("@")[2]
