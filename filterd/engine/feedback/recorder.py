"""The one record of what the reader did. The commands, the page, mail and feed apps all call `report`."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from filterd.api import GestureKind
from filterd.engine.delivery.sorting import sort_thread
from filterd.engine.plugins.choices import learn_from_move
from filterd.engine.plugins.configuration import account_of
from filterd.engine.plugins.position import Position
from filterd.model import Clock, Interest, Stored
from filterd.store.store import Store
from filterd.system.config import SinkSection

if TYPE_CHECKING:
    from filterd.engine.scoring.scoring import Scoring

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


@dataclass(frozen=True)
class Marked:
    """A judgment that was just made."""

    item: Stored
    interest: Interest
    relevant: bool
    also_picked_by: Sequence[str] = ()
    act: int = 0


def summarise(judgments: Sequence[Marked]) -> str:
    """An act in words, for `undo` to name."""
    parts = [
        f"{each.item.id} “{each.item.item.headline[:60]}” "
        f"{'relevant' if each.relevant else 'irrelevant'} to {each.interest.name}"
        for each in judgments[:3]
    ]
    return "; ".join(parts) + (f"; and {len(judgments) - 3} more" if len(judgments) > 3 else "")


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
    ) -> list[Marked]:
        """Store them all, in order, or none. Returns the judgments that they made.

        With `one_act`, one `undo` takes back all those judgments. Otherwise each item's are an act of their own,
        and one that is already in force is not made again. A plugin's reports come with its `position`.
        """
        reports = self._without_mass_reading(reports)
        items = self._store.items.many(each.item for each in reports if each.kind in _JUDGING)
        interests = self._default_interests(reports, items)
        marked: list[Marked] = []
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
                else:
                    marked += self._judge(act, items, interests, repeat=one_act)
            self._retract([each for each in marked if not each.relevant], position)
            for thread in {stored.thread for stored in items.values() if stored.thread}:
                sort_thread(self._store, thread)
            if position:
                position.save(self._store.endpoints)
        return marked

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

    def _default_interests(
        self, reports: Sequence[Report], items: Mapping[int, Stored]
    ) -> dict[int, Interest]:
        """This may fit profiles, so it comes before the transaction."""
        unnamed = {
            each.item
            for each in reports
            if each.kind in ("relevant", "irrelevant") and each.interest is None and each.item in items
            if not each.picks_only or self.pickers(items[each.item])
        }
        return self.interests_for([items[number] for number in sorted(unnamed)])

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

    def _judge(
        self,
        act: Sequence[Report],
        items: Mapping[int, Stored],
        interests: Mapping[int, Interest],
        *,
        repeat: bool,
    ) -> list[Marked]:
        store, now, origin = self._store, self._clock(), act[0].origin
        latest: dict[tuple[int, int], Marked] = {}
        for report in act:
            stored, relevant = items[report.item], report.kind == "relevant"
            pickers = [] if report.interest else self.pickers(stored)
            if report.picks_only and not (report.interest or pickers):
                continue
            if interest := report.interest or interests.get(stored.id):
                others = [other.name for other in pickers[1:]]
                latest[stored.id, interest.id] = Marked(stored, interest, relevant, others)
            elif relevant:
                store.states.set("saved", [stored.id], now, by_judgment=True)
        if not (marked := [each for each in latest.values() if repeat or not self._stands(each, origin)]):
            return []
        rows = [(each.item.id, each.interest.id, each.relevant) for each in marked]
        number = store.judgments.record(rows, origin, summarise(marked), now)
        return [replace(each, act=number) for each in marked]

    def _stands(self, judgment: Marked, origin: str) -> bool:
        return any(
            (each.interest, each.relevant, each.origin) == (judgment.interest.id, judgment.relevant, origin)
            for each in self._store.judgments.of_story(judgment.item.story)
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

    def _retract(self, rejections: Sequence[Marked], position: Position | None) -> None:
        """A sink is told of a rejection unless it was made there, where the user has already seen to it."""
        store, here = self._store, position.endpoint if position else None
        for each in rejections:
            for number in store.threads.with_members(store.items.of_stories([each.item.id])):
                for delivery in store.deliveries.of_item(number):
                    sink = store.endpoints.get(delivery.sink)
                    is_here = here and (here.id == sink.id or here.name == self._accounts.get(sink.name))
                    if delivery.state == "done" and each.interest.id in delivery.interests and not is_here:
                        store.deliveries.set_state(delivery.id, "retracting", delivery.finished or 0)


def _act_of(report: Report, one_act: bool) -> object:
    """Neighbouring reports that agree in this are stored together."""
    if report.kind not in _JUDGING:
        return report.kind
    return report.kind == "withdraw", report.origin, None if one_act else report.item
