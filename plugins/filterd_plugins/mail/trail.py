"""What is remembered of one message, and what the user meant by changing it. No I/O.

A place is a folder that has a meaning: an interest's number, REJECTED or JUNK.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Self

from filterd.api import State
from filterd_plugins.mail.mailbox import STAR, Role

REJECTED = "rejected"
JUNK = "junk"
TAKE_BACK_SECONDS = 3600
# A client without MOVE copies first and deletes after, and a scan can fall between the two.
_ONE_MOVE_SECONDS = 300


@dataclass(frozen=True, kw_only=True)
class Change:
    """What happened to one copy of a message since the last scan."""

    place: str | None
    role: Role | None
    arrived: bool = False
    left: bool = False
    quiet: bool = False
    """It was there before filterd watched the folder."""
    marks_before: frozenset[str] = frozenset()
    marks: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Verdict:
    relevant: bool | None
    interest: int | None
    origin: str


@dataclass
class Trail:
    places: list[str] = field(default_factory=list)
    """Where it is, or where filterd is about to put it. Arriving in one of these is no news."""
    home: int | None = None
    """The interest that it was last filed under, by anyone."""
    filed: bool = False
    """filterd's copy has been seen, so filing it again would make a double."""
    moved: bool = False
    appended: bool = False
    marks: dict[str, float] = field(default_factory=dict)
    """When each star or keyword was set; 0 if it was there from the start."""
    left: dict[str, float] = field(default_factory=dict)
    entered: dict[str, float] = field(default_factory=dict)

    @classmethod
    def load(cls, state: State, key: str) -> Self:
        return cls(**state.get(f"mail:{key}") or {})

    def save(self, state: State, key: str) -> None:
        facts = {name: value for name, value in asdict(self).items() if value} or None
        if facts != state.get(f"mail:{key}"):
            state.set(f"mail:{key}", facts)

    def follow(
        self,
        changes: Sequence[Change],
        absent_from: set[str],
        keywords: Mapping[str, tuple[bool, int | None]],
        now: float,
    ) -> list[Verdict]:
        """`absent_from` are the places where the message is known not to be."""
        self.left, self.entered = (
            {place: at for place, at in times.items() if 0 <= now - at < _ONE_MOVE_SECONDS}
            for times in (self.left, self.entered)
        )
        self.left |= {place: now for place in self.places if place in absent_from and place.isdecimal()}
        self.places = [place for place in self.places if place not in absent_from]
        arrivals = [verdict for change in changes if change.arrived for verdict in self._arrive(change, now)]
        moves = self._finish_move() + arrivals
        # One scan cannot tell which came first, so the move goes last, and wins.
        return self._follow_marks(changes, keywords, now) + moves

    def _arrive(self, change: Change, now: float) -> list[Verdict]:
        place = change.place
        if place is None:
            if change.role == "inbox" and self.moved and not change.quiet:
                self.entered["inbox"] = now
            elif change.role not in ("inbox", "all"):
                self.left.clear()
            return []
        if place in self.places:
            self.filed |= place.isdecimal()
            return []
        self.places.append(place)
        self.left.pop(place, None)
        if place.isdecimal():
            self.home = int(place)
        if change.quiet:
            return []
        if place.isdecimal():
            self.entered[place] = now
            return [Verdict(True, int(place), "move")]
        rejected: list[int | None] = [*map(int, self.left)] or [self.home]
        self.left.clear()
        return [Verdict(False, interest, "move") for interest in rejected]

    def _finish_move(self) -> list[Verdict]:
        """Leaving an interest's folder rejects it only on the way to another's, or back to the inbox."""
        if not self.left or not self.entered.keys() - self.left.keys():
            return []
        verdicts = [Verdict(False, int(place), "move") for place in self.left]
        self.moved &= "inbox" not in self.entered
        self.left, self.entered = {}, {}
        return verdicts

    def _follow_marks(
        self, changes: Sequence[Change], keywords: Mapping[str, tuple[bool, int | None]], now: float
    ) -> list[Verdict]:
        present = [change for change in changes if not change.left]
        carried = {mark for change in changes if change.left for mark in change.marks_before}
        lost = {mark for change in present for mark in (carried if change.arrived else change.marks_before)}
        verdicts = []
        for mark in sorted(lost - {mark for change in present for mark in change.marks}):
            if 0 <= now - self.marks.pop(mark, 0) < TAKE_BACK_SECONDS:
                verdicts.append(Verdict(None, None, "star" if mark == STAR else "keyword"))
        for change in present:
            # A copy that arrives with a mark the message already had has only inherited it.
            for mark in sorted(change.marks - (self.marks.keys() if change.arrived else change.marks_before)):
                self.marks[mark] = now
                here = int(change.place) if change.place and change.place.isdecimal() else self.home
                if mark == STAR:
                    verdicts.append(Verdict(True, here, "star"))
                else:
                    relevant, named = keywords[mark]
                    verdicts.append(Verdict(relevant, named or here, "keyword"))
        return list(dict.fromkeys(verdicts))
