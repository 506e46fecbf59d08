"""What a sink is given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from filterd.api.items import Item


@dataclass(frozen=True, kw_only=True)
class Roundup:
    """A newsletter, digest or feed entry that the host split into clippings, one for each story."""

    number: int | None
    """Its ID in commands, while it is stored."""
    title: str


@dataclass(frozen=True, kw_only=True)
class Pick:
    """An item on its way to a sink."""

    key: str
    """Names this delivery, and stays the same when it is retried."""
    ref: str
    """Names the item in `Feedback`."""
    number: int
    """The ID that the user types in commands."""
    item: Item
    source: str
    source_title: str
    interests: Sequence[str]
    """Those that picked it, likeliest first. Empty only for what goes to a sink's `rest`."""
    probability: float
    why: str
    picked: datetime
    also: Sequence[str] = ()
    """Other sources that carried the same story."""
    personal_mail: bool = False
    """Whether the likeliest interest lets personal mail be moved."""
    roundup: Roundup | None = None
    """What the item was cut from. Such a clipping may be private, but it is no message and has no location."""
    passage: str = ""
    """A few lines for a preview: the part of the text that matched, or its opening."""
    thread: int | None = None
    """The same for all messages of a thread."""
    guess: bool = False
    """The likeliest interest has no judgment yet to back the probability."""
    guard: str | None = None
    """Why the message must not leave the inbox, if it must not."""
    current: float | None = None
    """The probability under today's profile. `probability` is the one that it was decided on."""
    folder: str | None = None
    """Where a message lies, as far as filterd knows."""
    journal: State
    """Notes on this delivery, on disk as soon as they are set. Record each step before taking it."""

    @property
    def interest(self) -> str:
        return self.interests[0]


@dataclass(frozen=True, kw_only=True)
class Notice:
    """Trouble that the user should hear of once."""

    key: str
    title: str
    text: str


class State(Protocol):
    """Durable JSON values by key."""

    def get(self, key: str) -> Any:
        """The value, or None."""

    def set(self, key: str, value: Any) -> None:
        """Store a value; None removes it."""

    def update(self, values: Mapping[str, Any]) -> None:
        """Store several values, all or none."""
