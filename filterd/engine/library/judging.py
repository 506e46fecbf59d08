"""Judging, clearing and saving items. Whatever next needs a score refits the profile."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from filterd.api import GestureKind, UsageError
from filterd.engine.catalog import Catalog
from filterd.engine.feedback.recorder import Recorder, Report
from filterd.kit.advice import Advice
from filterd.model import DAY, INBOX_DAYS, Clock, Interest, Judgment, Stored
from filterd.store.database import PassingStoreError
from filterd.store.states import Flags
from filterd.store.store import Store


@dataclass(frozen=True)
class Marked:
    """A judgment that `mark` has just made."""

    item: Stored
    interest: Interest
    relevant: bool
    also_picked_by: Sequence[str]
    act: int


class Judging:
    """Wherever an item is named, its ID or its URL serves."""

    def __init__(self, store: Store, clock: Clock, catalog: Catalog, recorder: Recorder) -> None:
        self._store = store
        self._clock = clock
        self._catalog = catalog
        self._recorder = recorder

    def mark(
        self,
        numbers: Sequence[int | str],
        relevant: bool,
        interest: str | None = None,
        origin: str = "command",
    ) -> list[Marked]:
        """Judge all the items or, if one is unknown or its interest unclear, none."""
        named = self._catalog.interest(interest) if interest else None
        items = {stored.id: stored for stored in map(self._catalog.item, numbers)}
        meant = {number: [named] if named else self._candidates(stored) for number, stored in items.items()}
        reports = [
            Report(number, "relevant" if relevant else "irrelevant", origin, first)
            for number, (first, *_) in meant.items()
        ]
        return [
            Marked(items[number], first, relevant, [each.name for each in others], act)
            for act in self._recorder.report(reports, one_act=True)
            for number, (first, *others) in meant.items()
        ]

    def withdraw(self, numbers: Sequence[int], interest: str, origin: str = "command") -> int:
        """Leave the items unjudged, whoever judged them. Returns the act, which `undo` can take back."""
        named, items = self._catalog.interest(interest), [self._catalog.item(number).id for number in numbers]
        summary = f"the withdrawal of {', '.join(map(str, items[:3]))} from {named.name}"
        return self._store.judgments.record(
            [(item, named.id, None) for item in items], origin, summary, self._clock()
        )

    def undo(self, number: int | None = None) -> str:
        """Take back an act that judged, by default the last, and say what it was."""
        with self._store.transaction():
            act = self._store.judgments.last_act(number)
            if act is None:
                raise UsageError("There is no judgment to undo.")
            self._recorder.undo(act.id)
        return f"{act.summary} (by {act.origin})"

    def flags(self, numbers: Sequence[int]) -> Flags:
        """Of every item that a verdict on these can clear or save."""
        store = self._store
        return store.states.flags(store.items.of_stories(store.threads.with_members(numbers)))

    def take_back(self, act: int | None, flags: Flags) -> None:
        """Undo the act, if there is one, and give the flags their earlier values and dates."""
        store = self._store
        with store.transaction():
            if act is not None:
                if not store.judgments.last_act(act):
                    raise UsageError("That judgment has been taken back already.")
                self._recorder.undo(act)
                # The judgments that stand now say which flags are set. Only the dates are missing.
                now = self.flags([item for _, item in flags])
                flags = {key: old for key, old in flags.items() if old[0] and now.get(key, old)[0]}
            store.states.put_back(flags, self._clock())

    def act_of(self, number: int, interest: Interest) -> int | None:
        """The one that made the judgment in force."""
        verdicts = self._store.judgments.of_story(self._catalog.item(number).story)
        return next((each.act for each in verdicts if each.interest == interest.id), None)

    def done(self, numbers: Sequence[int | str] | None, done: bool = True) -> int:
        """Clear items from the inbox, or put them back. None clears them all."""
        if numbers is None:
            since = self._clock.ago(INBOX_DAYS * DAY)
            items = [entry.id for entry in self._store.decisions.entries(since=since)]
        else:
            items = [self._catalog.item(number).id for number in numbers]
        # A thread is one line in the inbox.
        self.report(self._store.threads.with_members(items), "clear" if done else "unread")
        return len(set(items))

    def save(self, numbers: Sequence[int | str], saved: bool = True) -> list[Stored]:
        """Keep the items for good, or stop keeping them. It teaches nothing, and no judgment changes."""
        items = {stored.id: stored for stored in map(self._catalog.item, numbers)}
        self.report(list(items), "save" if saved else "unsave")
        return list(items.values())

    def report(self, numbers: Sequence[int], kind: GestureKind) -> None:
        """Note what the reader did. Items that are not stored are ignored."""
        # A full disk should not keep anyone from reading.
        with suppress(*([PassingStoreError] if kind in ("show", "open") else [])):
            self._recorder.report([Report(number, kind) for number in numbers])

    def in_force(self, interest: str | None = None) -> list[Judgment]:
        return self._store.judgments.in_force(self._catalog.interest(interest).id if interest else None)

    def verdicts(self, stored: Stored) -> dict[str, bool]:
        """On the item's story, by interest."""
        names = self._store.interests.names()
        return {names[each.interest]: each.relevant for each in self._store.judgments.of_story(stored.story)}

    def pickers(self, stored: Stored) -> list[Interest]:
        """The interests that picked the item's story, likeliest first."""
        return self._recorder.pickers(stored)

    def _candidates(self, stored: Stored) -> list[Interest]:
        """Those that picked it, or else the only one. A command can ask, so it does not guess."""
        if pickers := self.pickers(stored):
            return pickers
        interests = self._store.interests.all()
        if not interests:
            raise UsageError("There are no interests yet.", advice=Advice.ADD_INTEREST)
        if len(interests) > 1:
            names = ", ".join(interest.name for interest in interests)
            raise UsageError(
                f"No interest picked item {stored.id}. There are several ({names}).",
                advice=Advice.NAME_INTEREST,
            )
        return interests
