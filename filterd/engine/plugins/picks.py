"""Stored decisions as the `Pick` values that sinks get."""

import zlib
from collections.abc import Container, Mapping
from datetime import UTC, datetime
from typing import Any

from filterd.api import Item, Pick
from filterd.engine.plugins.gate import Gate
from filterd.engine.plugins.guards import Guards, Kind
from filterd.engine.scoring.asking import question_of_the_day
from filterd.kit.urls import without_secrets
from filterd.model import FOLLOWING, Decision, Delivery, Interest, Stored
from filterd.store.deliveries import Deliveries
from filterd.store.store import Store
from filterd.text.passages import passage


class Journal:
    """A delivery's notes. With no delivery they last only as long as the object."""

    def __init__(self, deliveries: Deliveries, delivery: Delivery | None) -> None:
        self._deliveries = deliveries
        self._number = delivery.id if delivery else None
        self._notes = dict(delivery.journal) if delivery else {}

    def get(self, key: str) -> Any:
        return self._notes.get(key)

    def set(self, key: str, value: Any) -> None:
        self.update({key: value})

    def update(self, values: Mapping[str, Any]) -> None:
        self._notes |= values
        if self._number is not None:
            self._deliveries.set_journal(self._number, self._notes)


def item_check(store: Store, number: int, key: str | None = None) -> list[str]:
    """Tells an item from another of its number, which a database that was copied back gives out again."""
    if number <= store.meta("unchecked items"):
        return []
    return [f"{zlib.crc32(ascii(key or store.items.key_of(number)).encode()):08x}"]


def delivered_item(store: Store, delivery: Delivery) -> Stored:
    """Of one that has been pruned, enough is left to undo the delivery."""
    if stored := store.items.get(delivery.item):
        return stored
    left = delivery.pruned or {}
    source = store.endpoints.get(left["source"])
    return Stored(
        id=delivery.item,
        item=Item(id=left["key"], title=left["title"], private=True),
        source=source.id,
        source_name=source.name,
        source_title=source.label,
        source_names=source.names,
        arrived=delivery.created,
        story=delivery.item,
    )


