"""The one record of what the reader did. The commands, the page, mail and feed apps all call `report`."""

from __future__ import annotations

import itertools
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from filterd.api import GestureKind
from filterd.engine.delivery.sorting import sort_thread
from filterd.engine.plugins.choices import learn_from_move
from filterd.engine.plugins.configuration import account_of
from filterd.engine.plugins.position import Position
from filterd.model import Clock, Endpoint, Interest, Stored
from filterd.store.store import Store
from filterd.system.config import SinkSection

if TYPE_CHECKING:
    from filterd.engine.scoring.scoring import Scoring

log = logging.getLogger(__name__)

MOST_READ_AT_ONCE = 10
"""More items than this turning read together is "mark all as read": they are cleared, but were not opened."""
_JUDGING = "relevant", "irrelevant", "withdraw"


@dataclass(frozen=True)
class Report:
    item: int
    kind: GestureKind | Literal["relevant", "irrelevant", "withdraw"]
    origin: str = ""
    """For the kinds that judge: what the user did, in a word. A withdrawal takes back only its own origin's."""
    interest: Interest | None = None
    """By default the one that picked the item, or else the likeliest. A withdrawal is by default for all."""
    picks_only: bool = False


def log_act(store: Store, judgments: Sequence[tuple[int, int, bool]], origin: str, at: float) -> int:
    """Store (item, interest, relevant) as one act, with the words by which `undo` names it."""
    items, names = store.items.many(item for item, _, _ in judgments[:3]), store.interests.names()
    parts = [
        f"{item} “{items[item].item.headline[:60]}” {'relevant' if relevant else 'irrelevant'} to {names[interest]}"
        for item, interest, relevant in judgments[:3]
        if item in items and interest in names
    ]
    more = f"; and {len(judgments) - 3} more" if len(judgments) > 3 else ""
    return store.judgments.record(judgments, origin, "; ".join(parts) + more, at)


