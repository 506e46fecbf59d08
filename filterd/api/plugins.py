"""The classes that sources and sinks derive from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeAlias, TypeVar, runtime_checkable

from filterd.api.context import Context
from filterd.api.errors import FilterdError
from filterd.api.feedback import Feedback, Gesture, Sent, Survey
from filterd.api.items import Item
from filterd.api.picks import Notice, Pick

if TYPE_CHECKING:
    from filterd.api.config import Config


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
    in_place: bool = False
    """True if it marks the items of the source that its option `account` names, and so is given only those.

    A pick that was cut from one, or that came from another source too, comes as that item. With the option `rest`
    set, new items that no interest picked come as well, with no interests.
    """

    @abstractmethod
    def deliver(self, picks: Sequence[Pick]) -> None:
        """Deliver them all, or raise. After a crash the same picks come again, with the same keys."""

    def ready(self, waiting_since: datetime) -> bool:
        """Optional: return False to let picks gather. The oldest has waited since then."""
        return True

    def idle(self) -> None:
        """Optional: runs every few minutes while no pick is waiting."""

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
        """Optional: the user is erasing these items, so take them out of any files that the sink keeps.

        `refs` has the `Pick.ref` of each and, unless it is a feed, the name of their source.
        """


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
