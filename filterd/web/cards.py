"""An item as a list shows it: with its score, what the reader did with it, and the interest that it would teach."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from markupsafe import Markup

from filterd.model import Entry, ReadingState, Stored
from filterd.query import found_words
from filterd.web.common import library
from filterd.web.direction import Direction, direction
from filterd.web.marking import Marks, excerpt, marked


class Key(NamedTuple):
    number: int
    interest: str | None = None
    """Without one, the reader chooses."""

    def __str__(self) -> str:
        return f"{self.number} {self.interest or ''}".strip()


@dataclass(frozen=True, kw_only=True)
class Card:
    key: Key
    stored: Stored
    verdicts: Mapping[str, bool]
    state: ReadingState
    entry: Entry | None = None
    choices: Sequence[str] = ()
    """The interests that it could teach, likeliest first."""
    marks: Marks = field(default_factory=dict)
    preview: str = ""

    @property
    def id(self) -> int:
        return self.stored.id

    @property
    def interest(self) -> str | None:
        return self.key.interest or next(iter(self.choices), None)

    @property
    def verdict(self) -> bool | None:
        return self.verdicts.get(self.interest or "")

    @property
    def done(self) -> bool:
        return self.state.cleared is not None and self.verdict is None and not any(self.verdicts.values())

    @property
    def title(self) -> Markup:
        return marked(self.stored.item.headline, self.marks)

    @cached_property
    def opening(self) -> Markup:
        return marked(excerpt(self.stored.item.text, self.marks) or self.preview, self.marks)

    @property
    def direction(self) -> Direction:
        return direction(self.stored.item.headline)


def bare_cards(keys: Sequence[Key]) -> list[Card]:
    """Without scores, and so without waiting for a profile to be fitted. Pruned items are left out."""
    filterd, numbers = library(), [key.number for key in keys]
    items, states = filterd.reading.many(numbers), filterd.reading.states(numbers)
    return [
        Card(key=key, stored=stored, verdicts=filterd.judging.verdicts(stored), state=states[key.number])
        for key in keys
        if (stored := items.get(key.number))
    ]


def make_cards(keys: Sequence[Key], query: str = "") -> list[Card]:
    reading, cards = library().reading, bare_cards(keys)
    numbers = [card.id for card in cards]
    entries = {Key(each.id, each.interest): each for each in reading.entries(numbers)}
    choices = reading.standings([card.stored for card in cards if not card.key.interest], judged_first=True)
    openings = reading.openings(numbers)
    return [
        replace(
            card,
            entry=entries.get(card.key),
            choices=list(choices.get(card.id, ())),
            marks=found_marks(query, card.stored),
            preview=openings.get(card.id, ""),
        )
        for card in cards
    ]


def found_marks(query: str, stored: Stored) -> Marks:
    """For the words and phrases that a search found in it."""
    return {word.lower(): "found" for word in found_words(query, stored.item)} if query else {}
