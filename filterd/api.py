"""The stable API for plugins: sources yield items, sinks deliver picks, learners score."""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, Protocol, TypeAlias, TypeVar, runtime_checkable

from filterd.learner_api import Batch, Evidence, Floats, Learner, Matches, Model, Prediction, Vectors

if TYPE_CHECKING:
    from filterd.config_api import Config, ConfigPath, Duration
else:

    def __getattr__(name: str) -> Any:
        # Importing pydantic would double the start of a worker process, which reads no options.
        if name not in ("Config", "ConfigPath", "Duration"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from filterd import config_api

        return getattr(config_api, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "RESTORED",
    "Batch",
    "Config",
    "ConfigPath",
    "Context",
    "Cursor",
    "Discovers",
    "Duration",
    "Enclosure",
    "Envelope",
    "Evidence",
    "Feedback",
    "FilterdError",
    "Floats",
    "Gesture",
    "Gone",
    "HasFolders",
    "Http",
    "Item",
    "Learner",
    "LogsIn",
    "Matches",
    "Model",
    "Notice",
    "Obsolete",
    "Pick",
    "Postponed",
    "Prediction",
    "Response",
    "Roundup",
    "Sent",
    "Sink",
    "Source",
    "State",
    "Survey",
    "Unavailable",
    "UsageError",
    "Vectors",
]


class FilterdError(Exception):
    """The work failed. The message is shown to the user: name the cause and the mend."""

    field: str | None = None
    """The option or the form's field that is at fault."""
    advice: str = ""
    """The mend, where it is given apart from the `reason`, so that the page can give its own."""

    def __init__(self, *reason: object, field: str | None = None, advice: str = "") -> None:
        super().__init__(*reason)
        self.field, self.advice = field, advice

    def __str__(self) -> str:
        return f"{super().__str__()} {self.advice}" if self.advice else super().__str__()

    @cached_property
    def reason(self) -> str:
        return super().__str__() if self.advice else str(self)


class UsageError(FilterdError):
    """The call or the config is wrong."""


class Unavailable(FilterdError):
    """The other end is down or busy. The host backs off and tries again."""

    def __init__(self, message: str, retry_after: timedelta | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Postponed(Unavailable):
    """A sink cannot handle this pick now, but may others. The host goes on with them, and then backs off."""


class Gone(FilterdError):
    """The source has closed for good. The host pauses it until its options change."""


class Obsolete(FilterdError):
    """A delivery no longer makes sense. The host drops it without complaint."""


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
    """It is bulk mail that names the user beside a list or other people, or in a reply."""
    from_user: bool = False
    is_reply: bool = False
    transactional: bool = False
    """It is marked as automatic or urgent, or holds an invitation or a document."""
    form: int = 0
    """The same for messages that were put together in the same way."""
    starred: bool = False
    """The user starred it before it was read."""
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
    """Values that learners and rules can use: `sender`, `list`, `site` and `tag`."""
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


GestureKind: TypeAlias = Literal["show", "open", "read", "unread", "clear", "save", "unsave", "keep"]


@dataclass(frozen=True, kw_only=True)
class Gesture:
    """Something the user did with an item that judges nothing."""

    item: str
    """An `Item.id` of this source, or a `Pick.ref`. One that is not stored is ignored."""
    kind: GestureKind
    """One of:

    show: it was in a list that the user saw.
    open: the user looked at it, and it stays in the inbox.
    read: an app marked it read, which opens and clears it. Many at once are only cleared.
    clear: it was archived, deleted or marked done.
    unread: it is back in the inbox.
    save, unsave: it joins or leaves the saved items.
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
    unseen: Literal["some", "much"] | None = None
    """With some folders unseen, replies and old mail stay for now. With the inbox or sent mail, all mail does."""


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
    """Those that picked it, likeliest first. Empty only for mail on its way to a mail sink's `rest`."""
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


@dataclass(frozen=True, kw_only=True)
class Response:
    url: str
    """Where the answer came from, after redirects."""
    status: int
    headers: Mapping[str, str]
    """With names in lower case."""
    body: bytes
    moved_permanently: bool = False


class Http(Protocol):
    def request(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        found_at: str | None = None,
        allow: Sequence[int] = (),
    ) -> Response:
        """Fetch within the user's limits. A status of 400 or more raises, unless it is in `allow`.

        For a URL that the user did not give, pass the user's URL that led to it as `found_at`:
        private addresses are then refused, unless that URL is there too.
        """


_Given = TypeVar("_Given")
_Result = TypeVar("_Result")


class Context(Protocol):
    """What the host gives to a source or sink."""

    name: str
    log: logging.Logger
    state: State
    """Changes made while yielding items or feedback are stored together with them; others at once."""
    folder: Path
    """A private folder for this plugin's files. It may not exist yet."""

    @property
    def http(self) -> Http: ...

    def now(self) -> datetime: ...

    def ago(self, age: timedelta) -> datetime:
        """Like `now() - age`, for removing things: a leap of the clock does not make them look older."""

    def parse(
        self, function: Callable[[_Given], _Result], inputs: Iterable[_Given]
    ) -> Iterator[_Result | FilterdError]:
        """Call a pure function on each input in a worker process, under a cap on CPU time and memory.

        The work starts at once, on all cores, and the results come in order. An input on which the function
        raises, or passes the cap, gives a FilterdError in place of its result. The function must be a module's
        own, or a `partial` of one; inputs and results are pickled.
        """

    def secret(self, name: str) -> str:
        """Read the option `<name>_command`, `<name>_file` or `<name>_credential`, whichever is set."""

    def interests(self) -> Mapping[int, str]:
        """The names of the interests, by a number that survives renaming."""

    def account(self) -> Source[Any]:
        """The source named by a sink's `account` option. The two never run at the same time."""

    def recall(self, item_id: str) -> Item | None:
        """An item that this source has yielded before, or None. One that was pruned has only its ID."""

    def describe(self, title: str) -> None:
        """Give the source a title."""

    def moved_to(self, url: str | None) -> None:
        """Say where the source has moved for good, for lists and exports. None means that it has not."""

    def poll_again(self, after: timedelta) -> None:
        """Suggest when to fetch next. Zero means that more is waiting."""

    def progress(self, done: int, total: int) -> None:
        """Report how much of the backlog has been read."""

    def warn(self, key: str, text: str | None) -> None:
        """Show trouble in `status` and tell the user once per key. None clears it."""

    def near_misses(self, since: datetime, limit: int) -> Sequence[Pick]:
        """The best items that fell short of a threshold."""

    def question(self) -> Pick | None:
        """One item whose judgment would be worth much, if there is one. It stays the same for a day."""

    def left_for_later(self, since: datetime) -> Mapping[str, int]:
        """How many unpicked messages were moved out of the inbox, by sender, the busiest first."""

    def troubles(self) -> Sequence[str]:
        """A line for each source that is failing."""

    def links(self, pick: Pick) -> Mapping[str, str]:
        """Web addresses that judge the pick, by label. There are none unless the user has a public one."""


Cursor: TypeAlias = dict[str, Any]

ConfigT = TypeVar("ConfigT", bound="Config")


class _Plugin(Generic[ConfigT]):
    def __init__(self, config: ConfigT, context: Context) -> None:
        self.config = config
        self.context = context

    def feedback(self) -> Iterable[Feedback | Gesture | Sent | Survey]:
        """Optional: what the user has done since the last call, oldest first."""
        return ()

    def check(self) -> Iterable[str]:
        """Optional: test the set-up for `filterd doctor`, changing nothing. Yield findings, raise faults."""
        return ()

    def close(self) -> None:
        """Optional: let go of connections."""


class Source(_Plugin[ConfigT], ABC):
    """Subclass `Source[YourConfig]` and write `fetch`."""

    @abstractmethod
    def fetch(self, cursor: Cursor) -> Iterable[Item]:
        """Yield items, and note in `cursor` how far you have come.

        The cursor starts empty and holds JSON data. It is stored together with the items yielded so far,
        so never move it past an item that you have not yielded. Yielding an item twice is harmless.
        """

    def wait(self) -> bool:
        """Optional: block until something may be new, then return True. Runs on a thread of its own."""
        return False


class Sink(_Plugin[ConfigT], ABC):
    """Subclass `Sink[YourConfig]` and write `deliver`."""

    batch_size: int = 1
    """The most picks that one call of `deliver` takes."""
    per_interest: bool = False
    """True if each interest has a place of its own. A pick that a daily limit held back for one of its
    interests then comes a second time, with the same key and that interest added."""

    @abstractmethod
    def deliver(self, picks: Sequence[Pick]) -> None:
        """Deliver them all, or raise. After a crash the same picks come again, with the same keys."""

    def ready(self, waiting_since: datetime) -> bool:
        """Optional: return False to let picks gather. The oldest has waited since then."""
        return True

    def maintain(self) -> None:
        """Optional: housekeeping. Runs before deliveries, when the interests change, and hourly."""

    def preview(self, pick: Pick) -> str:
        """Optional: say what `deliver` would do, changing nothing."""
        return "deliver"

    def announce(self, notice: Notice) -> bool:
        """Optional: tell the user of trouble, and return True."""
        return False

    def take_back(self, pick: Pick) -> None:
        """Optional: reverse a delivery whose journal has an `action`. `Obsolete` if the user has seen to it."""
        raise FilterdError(f"The sink {self.context.name} cannot take a delivery back.")

    def retract(self, pick: Pick) -> None:
        """Optional: the user has rejected a delivered pick somewhere else, so take it out of sight.

        It comes with the delivery's journal, and comes again after a crash or `Unavailable`.
        """

    def forget(self, refs: Sequence[str]) -> None:
        """Optional: the user is erasing these items, so take them out of any files that the sink keeps."""


RESTORED = "restored"
"""Set in a source's state when a backup is restored, since filterd may have acted after it was taken."""


@runtime_checkable
class Discovers(Protocol):
    """A source that can find a feed from a site's address, for `feed add`."""

    def discover(self) -> str | None:
        """The address of the feed that the configured page points to."""


@runtime_checkable
class HasFolders(Protocol):
    """A source whose folders can serve as examples, for `--from-folder` and `evaluate`."""

    def own_folders(self) -> list[str]:
        """The folders that the user files into, and the inbox."""

    def newest_in(self, folder: str, limit: int) -> Iterable[Item]: ...


@runtime_checkable
class LogsIn(Protocol):
    """A source that needs the user at the terminal once, for `filterd login`."""

    def login(self, say: Callable[[str], None], ask: Callable[[str], str]) -> None: ...
