"""The records that the store, the engine and the shells pass around. Times are Unix seconds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from pydantic import Field

from filterd.api import Item, Roundup
from filterd.api.config import OwnConfig

DAY = 86400.0
INBOX_DAYS = 14
STORY_DAYS = 14
"""The same text after longer than this is news again."""
DEFAULT_LEARNER = "logistic-rocchio"
EXAMPLE = "example"
"""The origin of the judgments that `--like` and `--from-folder` make."""
ANSWER = "teach"
"""The origin of the judgments that answer a question."""
FOLLOWING = "follow this thread"
"""Stands as the rule of a reply that was picked for its thread's sake."""

EXAMPLE_FILES = "(examples)"
"""The source of the files that were given with `--like`."""
IMPORTED = "(imported)"
"""The source of the saved items that came from other programs."""
_ALL_FEEDS = "FEEDS"
"""No case-folded name can be this."""

RuleField = Literal["sender", "list", "author", "site", "tag", "phrase", "query"]
DeliveryState = Literal[
    "pending", "done", "obsolete", "parked", "reverting", "reverted", "retracting", "retracted"
]
"""The user asks for a delivery to be reverted; rejecting its item has it retracted."""
StateName = Literal["picked", "unread", "shown", "opened", "cleared", "saved", "relevant", "irrelevant"]


class Clock(Protocol):
    def __call__(self) -> float:
        """The date by the wall clock, which may be wrong and may be set either way at any moment."""

    def ago(self, seconds: float) -> float:
        """What was given an earlier date than this is that old, however the clock was set meanwhile."""

    def recent(self, seconds: float) -> list[tuple[float, float]]:
        """The ranges of dates that were given out in so many seconds until now, as nearly as can be told."""

    def in_the_past(self, date: float) -> float:
        """The date, or if that lies ahead, the moment at which the clock was set back."""

    def note(self, *, used: bool = False) -> None:
        """Keep a reading, for `ago`. It is `used` if something whose age will matter is about to be dated."""


def as_label(text: str | None) -> str | None:
    """One short line, for the title or folder of a source."""
    return "".join(filter(str.isprintable, " ".join((text or "").split())))[:200] or None


def names_of_source(name: str, title: str | None, folder: str | None, plugin: str) -> frozenset[str]:
    """All that takes a source in, case-folded: its name and title, its folder and their parents, and "feeds"."""
    path = folder.split("/") if folder else []
    folders = ("/".join(path[: depth + 1]) for depth in range(len(path)))
    return frozenset(
        [*map(str.casefold, (name, title or name, *folders)), *[_ALL_FEEDS] * (plugin == "feed")]
    )


def scope_name(typed: str) -> str:
    """As `names_of_source` has it. Only "feeds" spelled just so is all feeds, and a folder called that is "feeds/"."""
    return {"feeds": _ALL_FEEDS, "feeds/": "feeds"}.get(typed) or typed.casefold()


def names_of_feed(item: Item) -> set[str]:
    """The same for the feed that an item names, where one source carries many."""
    return {
        name
        for feed in item.facets.get("feed", ())
        for folder in item.facets.get("folder") or [""]
        for name in names_of_source(feed, None, folder, "feed")
    }


class Rule(OwnConfig):
    verdict: Literal["always", "never"]
    field: RuleField
    value: str = Field(min_length=1, max_length=1000)

    def __str__(self) -> str:
        return f"{self.verdict} {self.field}:{self.value}"


class InterestOptions(OwnConfig):
    eagerness: float = Field(default=2.0, ge=0.01, le=100)
    """How many wrong picks one right pick is worth."""
    sources: tuple[str, ...] = ()
    learner: str = DEFAULT_LEARNER
    per_day: int | None = Field(default=None, ge=1)
    half_life_days: float | None = Field(default=365, gt=0)
    rules: tuple[Rule, ...] = ()
    personal_mail: bool = False
    must: str | None = None
    """A query. The model has a say only on what matches it."""
    everything: bool = False
    """It starts by picking all, and learns what to leave out."""


PartKind = Literal["wanted", "example", "excluded", "everything"]


class Part(NamedTuple):
    """One thing that a description says."""

    kind: PartKind
    words: str = ""
    author: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, [self.words, self.author and f"by {self.author}"]))


@dataclass(frozen=True, kw_only=True)
class Interest:
    id: int
    name: str
    description: str
    options: InterestOptions
    paused: bool
    revision: int
    """Rises with every change that makes the profile stale."""
    neighbours: Sequence[int]
    welcomed: int
    """The last item that was searched for backlog matches."""
    reading: Sequence[Part] | None = None
    """Of the description. None until the backlog has been searched."""
    mutes: Sequence[str] = ()
    """The queries that are muted, which are the same for every interest."""

    @property
    def threshold(self) -> float:
        return 1 / (1 + self.options.eagerness)

    @property
    def about(self) -> str:
        if self.options.everything and not self.description:
            return "(everything)"
        return self.description or "; ".join(map(str, self.options.rules)) or "(by examples)"


