"""What is remembered of one message, and what the user meant by changing it. No I/O.

A place is a folder that has a meaning: an interest's number, REJECTED or JUNK.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Self

from filterd.api import Feedback, State
from filterd_plugins.mail.mailbox import SEEN, STAR, Letter, Role

REJECTED = "rejected"
JUNK = "junk"
TAKE_BACK_SECONDS = 3600
# A client without MOVE copies first and deletes after, and a scan can fall between the two.
_ONE_MOVE_SECONDS = 300

Judge = Callable[[bool | None, int | None, str], Feedback | None]
"""Makes a message's feedback from a verdict, an interest's number and an origin. None if that interest is gone."""


@dataclass(frozen=True, kw_only=True)
class Change:
    """What happened to one copy of a message since the last scan."""

    key: str
    letter: Letter | None = None
    """None for a copy that has left."""
    place: str | None
    folder: str
    role: Role | None
    arrived: bool = False
    left: bool = False
    quiet: bool = False
    """It may not be the user's doing: it came before filterd watched the folder, or since a backup."""
    signed: bool = False
    """It bears the keyword by which a home says that it filed the message here."""
    marks_before: frozenset[str] = frozenset()
    marks: frozenset[str] = frozenset()
    seen_before: bool = False

    @property
    def seen(self) -> bool:
        return bool(self.letter and SEEN in self.letter.flags)

    @property
    def route(self) -> str:
        return self.letter.route if self.letter else ""

    @property
    def where(self) -> str:
        return where(self.folder, self.place)

    @property
    def in_interest(self) -> bool:
        return bool(self.place and self.place.isdecimal())


def where(folder: str, place: str | None) -> str:
    """One of filterd's folders goes by its place, so that renaming it changes nothing."""
    return f"place:{place}" if place and place != JUNK else f"folder:{folder}"


