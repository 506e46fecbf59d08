"""What the host does for a source or sink."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from filterd.api.errors import FilterdError
from filterd.api.items import Item
from filterd.api.picks import Pick, State

if TYPE_CHECKING:
    from filterd.api.plugins import Source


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

    def unseen(self, item_ids: Iterable[str]) -> list[str]:
        """Those that this source has never yielded, each once and in order. It is quick for many thousands."""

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

    def keeping_links(self, since: datetime) -> Mapping[str, str]:
        """For those senders, web addresses that keep their mail in the inbox. None without a public address."""

    def troubles(self) -> Sequence[str]:
        """A line for each source that is failing."""

    def links(self, pick: Pick) -> Mapping[str, str]:
        """Web addresses that judge the pick, by label. There are none unless the user has a public one."""
