"""Finds what has changed in one folder since it was last looked at."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from filterd.api import State
from filterd.kit import envelopes
from filterd_plugins.mail.authorship import signature
from filterd_plugins.mail.mailbox import DELETED, SEEN, STAR, Folder, FolderState, Letter, Mailbox
from filterd_plugins.mail.trail import JUNK, Change, where

CAUGHT_UP = "caught up"
"""The state key for the count of restores after which every folder has been seen."""
MOST_ARRIVALS = 300
_MOST_OLD_MARKS = 200
_MOST_STARS = 1000
_RECENT = 1000
"""How many of the newest messages of a folder that is read are followed, to see them read and archived."""


@dataclass
class Scan:
    quiet: bool = False
    """What came and went may be filterd's own work, of which the database has no note."""
    changes: list[Change] = field(default_factory=list)
    more: bool = False
    withheld: int = 0
    stars: dict[str, Sequence[str]] = field(default_factory=dict)
    """As in `Survey`."""
    knows_stars: bool = False
    lost: bool = False
    """Some message has left the folder."""
    passed: bool = False
    """Some message has come and gone without being seen."""
    unserved: Sequence[int] = ()
    """The UIDs of the arrivals that the server withheld."""
    reached: tuple[int, int] | None = None
    """The folder's epoch, and the first UID that has not been looked at."""

    @property
    def complete(self) -> bool:
        return not self.more and not self.withheld


@dataclass(frozen=True)
class Tracked:
    """Every message of a place is tracked, and recent mail; elsewhere only those with a star or keyword."""

    key: str | None
    """None for an old message that has not been worth fetching yet."""
    marks: frozenset[str] = frozenset()
    arrived: float = 0
    seen: bool = False


def load_tracked(state: State, name: str) -> dict[int, Tracked]:
    rows = state.get(f"tracked:{name}") or []
    return {uid: Tracked(key, frozenset(marks), *rest) for uid, key, marks, *rest in rows}


def begin_watching(state: State, place: str, status: FolderState, restores: int) -> None:
    """What the folder holds already may be filterd's own earlier work, so it judges nothing."""
    name = where("", place)
    state.set(f"tracked:{name}", None)
    head = {"epoch": status.epoch, "next": 1, "quiet_below": status.next_uid, "change": None}
    state.set(name, head | {"restores": restores})


def begin_following(state: State, folder: str, status: FolderState, restores: int) -> None:
    """From now on the folder's new mail is followed as the inbox's is, even if it comes before the first scan."""
    if state.get(name := where(folder, None)) is None:
        head = {"epoch": status.epoch, "next": status.next_uid, "recent": status.next_uid, "quiet_below": 0}
        state.set(name, head | {"change": None, "restores": restores})


