"""Finds what has changed in one folder since it was last looked at."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from filterd.api import State
from filterd_plugins.mail.mailbox import DELETED, STAR, Folder, Letter, Mailbox, Status
from filterd_plugins.mail.trail import JUNK, Change

_MOST_ARRIVALS = 300
_MOST_OLD_MARKS = 200


@dataclass(frozen=True)
class Sighting:
    key: str
    change: Change
    folder: str
    letter: Letter | None


@dataclass
class Scan:
    sightings: list[Sighting] = field(default_factory=list)
    complete: bool = True


@dataclass(frozen=True)
class Tracked:
    """Every message of an interest's folder is tracked; elsewhere only those with a star or keyword."""

    key: str | None
    """None for an old mark on a message that was never worth fetching."""
    marks: frozenset[str]
    arrived: float = 0


def state_name(folder: str, place: str | None) -> str:
    # An interest's folder goes by its number, so that renaming it changes nothing.
    return f"place:{place}" if place and place != JUNK else f"folder:{folder}"


def load_tracked(state: State, name: str) -> dict[int, Tracked]:
    rows = state.get(f"tracked:{name}") or []
    return {uid: Tracked(key, frozenset(marks), arrived) for uid, key, marks, arrived in rows}


def begin_watching(state: State, place: str, status: Status) -> None:
    """What the folder holds already may be filterd's own earlier work, so it judges nothing."""
    name = state_name("", place)
    state.set(f"tracked:{name}", None)
    state.set(name, {"epoch": status.epoch, "next": 1, "quiet_below": status.next_uid, "change": None})


class Scanner:
    def __init__(
        self, mailbox: Mailbox, state: State, folder: Folder, place: str | None, keywords: Collection[str]
    ) -> None:
        self._mailbox = mailbox
        self._state = state
        self._folder = folder
        self._place = place
        self._keywords = keywords
        self._name = state_name(folder.name, place)
        self._scan = Scan()

    def run(self) -> Scan:
        status = self._mailbox.open(self._folder.name)
        head = self._state.get(self._name)
        known = head is not None and head["epoch"] == status.epoch
        change = status.change and f"{status.change} {len(self._keywords)}"
        if known and change and head["change"] == change:
            return self._scan
        before = load_tracked(self._state, self._name)
        tracked = dict(before) if known else {}
        marks = self._marks(status)
        position = dict(head) if known else self._start_afresh(status, head, tracked, marks)
        self._follow_tracked(tracked, marks, position["next"])
        position["next"] = self._take_arrivals(tracked, marks, position, status)
        position["change"] = change if self._scan.complete else None
        if position != head:
            self._state.set(self._name, position)
        if tracked != before:
            rows = [[uid, each.key, sorted(each.marks), each.arrived] for uid, each in tracked.items()]
            self._state.set(f"tracked:{self._name}", rows)
        return self._scan

    def _marks(self, status: Status) -> dict[int, frozenset[str]]:
        marks: dict[int, frozenset[str]] = {}
        for mark in (STAR, *self._mailbox.keywords().intersection(self._keywords)) if status.size else ():
            for uid in self._mailbox.with_flag(mark):
                marks[uid] = marks.get(uid, frozenset()) | {mark}
        return marks

    def _start_afresh(
        self, status: Status, head: object, tracked: dict[int, Tracked], marks: dict[int, frozenset[str]]
    ) -> dict[str, Any]:
        """For a folder that is new, or whose UIDs have been renumbered."""
        if self._place and self._place != JUNK:
            return {"epoch": status.epoch, "next": 1, "quiet_below": 0 if head else status.next_uid}
        old = sorted(
            (uid for uid in marks if uid < status.next_uid), key=lambda uid: (marks[uid] == {STAR}, -uid)
        )
        tracked |= {uid: Tracked(None, marks[uid]) for uid in old}
        for letter in self._mailbox.letters(old[:_MOST_OLD_MARKS]):
            tracked[letter.uid] = Tracked(letter.key, marks[letter.uid])
            self._see(letter.key, letter, arrived=True, quiet=True, marks=marks[letter.uid])
        return {"epoch": status.epoch, "next": status.next_uid, "quiet_below": 0}

    def _follow_tracked(
        self, tracked: dict[int, Tracked], marks: dict[int, frozenset[str]], below: int
    ) -> None:
        unmarked = Tracked(None, frozenset())
        if self._place and tracked:
            present = set(self._mailbox.uids(min(tracked), max(tracked)))
            for uid in tracked.keys() - present:
                self._depart(tracked.pop(uid))
        changed = sorted(
            uid
            for uid in tracked.keys() | marks.keys()
            if uid < below and marks.get(uid, frozenset()) != tracked.get(uid, unmarked).marks
        )
        self._scan.complete &= len(changed) <= _MOST_ARRIVALS
        changed = changed[:_MOST_ARRIVALS]
        letters = {each.uid: each for each in self._mailbox.letters(changed) if DELETED not in each.flags}
        for uid in changed:
            earlier, now = tracked.pop(uid, unmarked), marks.get(uid, frozenset())
            if letter := letters.get(uid):
                self._see(letter.key, letter, marks_before=earlier.marks, marks=now)
                if now or self._place:
                    tracked[uid] = Tracked(letter.key, now, letter.arrived)
            else:
                self._depart(earlier)

    def _take_arrivals(
        self,
        tracked: dict[int, Tracked],
        marks: dict[int, frozenset[str]],
        position: dict[str, int],
        status: Status,
    ) -> int:
        """Returns the next UID to look at."""
        uids = self._mailbox.uids(position["next"], status.next_uid - 1)
        for letter in self._mailbox.letters(uids[:_MOST_ARRIVALS]):
            its_marks = marks.get(letter.uid, frozenset())
            quiet = letter.uid < position["quiet_below"]
            self._see(letter.key, letter, arrived=True, quiet=quiet, marks=its_marks)
            if its_marks or self._place:
                tracked[letter.uid] = Tracked(letter.key, its_marks, letter.arrived)
        if len(uids) > _MOST_ARRIVALS:
            self._scan.complete = False
            return uids[_MOST_ARRIVALS]
        return status.next_uid

    def _depart(self, earlier: Tracked) -> None:
        if earlier.key:
            self._see(earlier.key, None, left=True, marks_before=earlier.marks)

    def _see(self, key: str, letter: Letter | None, **facts: Any) -> None:
        change = Change(place=self._place, role=self._folder.role, **facts)
        self._scan.sightings.append(Sighting(key, change, self._folder.name, letter))
