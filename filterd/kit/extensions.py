"""Further things that a source may be able to do. Commands look for these methods."""

from collections.abc import Callable, Iterable
from typing import Protocol, runtime_checkable

from filterd.api import Item

RESTORED = "restored"
"""Set in a source's state when a backup is restored, since filterd may have acted after it was taken."""


@runtime_checkable
class Discovers(Protocol):
    def discover(self) -> str | None:
        """The address of the feed that the configured page points to."""


@runtime_checkable
class HasFolders(Protocol):
    def own_folders(self) -> list[str]:
        """The folders that the user files into, and the inbox."""

    def newest_in(self, folder: str, limit: int) -> Iterable[Item]: ...


@runtime_checkable
class LogsIn(Protocol):
    def login(self, say: Callable[[str], None], ask: Callable[[str], str]) -> None: ...