class Scanner:
    """Nothing is stored unless the scan ends well, so a refusal only puts its findings off."""

    def __init__(
        self,
        mailbox: Mailbox,
        state: State,
        folder: Folder,
        place: str | None,
        keywords: Collection[str],
        *,
        is_read: bool,
        restores: int,
    ) -> None:
        """`is_read` is for a folder in which the source looks for new mail."""
        self._mailbox = mailbox
        self._state = state
        self._folder = folder
        self._place = place
        self._keywords = keywords
        self._follows_recent = is_read and not place
        self._restores = restores
        self._name = where(folder.name, place)
        self._stars_key = f"stars:{self._name}"
        self._scan = Scan(quiet=(state.get(self._name) or {}).get("restores", 0) != restores)
        self._tracked: dict[int, Tracked] = {}
        self._marks: dict[int, frozenset[str]] = {}
        self._head: dict[str, Any] = {}

    def run(self) -> Scan:
        status = self._mailbox.open(self._folder.name)
        head = self._state.get(self._name)
        known = head is not None and head["epoch"] == status.epoch
        change = status.change and f"{status.change} {len(self._keywords)} {self._restores}"
        if known and change and head["change"] == change and self._state.get(self._stars_key) is not None:
            return replace(self._scan, knows_stars=True, reached=(status.epoch, head["next"]))
        before = load_tracked(self._state, self._name)
        self._find_marks(status)
        if known:
            self._head, self._tracked = dict(head), dict(before)
        else:
            self._start_afresh(status, renumbered=head is not None)
        if not self._follows_recent:
            self._head.pop("recent", None)
        elif "recent" not in self._head:
            self._adopt_recent(report_reads=known)
        self._follow_tracked()
        named = self._name_adopted()
        self._take_arrivals(status)
        self._drop_oldest()
        self._note_stars(status)
        self._scan.reached = status.epoch, self._head["next"]
        self._head["change"] = change if self._scan.complete and named else None
        if not self._scan.more:
            self._head["restores"] = self._restores
            # What is withheld now is of the same doubtful origin when it is served.
            if self._doubts_arrivals:
                self._head["quiet_below"] = status.next_uid
        if self._head != head:
            self._state.set(self._name, self._head)
        if self._tracked != before:
            rows = [
                [uid, each.key, sorted(each.marks), each.arrived, each.seen]
                for uid, each in self._tracked.items()
            ]
            self._state.set(f"tracked:{self._name}", rows)
        return self._scan

    @property
    def _doubts_arrivals(self) -> bool:
        """filterd puts nothing in Junk, and in Not interested only what the user has rejected."""
        return self._scan.quiet and (self._place is None or self._place.isdecimal())

    def _follows(self, uid: int) -> bool:
        """Whether the message is tracked even without a mark."""
        return bool(self._place) or uid >= self._head.get("recent", float("inf"))

    def _find_marks(self, status: FolderState) -> None:
        for mark in (STAR, *self._mailbox.keywords().intersection(self._keywords)) if status.size else ():
            for uid in self._mailbox.with_flag(mark):
                self._marks[uid] = self._marks_of(uid) | {mark}

    def _note_stars(self, status: FolderState) -> None:
        """Stars of any age. The last step that asks the server, since it stores what it finds."""
        noted = set((saved := self._state.get(self._stars_key)) or ())
        starred = {f"{status.epoch} {uid}": uid for uid, marks in self._marks.items() if STAR in marks}
        new = sorted(uid for name, uid in starred.items() if name not in noted)
        headers = self._mailbox.headers(new[-_MOST_STARS:])
        changes: dict[str, Sequence[str]] = dict.fromkeys(noted - starred.keys(), ())
        changes |= {
            f"{status.epoch} {uid}": envelopes.envelope(each).thread_ids for uid, each in headers.items()
        }
        if changes or saved is None:
            self._state.set(self._stars_key, sorted(noted ^ changes.keys()))
        self._scan.stars = {f"{self._name} {name}": ids for name, ids in changes.items()}
        self._scan.knows_stars = len(headers) == len(new)
        self._scan.withheld += len(new[-_MOST_STARS:]) - len(headers)
        self._scan.more |= len(new) > _MOST_STARS

    def _marks_of(self, uid: int) -> frozenset[str]:
        return self._marks.get(uid, frozenset())

    def _start_afresh(self, status: FolderState, *, renumbered: bool) -> None:
        if self._place and self._place != JUNK:
            self._head = {
                "epoch": status.epoch,
                "next": 1,
                "quiet_below": 0 if renumbered else status.next_uid,
            }
            return
        self._head = {"epoch": status.epoch, "next": status.next_uid, "quiet_below": 0}
        if renumbered and self._folder.role == "inbox":
            # What has come since the last look is among the newest, and where it came from still matters.
            first = min(self._mailbox.newest(status.next_uid, MOST_ARRIVALS), default=status.next_uid)
            self._head |= {"next": first, "quiet_below": status.next_uid}
        marks = self._marks
        old = sorted(
            (uid for uid in marks if uid < self._head["next"]), key=lambda uid: (marks[uid] == {STAR}, -uid)
        )
        self._tracked = {uid: Tracked(None, marks[uid]) for uid in old}
        letters, withheld = self._mailbox.fetch(old[:_MOST_OLD_MARKS])
        for letter in letters:
            self._see(letter, arrived=True, quiet=True)
        for uid in withheld:
            del self._tracked[uid]

    def _adopt_recent(self, *, report_reads: bool) -> None:
        """A folder that was watched before reads were may hold picks that have been read since."""
        uids = self._mailbox.newest(self._head["next"], _RECENT)
        self._head["recent"] = first = min(uids, default=self._head["next"])
        seen = set() if report_reads or not uids else set(self._mailbox.with_flag(SEEN, first))
        for uid in uids:
            self._tracked[uid] = replace(self._tracked.get(uid, Tracked(None)), seen=uid in seen)

    def _follow_tracked(self) -> None:
        tracked, changed = self._tracked, set()
        follows_reading = self._follows_recent or (self._place or "").isdecimal()
        if followed := set(filter(self._follows, tracked)):
            present = followed.intersection(self._mailbox.uids(min(followed), max(followed)))
            for uid in sorted(followed - present):
                self._depart(uid)
            if present and follows_reading:
                seen = set(self._mailbox.with_flag(SEEN, min(present)))
                changed = {uid for uid in present if tracked[uid].seen != (uid in seen)}
        changed |= {
            uid
            for uid in (tracked.keys() | self._marks.keys()).difference(self._head.get("withheld", ()))
            if uid < self._head["next"] and self._marks_of(uid) != tracked.get(uid, Tracked(None)).marks
        }
        uids = sorted(changed)[:MOST_ARRIVALS]
        letters, withheld = self._mailbox.fetch(uids)
        self._scan.more |= len(changed) > len(uids) and bool(letters)
        self._scan.withheld += len(withheld)
        present_letters = [letter for letter in letters if DELETED not in letter.flags]
        for uid in sorted(set(uids).difference(withheld, (letter.uid for letter in present_letters))):
            self._depart(uid)
        for letter in present_letters:
            earlier = tracked.get(letter.uid, Tracked(None))
            # Elsewhere a message is not followed, so how it stood is not known.
            was_seen = earlier.seen if letter.uid in followed and follows_reading else SEEN in letter.flags
            self._see(letter, marks_before=earlier.marks, seen_before=was_seen)

    def _name_adopted(self) -> bool:
        """Once a message has left, only its key tells which it was. False while some are still to be fetched."""
        unnamed = sorted(uid for uid, each in self._tracked.items() if not each.key and self._follows(uid))
        letters, withheld = self._mailbox.fetch(unnamed[-MOST_ARRIVALS:])
        for letter in letters:
            self._tracked[letter.uid] = replace(
                self._tracked[letter.uid], key=letter.key, arrived=letter.arrived
            )
        return len(unnamed) <= MOST_ARRIVALS and not withheld

    def _take_arrivals(self, status: FolderState) -> None:
        head = self._head
        uids = self._mailbox.uids(head["next"], status.next_uid - 1)
        self._scan.passed = len(uids) < status.next_uid - head["next"]
        self._scan.lost = status.size < head.get("size", 0) + len(uids)
        head["size"] = status.size - len(uids[MOST_ARRIVALS:])
        wanted = [*head.pop("withheld", ()), *uids[:MOST_ARRIVALS]]
        letters, withheld = self._mailbox.fetch(wanted)
        self._scan.passed |= len(letters) + len(withheld) < len(wanted)
        self._scan.unserved = withheld
        for letter in letters:
            signed = bool(self._place) and signature(self._folder.name) in letter.flags
            quiet = self._doubts_arrivals or letter.uid < head["quiet_below"]
            self._see(letter, arrived=True, quiet=quiet, signed=signed)
        if withheld:
            head["withheld"] = withheld
            self._scan.withheld += len(withheld)
        more = len(uids) > MOST_ARRIVALS
        head["next"] = uids[MOST_ARRIVALS] if more else status.next_uid
        self._scan.more |= more

    def _drop_oldest(self) -> None:
        if self._follows_recent and len(recent := sorted(filter(self._follows, self._tracked))) > _RECENT:
            self._head["recent"] = recent[-_RECENT]
            self._tracked = {
                uid: each for uid, each in self._tracked.items() if each.marks or self._follows(uid)
            }

    def _depart(self, uid: int) -> None:
        earlier = self._tracked.pop(uid, None)
        if earlier and earlier.key:
            self._note(
                earlier.key,
                left=True,
                quiet=self._scan.quiet,
                marks_before=earlier.marks,
                seen_before=earlier.seen,
            )

    def _see(self, letter: Letter, **facts: Any) -> None:
        marks = self._marks_of(letter.uid)
        self._note(letter.key, letter=letter, marks=marks, **facts)
        if marks or self._follows(letter.uid):
            self._tracked[letter.uid] = Tracked(letter.key, marks, letter.arrived, SEEN in letter.flags)
        else:
            self._tracked.pop(letter.uid, None)

    def _note(self, key: str, **facts: Any) -> None:
        self._scan.changes.append(
            Change(key=key, place=self._place, folder=self._folder.name, role=self._folder.role, **facts)
        )