@dataclass
class Trail:
    places: list[str] = field(default_factory=list)
    """Where it is known to be. Arriving in one of these is no news."""
    coming: list[str] = field(default_factory=list)
    """The places where filterd is about to put it."""
    going: list[str] = field(default_factory=list)
    """`where` filterd is taking it from. Leaving one of these is no news."""
    signed: list[str] = field(default_factory=list)
    """The places where it has arrived with a signature. The keyword lingers, so it counts once."""
    home: int | None = None
    """The interest that it was last filed under, by anyone."""
    filed: bool = False
    """filterd's copy has been seen, so filing it again would make a double."""
    moved: bool = False
    later: bool = False
    """It was moved to Later, and has not been taken out by filterd or filed by the user."""
    bound_for_later: bool = False
    """filterd has begun to move it there, and it has not been seen since."""
    away: bool = False
    """It has been seen outside the inbox, where filterd had not put it."""
    route: str = ""
    """That of the message that filterd moved, so that a twin's delivery is not taken for its return."""
    appended: bool = False
    """filterd wrote it, and the user has not filed it anywhere since."""
    written: float = 0
    marks: dict[str, float] = field(default_factory=dict)
    """When each star or keyword was set; 0 if it was there from the start."""
    left: dict[str, float] = field(default_factory=dict)
    entered: dict[str, float] = field(default_factory=dict)

    @classmethod
    def load(cls, state: State, key: str) -> Self:
        return cls(**state.get(f"mail:{key}") or {})

    @classmethod
    @contextmanager
    def editing(cls, state: State, key: str) -> Iterator[Self]:
        yield (trail := cls.load(state, key))
        trail.save(state, key)

    def save(self, state: State, key: str) -> None:
        facts = {name: value for name, value in asdict(self).items() if value} or None
        if facts != state.get(f"mail:{key}"):
            state.set(f"mail:{key}", facts)

    def expect(self, *, to: str | None = None, away_from: str | None = None) -> None:
        """Note what filterd is about to do: bring it to a place, take it from somewhere, or both."""
        self.coming = sorted({*self.coming, to} if to else self.coming)
        self.going = sorted({*self.going, away_from} if away_from else self.going)

    def settle(self, place: str) -> None:
        """filterd has brought it to the place."""
        self.coming = [each for each in self.coming if each != place]
        self.places = sorted({*self.places, place})
        if place.isdecimal():
            self.filed, self.home = True, int(place)

    def comes_back(self, changes: Sequence[Change]) -> bool:
        """Whether it has come to the inbox after it was seen elsewhere."""
        arrivals = {change.role == "inbox" for change in changes if change.arrived}
        back = self.away and True in arrivals
        if arrivals == {False} and not (self.later or self.moved or self.going or self.coming or self.filed):
            self.away = True
        return back

    def dragged(self, changes: Sequence[Change], later: str | None) -> Change | None:
        """Its arrival in Later, if the user has moved it there from the inbox. Ask before `comes_back`.

        One that has been seen nowhere came to the inbox and left it between two looks.
        """
        arrivals = [
            each for each in changes if each.arrived and (each.folder == later or each.role == "inbox")
        ]
        ours = self.later or self.bound_for_later
        self.bound_for_later &= not arrivals
        origins = {each.role for each in changes if each.left} - {"all"}
        from_inbox = "inbox" in origins or not (origins or self.away or self.filed or self.places)
        theirs = [each for each in arrivals if each.folder == later and not each.quiet]
        return theirs[0] if theirs and from_inbox and not ours else None

    def is_rescued(self, changes: Sequence[Change]) -> bool:
        """Whether the user has brought it back from Later to the inbox. True once."""
        arrivals = [change for change in changes if change.arrived and not change.quiet]
        rescued = self.later and any(
            each.role == "inbox" and self.route in ("", each.route) for each in arrivals
        )
        self.later &= not rescued and not any(each.in_interest for each in arrivals)
        return rescued

    def follow(
        self,
        changes: Sequence[Change],
        absent_from: Mapping[str, bool],
        keywords: Mapping[str, tuple[bool, int | None]],
        now: float,
        watched: float,
        judge: Judge,
    ) -> list[Feedback]:
        """`absent_from` are the places where it is known not to be, each with whether that scan was quiet.

        `watched` is a clock that stands still while some folder cannot be seen.
        """
        self.left, self.entered = (
            {place: at for place, at in times.items() if 0 <= watched - at < _ONE_MOVE_SECONDS}
            for times in (self.left, self.entered)
        )
        for place in filter(str.isdecimal, absent_from.keys() & self.places):
            if not absent_from[place] and where("", place) not in self.going:
                self.left[place] = watched
        self.places = [place for place in self.places if place not in absent_from]
        ended = {change.where for change in changes if change.left} | {
            where("", place) for place in absent_from
        }
        self.going = [each for each in self.going if each not in ended]
        arrivals = [
            each for change in changes if change.arrived for each in self._arrive(change, watched, judge)
        ]
        moves = self._finish_move(judge) + arrivals
        # One scan cannot tell which came first, so the move goes last, and wins.
        return list(dict.fromkeys(filter(None, self._follow_marks(changes, keywords, now, judge) + moves)))

    def _arrive(self, change: Change, now: float, judge: Judge) -> list[Feedback | None]:
        place = change.place
        if place is None:
            if (
                change.role == "inbox"
                and self.moved
                and not change.quiet
                and self.route in ("", change.route)
            ):
                self.entered["inbox"] = now
            elif change.role not in ("inbox", "all"):
                self.left.clear()
            return []
        by_a_home = change.signed and place not in self.signed
        self.signed += [place] if by_a_home else []
        if by_a_home or place in self.places or place in self.coming:
            home = self.home if place in self.places else None
            self.settle(place)
            self.home = home or self.home
            return []
        self.places.append(place)
        self.left.pop(place, None)
        if place.isdecimal():
            self.home = int(place)
        if change.quiet:
            return []
        if place.isdecimal():
            self.entered[place], self.appended = now, False
            return [judge(True, int(place), "move")]
        rejected: list[int | None] = [*map(int, self.left)] or [self.home]
        self.left.clear()
        return [judge(False, interest, "move") for interest in rejected]

    def _finish_move(self, judge: Judge) -> list[Feedback | None]:
        """Leaving an interest's folder rejects it only on the way to another's, or back to the inbox."""
        if not self.left or not self.entered.keys() - self.left.keys():
            return []
        votes = [judge(False, int(place), "move") for place in self.left]
        self.moved &= "inbox" not in self.entered
        self.left, self.entered = {}, {}
        return votes

    def _follow_marks(
        self,
        changes: Sequence[Change],
        keywords: Mapping[str, tuple[bool, int | None]],
        now: float,
        judge: Judge,
    ) -> list[Feedback | None]:
        present = [change for change in changes if not change.left]
        carried = {mark for change in changes if change.left for mark in change.marks_before}
        lost = {mark for change in present for mark in (carried if change.arrived else change.marks_before)}
        votes = []
        for mark in sorted(lost - {mark for change in present for mark in change.marks}):
            if 0 <= now - self.marks.pop(mark, 0) < TAKE_BACK_SECONDS:
                votes.append(judge(None, None, "star" if mark == STAR else "keyword"))
        for change in present:
            # A copy that arrives with a mark the message already had has only inherited it.
            for mark in sorted(change.marks - (self.marks.keys() if change.arrived else change.marks_before)):
                self.marks[mark] = now
                here = int(change.place) if change.place and change.place.isdecimal() else self.home
                if mark == STAR:
                    votes.append(judge(True, here, "star"))
                else:
                    relevant, named = keywords[mark]
                    votes.append(judge(relevant, named or here, "keyword"))
        return votes
