"""What a source yields."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Enclosure:
    """A file that comes with an item, such as a podcast's audio. filterd never fetches it."""

    url: str
    type: str = ""
    """Its media type, such as "audio/mpeg", if that is known."""
    size: int | None = None
    """In bytes."""


_HEADLINE = 80


@dataclass(frozen=True, kw_only=True)
class Envelope:
    """What a message's header says beyond its sender. `filterd.kit.envelopes` reads it."""

    thread_ids: Sequence[str] = ()
    """Its own ID and those that it replies to. Messages that share one, and a subject, are a thread."""
    bulk: bool = False
    """Sent to many, or by a machine."""
    mailing_list: bool = False
    to_user: bool = False
    """One of the user's addresses is in To or Cc."""
    names_user: bool = False
    """It names the user beside a list or other people, or in a reply."""
    recipients: Sequence[str] = ()
    """Those in To and Cc, by which the host tells the last two again once it knows more of the user's addresses."""
    from_user: bool = False
    is_reply: bool = False
    transactional: bool = False
    """It is marked as automatic or urgent, or holds an invitation or a document."""
    form: int = 0
    """The same for messages that were put together in the same way."""
    starred: bool = False
    """The user starred it before it was read."""
    seen: bool = False
    """The user had opened it by then."""
    unsubscribe: str | None = None


@dataclass(frozen=True, kw_only=True)
class Item:
    """One article or message."""

    id: str
    """Unique within its source, and the same on every fetch."""
    title: str = ""
    text: str = ""
    topic_text: str | None = None
    """The part of `text` to learn from, when the rest is quotation or boilerplate."""
    html: str | None = None
    """For display. The host sanitises it, and takes the text from it when `text` is empty."""
    url: str | None = None
    author: str | None = None
    published: datetime | None = None
    facets: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Values that learners and rules can use: `sender`, `list`, `site` and `tag`.

    A source that carries many feeds adds each item's `feed`, by title, and `folder`. Scopes take those as names.
    """
    private: bool = False
    """True for mail. It belongs to its source, and the host gives it only to the sinks that may see that."""
    backlog: bool | None = None
    """True for an old item that no sink should act on. By default, those of the first whole fetch are."""
    location: Mapping[str, Any] = field(default_factory=dict)
    """JSON data that lets a sink find the original again."""
    envelope: Envelope | None = None
    """For a message. The host uses it, and does not pass it on to sinks."""
    enclosures: Sequence[Enclosure] = ()
    image: str | None = None
    """The address of the picture that leads it. `html` may show the same one."""
    discussion: str | None = None
    """For a link post, the address of its comments. `url` is then the article's."""
    boilerplate: str = ""
    """Set by the host: what it took out of `topic_text` because the source keeps repeating it."""

    @property
    def headline(self) -> str:
        """What to call it in a list: its title, or else its first words."""
        if self.title:
            return self.title
        words = " ".join((self.topic_text or self.text)[: 10 * _HEADLINE].split())
        if len(words) > _HEADLINE:
            space = words.rfind(" ", _HEADLINE // 2, _HEADLINE)
            words = words[: max(space, 0) or _HEADLINE - 1] + "…"
        return words or "(untitled)"
