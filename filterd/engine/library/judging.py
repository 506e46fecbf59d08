"""Judging by command, and taking it back. Whatever next needs a score refits the profile."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from filterd.api import UsageError
from filterd.engine.core import Core
from filterd.model import DAY, INBOX_DAYS, Interest, Judgment, Stored


@dataclass(frozen=True)
class Marked:
    item: Stored
    interest: Interest
    relevant: bool
    also_picked_by: Sequence[str]
    act: int = 0


def summarise(judgments: Sequence[tuple[Stored, Interest, bool]]) -> str:
    """An act in words, for `undo` to name."""
    parts = [
        f"{item.id} “{item.item.title[:60]}” {'relevant' if relevant else 'irrelevant'} to {interest.name}"
        for item, interest, relevant in judgments[:3]
    ]
    return "; ".join(parts) + (f"; and {len(judgments) - 3} more" if len(judgments) > 3 else "")


class Judging:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store

    def mark(
        self, numbers: Sequence[int], relevant: bool, interest: str | None = None, origin: str = "command"
    ) -> list[Marked]:
        """Judge all the items or, if one is unknown or its interest unclear, none."""
        named = self._core.interest(interest) if interest else None
        marked = [self._target(self._core.item(number), named, relevant) for number in dict.fromkeys(numbers)]
        act = self._store.judgments.record(
            [(each.item.id, each.interest.id, relevant) for each in marked],
            origin,
            summarise([(each.item, each.interest, relevant) for each in marked]),
            self._core.clock(),
        )
        return [replace(each, act=act) for each in marked]

    def undo(self, number: int | None = None) -> str:
        """Take back an act that judged, by default the last, and say what it was."""
        with self._store.transaction():
            act = self._store.judgments.last_act(number)
            if act is None:
                raise UsageError("There is no judgment to undo.")
            self._store.judgments.undo(act.id, self._core.clock())
        return f"{act.summary} (by {act.origin})"

    def done(self, numbers: Sequence[int] | None, done: bool = True) -> int:
        """Clear items from the inbox, teaching nothing. None clears them all."""
        if numbers is None:
            since = self._core.clock() - INBOX_DAYS * DAY
            items = {entry.id for entry in self._store.decisions.entries(since=since)}
        else:
            stories = [self._core.item(number).story for number in numbers]
            items = {decision.item for story in stories for decision in self._store.decisions.of_story(story)}
        self._store.decisions.set_done(list(items), done)
        return len(items)

    def in_force(self, interest: str | None = None) -> list[Judgment]:
        return self._store.judgments.in_force(self._core.interest(interest).id if interest else None)

    def verdicts(self, stored: Stored) -> dict[str, bool]:
        """On the item's story, by interest."""
        names = self._store.interests.names()
        return {names[each.interest]: each.relevant for each in self._store.judgments.of_story(stored.story)}

    def pickers(self, stored: Stored) -> list[Interest]:
        """The interests that picked the item's story, likeliest first."""
        picks = [decision for decision in self._store.decisions.of_story(stored.story) if decision.picked]
        return list(
            filter(None, map(self._store.interests.get, dict.fromkeys(pick.interest for pick in picks)))
        )

    def _target(self, stored: Stored, named: Interest | None, relevant: bool) -> Marked:
        if named:
            return Marked(stored, named, relevant, ())
        if pickers := self.pickers(stored):
            return Marked(stored, pickers[0], relevant, [other.name for other in pickers[1:]])
        interests = self._store.interests.all()
        if not interests:
            raise UsageError('There are no interests yet. Add one: filterd interest add NAME "DESCRIPTION"')
        if len(interests) > 1:
            names = ", ".join(interest.name for interest in interests)
            raise UsageError(
                f"No interest picked item {stored.id}. Say which you mean with --interest ({names})."
            )
        return Marked(stored, interests[0], relevant, ())
