"""What a plugin reports that the user did."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from filterd.api.items import Item


@dataclass(frozen=True, kw_only=True)
class Feedback:
    """Something the user did that judges an item."""

    item: str | Item
    """An `Item.id` of this source, a `Pick.ref`, or an item that may not be stored yet."""
    relevant: bool | None
    """None takes back the latest judgment, if it had the same origin."""
    origin: str
    """What the user did, in a word: "star", "move"."""
    interest: str | None = None
    """By default, the interest that picked the item, or else the likeliest. Where none fits, a star only saves."""
    picks_only: bool = False
    """True when the gesture says nothing about an item that was not picked."""


GestureKind: TypeAlias = Literal["show", "open", "read", "unread", "clear", "save", "unsave", "later", "keep"]


@dataclass(frozen=True, kw_only=True)
class Gesture:
    """Something the user did with an item that judges nothing."""

    item: str | Item
    """As in `Feedback`. An ID that is not stored is ignored."""
    kind: GestureKind
    """One of:

    show: it was in a list that the user saw.
    open: the user looked at it, and it stays in the inbox.
    read: an app marked it read, which opens and clears it. Many at once are only cleared.
    clear: it was archived, deleted or marked done.
    unread: it is back in the inbox.
    save, unsave: it joins or leaves the saved items.
    later: the user moved it from the inbox to Later, so its sender's next ones go there.
    keep: it was taken back from Later, so its sender's mail stays in the inbox.
    """


@dataclass(frozen=True, kw_only=True)
class Sent:
    """A message that the user wrote. Its thread is followed, and its recipients' mail is never moved."""

    subject: str = ""
    thread_ids: Sequence[str] = ()
    recipients: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Survey:
    """What one look at all folders of a mailbox found, for the guards that keep mail in the inbox."""

    stars: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The `Envelope.thread_ids` of newly starred messages, by a name for their place. No IDs take a star away."""
    returned: Sequence[str] = ()
    """The `Item.id`s of messages that the user may have moved into the inbox, stored yet or not."""
    addresses: Sequence[str] = ()
    """The user's own, spelled as in `Envelope.recipients`."""
    unseen: Literal["some", "much"] | None = None
    """With some folders unseen, replies and old mail stay for now. With the inbox or sent mail, all mail does."""