class Picks:
    def __init__(self, store: Store, guards: Guards) -> None:
        self._store = store
        self._guards = guards

    def item_of(self, ref: str) -> int | None:
        number = ref.partition(".")[0]
        if not (number.isdecimal() and len(number) < 19):
            return None
        return int(number) if ref == self.ref(int(number)) else None

    def ref(self, number: int) -> str:
        """It carries this store's identity, so that another store's messages cannot judge our items."""
        return ".".join(map(str, (number, self._store.meta("identity"), *item_check(self._store, number))))

    def make(
        self, stored: Stored, interests: list[Interest], probability: float, delivery: Delivery | None = None
    ) -> Pick:
        ref = self.ref(stored.id)
        own = self._decision(stored, interests[0]) if interests else None
        guess = (
            bool(interests) and not (own and own.rule) and self._store.evidence.is_guessing(interests[0].id)
        )
        personal_mail = bool(interests) and interests[0].options.personal_mail
        waived: list[Kind] = ["personal"] if personal_mail else []
        if delivery and delivery.journal:
            # filterd could tell when the delivery began.
            waived.append("unsure")
        guard = self._guards.holding(stored, waived)
        return Pick(
            key=f"{delivery.id if delivery else 0}-{ref}",
            ref=ref,
            number=stored.id,
            item=stored.item,
            source=without_secrets(stored.source_name),
            source_title=without_secrets(stored.source_title),
            interests=[interest.name for interest in interests],
            probability=probability,
            why=_why(own, interests[0], probability, guess=guess) if interests else "",
            picked=datetime.fromtimestamp(delivery.created if delivery else stored.arrived, UTC),
            also=self._other_sources(stored),
            personal_mail=personal_mail,
            roundup=stored.roundup,
            passage=passage(stored.item.topic_text or stored.item.text, own.words if own else ""),
            thread=stored.thread,
            guess=guess,
            guard=guard and guard.reason,
            current=self._current(stored, interests[0]) if interests else None,
            folder=self._folder(stored),
            journal=Journal(self._store.deliveries, delivery),
        )

    def to_show(
        self, stored: Stored, interest: Interest | None, own: Decision | None, at: float, *, repeated: bool
    ) -> Pick:
        """Only what a reader sees. It is for lists of thousands, so the caller looks up all decisions at once."""
        return Pick(
            key="",
            ref="",
            number=stored.id,
            item=stored.item,
            source="",
            source_title=without_secrets(stored.source_title),
            interests=[interest.name] if interest and own else [],
            probability=own.probability if own else 0,
            why=_why(own, interest, own.probability, guess=self._store.evidence.is_guessing(interest.id))
            if interest and own
            else "",
            picked=datetime.fromtimestamp(at, UTC),
            also=self._other_sources(stored) if repeated else (),
            roundup=stored.roundup,
            journal=Journal(self._store.deliveries, None),
        )

    def near_misses(
        self, gate: Gate, wanted: Container[int], since: float, until: float, limit: int
    ) -> list[Pick]:
        store = self._store
        interests = {interest.name: interest for interest in store.interests.all()}
        entries = store.decisions.entries(since=since, picked=False, limit=20 * limit)
        found: dict[int, Pick] = {}
        for entry in entries:
            if len(found) == limit:
                break
            if entry.picked > until or not (stored := store.items.get(entry.id)):
                continue
            picked_elsewhere = any(decision.picked for decision in store.decisions.of_story(stored.story))
            if gate.takes(stored) and not picked_elsewhere and interests[entry.interest].id in wanted:
                own = self._decision(stored, interest := interests[entry.interest])
                found.setdefault(entry.id, self.make(stored, [interest], (own or entry).probability))
        return sorted(found.values(), key=lambda pick: -pick.probability)

    def question(self, gate: Gate, wanted: Container[int], now: float) -> Pick | None:
        store = self._store
        if not (asked := question_of_the_day(store, now)):
            return None
        stored, interest = store.items.get(asked.item), store.interests.get(asked.interest)
        if not (stored and interest and interest.id in wanted and gate.takes(stored)):
            return None
        return self.make(stored, [interest], asked.probability)

    def _current(self, stored: Stored, interest: Interest) -> float | None:
        entries = self._store.decisions.entries_of([stored.id])
        return next((each.probability for each in entries if each.interest == interest.name), None)

    def _folder(self, stored: Stored) -> str | None:
        """A clipping lies where its roundup does."""
        store, roundup = self._store, stored.roundup
        message = store.items.get(roundup.number or 0) if roundup else stored
        if not (message and message.item.private):
            return None
        marks = store.marks.of(message.item.id)
        if "dragged" in marks:
            return "Later"
        for each in store.deliveries.of_item(message.id) if "returned" not in marks else ():
            if each.state == "done" and each.journal.get("action") == "move":
                return each.journal.get("to")
        return message.item.location.get("folder")

    def _other_sources(self, stored: Stored) -> list[str]:
        titles = {
            other.source_title for other in self._store.items.same_story(stored) if not other.item.private
        }
        return sorted(map(without_secrets, titles - {stored.source_title}))

    def _decision(self, stored: Stored, interest: Interest) -> Decision | None:
        decisions = self._store.decisions.of_story(stored.story)
        return next(
            (each for each in decisions if (each.item, each.interest) == (stored.id, interest.id)), None
        )


def _why(own: Decision | None, interest: Interest, probability: float, *, guess: bool) -> str:
    if own and own.rule == FOLLOWING:
        return f"{interest.name}, in a thread that you follow"
    if own and own.rule:
        return f"{interest.name}, by the rule “{own.rule}”"
    likely = f"{probability:.0%} likely" + " (a guess)" * guess
    return f"{interest.name}, {likely}" + (f": {own.words}" if own and own.words else "")