class Recorder:
    def __init__(
        self, store: Store, clock: Clock, scoring: Callable[[], Scoring], sinks: Mapping[str, SinkSection]
    ) -> None:
        self._store = store
        self._clock = clock
        self._scoring = scoring
        self._accounts = {name: account_of(section) for name, section in sinks.items()}

    def report(
        self, reports: Sequence[Report], *, one_act: bool = False, position: Position | None = None
    ) -> list[int]:
        """Store them all, in order, or none. Returns the acts in which they judged.

        With `one_act`, one `undo` takes back all those judgments. Otherwise each item's are an act of their own,
        and one that is already in force is not made again. A plugin's reports come with its `position`.
        """
        reports = self._without_mass_reading(reports)
        items = self._store.items.many(each.item for each in reports if each.kind in _JUDGING)
        reports = self._with_interests(reports, items)
        acts, judged = [], []
        with self._store.transaction(durable=any(each.kind not in ("show", "open") for each in reports)):
            for _, group in itertools.groupby(reports, lambda each: _act_of(each, one_act)):
                act = list(group)
                if act[0].kind not in _JUDGING:
                    self._note(act[0].kind, [each.item for each in act])
                elif not (act := [each for each in act if each.item in items]):
                    continue
                elif act[0].kind == "withdraw":
                    for each in act:
                        self._withdraw(items[each.item], each)
                elif new := self._judgments(act, items, repeat=one_act):
                    acts.append(log_act(self._store, new, act[0].origin, self._clock()))
                    judged += new
            for item, interest, relevant in judged:
                if not relevant:
                    self._retract(item, interest, position.endpoint if position else None)
            for thread in {stored.thread for stored in items.values() if stored.thread}:
                sort_thread(self._store, thread)
            if position:
                position.save(self._store.endpoints)
        if position and judged:
            names = self._store.interests.names()
            for item, interest, _ in judged:
                log.info("Judged item %d for %s in %s", item, names.get(interest), position.endpoint.name)
        return acts

    def undo(self, act: int) -> None:
        with self._store.transaction():
            self._store.judgments.undo(act, self._clock())
            for thread in self._store.threads.judged_in(act):
                sort_thread(self._store, thread)

    def pickers(self, stored: Stored) -> list[Interest]:
        """The interests that picked the item's story or else its thread, likeliest first.

        Those whose pick no longer stands come last, so that a gesture goes to the one that shows the item.
        """
        picks = [decision for decision in self._store.decisions.of_story(stored.story) if decision.picked]
        numbers = [pick.interest for pick in sorted(picks, key=lambda pick: pick.rejected or pick.withdrawn)]
        if stored.thread and not numbers:
            numbers = self._store.threads.pickers(stored.thread)
        return list(filter(None, map(self._store.interests.get, dict.fromkeys(numbers))))

    def interests_for(self, items: Sequence[Stored]) -> dict[int, Interest]:
        """Which interest a judgment of each item is for. One that no interest picked or fits is left out."""
        picked = {stored.id: pickers[0] for stored in items if (pickers := self.pickers(stored))}
        missed = [stored for stored in items if stored.id not in picked]
        return picked | (self._scoring().matcher.likeliest(missed) if missed else {})

    def _with_interests(self, reports: Sequence[Report], items: Mapping[int, Stored]) -> list[Report]:
        """Each judgment names its interest, if any fits. This may fit profiles, so it comes before the transaction."""

        def is_open(each: Report) -> bool:
            unnamed = each.kind in ("relevant", "irrelevant") and not each.interest and each.item in items
            return unnamed and bool(not each.picks_only or self.pickers(items[each.item]))

        numbers = sorted({each.item for each in reports if is_open(each)})
        found = self.interests_for([items[number] for number in numbers])
        return [replace(each, interest=found.get(each.item)) if is_open(each) else each for each in reports]

    def _without_mass_reading(self, reports: Sequence[Report]) -> Sequence[Report]:
        read = {each.item for each in reports if each.kind == "read"}
        # Apps repeat what they have already said.
        known = {
            number for number, state in self._store.states.of(read).items() if state.cleared or state.opened
        }
        en_masse = len(read - known) > MOST_READ_AT_ONCE
        return [
            replace(each, kind="clear") if each.kind == "read" and (en_masse or each.item in known) else each
            for each in reports
        ]

    def _note(self, kind: str, numbers: list[int]) -> None:
        """A story is read once, whichever of its duplicates the reader had in hand."""
        states, now = self._store.states, self._clock()
        if kind == "open":
            # Where an item is opened, its whole conversation is shown.
            numbers = self._store.threads.with_members(numbers)
        stories = self._store.items.of_stories(numbers)
        if kind == "show":
            states.set("shown", numbers, now)
        if kind in ("open", "read"):
            self._store.evidence.outdate_pickers(stories)
            states.set("opened", stories, now)
        if kind in ("read", "clear"):
            states.set("cleared", stories, now)
        if kind == "unread":
            states.unset("cleared", stories, now)
        if kind in ("later", "keep"):
            for stored in self._store.items.many(numbers).values():
                learn_from_move(self._store, stored, "later" if kind == "later" else "inbox", now)
        if kind == "save":
            states.set("saved", numbers, now)
        if kind == "unsave":
            states.unset("saved", stories, now)

    def _judgments(
        self, act: Sequence[Report], items: Mapping[int, Stored], *, repeat: bool
    ) -> list[tuple[int, int, bool]]:
        """The last word on each item and interest. A star that fits no interest only saves its item."""
        latest = {}
        for each in act:
            if each.interest:
                latest[each.item, each.interest.id] = each.kind == "relevant"
            elif each.kind == "relevant" and not each.picks_only:
                self._store.states.set("saved", [each.item], self._clock(), by_judgment=True)
        return [
            (item, interest, relevant)
            for (item, interest), relevant in latest.items()
            if repeat or not self._stands(items[item], interest, relevant, act[0].origin)
        ]

    def _stands(self, stored: Stored, interest: int, relevant: bool, origin: str) -> bool:
        return any(
            (each.interest, each.relevant, each.origin) == (interest, relevant, origin)
            for each in self._store.judgments.of_story(stored.story)
        )

    def _withdraw(self, stored: Stored, report: Report) -> None:
        verdicts = [
            verdict
            for verdict in self._store.judgments.of_story(stored.story)
            if verdict.origin == report.origin
            and (report.interest is None or verdict.interest == report.interest.id)
        ]
        self._store.judgments.take_back(verdicts, self._clock())
        # A star that fitted no interest has no judgment to take back, but it saved the item.
        self._store.states.follow_judgments([stored.story], self._clock())

    def _retract(self, item: int, interest: int, here: Endpoint | None) -> None:
        """A sink is told of a rejection unless it was made there, where the user has already seen to it."""
        store = self._store
        for number in store.threads.with_members(store.items.of_stories([item])):
            for delivery in store.deliveries.of_item(number):
                sink = store.endpoints.get(delivery.sink)
                is_here = here and (here.id == sink.id or here.name == self._accounts.get(sink.name))
                if delivery.state == "done" and interest in delivery.interests and not is_here:
                    store.deliveries.set_state(delivery.id, "retracting", delivery.finished or 0)


def _act_of(report: Report, one_act: bool) -> object:
    """Neighbouring reports that agree in this are stored together."""
    if report.kind not in _JUDGING:
        return report.kind
    return report.kind == "withdraw", report.origin, None if one_act else report.item