@dataclass(frozen=True, kw_only=True)
class Mute:
    id: int
    query: str
    added: float
    seconds: float | None
    """How long it lasts. None is for good, and 0 that it has ended."""
    after: int
    """The last item that arrived before it."""


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """A source or a sink, with its schedule and health."""

    id: int
    kind: Literal["source", "sink"]
    name: str
    type: str
    options: dict[str, Any] | None
    """None where the config holds them."""
    moved_to: str | None
    """The address that a feed has moved to for good."""
    title: str | None
    folder: str | None
    active: bool
    cursor: dict[str, Any]
    backlog_read: bool
    progress: list[int] | None
    due: float
    held_until: float
    """The server asked not to be contacted before this."""
    tried: float | None
    succeeded: float | None
    failures: int
    error: str | None
    gone: bool

    @property
    def label(self) -> str:
        return self.title or self.name

    @property
    def is_feed(self) -> bool:
        return self.type == "feed"

    @property
    def in_config(self) -> bool:
        """False for a feed that was added by command, which the store alone knows."""
        return self.options is None

    def waits(self, until: float, now: float) -> bool:
        """A last try in the future means that the clock was set back, and then nothing waits."""
        return (self.tried or 0) - 60 <= now < until

    @property
    def names(self) -> frozenset[str]:
        return names_of_source(self.name, self.title, self.folder, self.type)

    def is_among(self, names: Sequence[str], item: Item | None = None) -> bool:
        """Whether a scope takes in this source, or the feed of that item of it. An empty one takes all."""
        if not names:
            return True
        return not self.names.union(names_of_feed(item) if item else ()).isdisjoint(map(scope_name, names))


@dataclass(frozen=True, kw_only=True)
class Stored:
    """An item in the store."""

    id: int
    item: Item
    source: int
    source_name: str
    source_title: str
    source_names: frozenset[str]
    """As `Endpoint.names`."""
    arrived: float
    story: int
    """The first item that told the same story; usually this one."""
    thread: int | None = None
    roundup: Roundup | None = None
    """What it was cut from, if it is a clipping."""
    is_split: bool = False
    """True for a roundup, whose clippings are scored and counted in its place."""


@dataclass(frozen=True, kw_only=True)
class Decision:
    item: int
    interest: int
    probability: float
    """At the time of deciding."""
    picked: bool
    rule: str | None = None
    from_backlog: bool = False
    risen: bool = False
    """It was a near miss until a judgment or an edit raised it."""
    words: str = ""
    """Those that spoke most for a pick, to show with it."""
    standard_score: float | None = None
    """The learner's own, at the time of deciding."""
    withdrawn: bool = False
    rejected: bool = False
    """Its story, or its thread so far, was judged irrelevant to this interest."""

    @property
    def outright(self) -> bool:
        """An `always` rule picked it."""
        return self.rule not in (None, FOLLOWING)


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A line in a list of picks or near misses."""

    id: int
    title: str
    url: str | None
    interest: str
    probability: float
    """Under the current profile."""
    source: str
    published: float
    picked: float
    rule: str | None
    relevant: bool | None
    done: bool
    waiting: bool
    """Held back from the sinks by a daily limit."""
    duplicates: int
    guess: bool = False
    """No judgment backs the probability yet."""
    messages: int = 1
    """How many picks of its thread the line stands for."""


@dataclass(frozen=True, kw_only=True)
class Judgment:
    item: int
    title: str
    url: str | None
    interest: str
    relevant: bool
    origin: str
    at: float


@dataclass(frozen=True, kw_only=True)
class ReadingState:
    """When the reader first did each thing to an item. None where they have not, or have taken it back."""

    shown: float | None = None
    opened: float | None = None
    cleared: float | None = None
    saved: float | None = None
    changed: float | None = None
    """When it was last opened, cleared, saved or any of that taken back."""


@dataclass(frozen=True, kw_only=True)
class Search:
    """Which stored items to list. Every condition that is given must hold."""

    query: str = ""
    interest: int | None = None
    """It picked them, or they were judged for it."""
    scope: Sequence[str] = ()
    """Names of sources, feeds or folders."""
    since: float | None = None
    until: float | None = None
    """These two go by the date of publication."""
    state: StateName | None = None
    private: bool | None = None
    order: Literal["newest", "saved", "changed"] = "newest"
    """By arrival, or by that time in their `ReadingState`; the latest comes first."""


@dataclass(frozen=True, kw_only=True)
class Delivery:
    id: int
    sink: int
    item: int
    interests: list[int]
    probability: float
    state: DeliveryState
    journal: dict[str, Any]
    attempts: int
    error: str | None
    created: float
    finished: float | None
    pruned: dict[str, Any] | None = None
    """The `source`, `key` and `title` of its item, once that has been pruned."""


@dataclass(frozen=True, kw_only=True)
class AppLogin:
    """Lets one feed app in."""

    id: int
    name: str
    password_hash: str
    mail: bool
    """Whether it sees picks from mail."""
    created: float
    used: float | None
