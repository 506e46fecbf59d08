"""What the source, the sink and the watcher need from a store of mail."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from email.message import Message
from functools import cached_property
from typing import Literal

from filterd.kit import mail

STAR = "\\flagged"
DELETED = "\\deleted"
MAX_TEXT_BYTES = 262_144
"""How much of a message's text is read. Attachments never are."""
OWN = "own:"

Role = Literal["inbox", "junk", "sent", "trash", "drafts", "archive", "all", "view"]


@dataclass(frozen=True)
class Folder:
    name: str
    role: Role | None = None


@dataclass(frozen=True, kw_only=True)
class Status:
    epoch: int
    """UIDs mean nothing once this has changed."""
    next_uid: int
    size: int
    change: str | None
    """Differs after any change to the folder; None if the server cannot tell."""


@dataclass(frozen=True, kw_only=True)
class Letter:
    """The start of a message: enough to tell which one it is."""

    uid: int
    header: bytes
    start: bytes
    flags: frozenset[str]
    """In lower case."""
    arrived: float
    size: int
    thread: str | None = None
    """Set where the server's own apps act on whole threads."""

    @cached_property
    def message(self) -> Message:
        return mail.parse_header(self.header)

    @cached_property
    def key(self) -> str:
        if ref := mail.raw_header(self.message, mail.OWN_HEADER):
            return OWN + ref
        return mail.fingerprint(self.message, self.start)

    @property
    def is_whole(self) -> bool:
        return len(self.start) < mail.FINGERPRINT_BYTES


class Mailbox(ABC):
    """Methods that take UIDs work on the folder last opened. Nothing here sets \\Seen."""

    downloaded = 0
    """Bytes read from a server, which may ration them."""
    can_move = True
    can_remove = True

    @abstractmethod
    def session(self) -> AbstractContextManager[None]:
        """Wraps every use: connects, and turns failures into filterd's errors."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def folders(self) -> list[Folder]: ...

    @abstractmethod
    def folder_name(self, parent: str, leaf: str) -> str:
        """`parent` separates its levels with "/". `leaf` stays one level, whatever it contains."""

    @abstractmethod
    def open(self, folder: str, *, writable: bool = False) -> Status: ...

    @abstractmethod
    def uids(self, first: int, last: int) -> list[int]:
        """Ascending, without messages that are marked as deleted."""

    @abstractmethod
    def keywords(self) -> set[str]:
        """Those in use, in lower case."""

    @abstractmethod
    def with_flag(self, flag: str) -> list[int]: ...

    @abstractmethod
    def with_header(self, name: str, value: str) -> list[int]: ...

    @abstractmethod
    def letters(self, uids: Sequence[int]) -> list[Letter]:
        """Ascending. Those that are gone or cannot be fetched are left out."""

    @abstractmethod
    def readable(self, letters: Sequence[Letter]) -> dict[int, bytes]:
        """By UID, messages that have the text of these longer ones and need not have their attachments."""

    @abstractmethod
    def create(self, folder: str) -> None:
        """Make the folder if it is missing, and subscribe to it."""

    @abstractmethod
    def rename(self, folder: str, new_name: str) -> None: ...

    @abstractmethod
    def append(self, folder: str, message: bytes) -> None: ...

    @abstractmethod
    def copy(self, uid: int, folder: str) -> None: ...

    @abstractmethod
    def move(self, uid: int, folder: str) -> None: ...

    @abstractmethod
    def remove(self, uid: int) -> None:
        """Remove this one message for good."""

    @abstractmethod
    def require_keywords(self, folder: str) -> None:
        """Raises, saying what to do instead, if the folder cannot store keywords."""

    @abstractmethod
    def set_keyword(self, uid: int, keyword: str, present: bool) -> None: ...

    def newest(self, below: int, count: int) -> list[int]:
        """The highest UIDs under a bound, descending. UIDs can be sparse, so the search widens."""
        span = 2 * count
        while len(found := self.uids(max(below - span, 1), below - 1)) < count and span < below:
            span *= 8
        return found[::-1][:count]

    def find(self, key: str, uids: Iterable[int]) -> Letter | None:
        uids = list(uids)
        for start in range(0, len(uids), 100):
            for letter in self.letters(uids[start : start + 100]):
                if letter.key == key and DELETED not in letter.flags:
                    return letter
        return None


_ROLE_BY_NAME: dict[str, Role] = {
    **dict.fromkeys(
        ("junk", "spam", "junk email", "junk e-mail", "junk-e-mail", "bulk", "bulk mail"), "junk"
    ),
    **dict.fromkeys(
        ("sent", "sent items", "sent messages", "sent mail", "gesendet", "gesendete elemente"), "sent"
    ),
    **dict.fromkeys(("trash", "deleted", "deleted items", "deleted messages", "bin"), "trash"),
    **dict.fromkeys(("drafts", "outbox"), "drafts"),
    "archive": "archive",
    "all mail": "all",
}


def role_by_name(levels: Sequence[str]) -> Role | None:
    """For servers that do not mark their special folders."""
    names = [level.lower() for level in levels]
    if names == ["inbox"]:
        return "inbox"
    at_top = len(names) == 1 or (len(names) == 2 and (names[0] == "inbox" or names[0].startswith("[")))
    return _ROLE_BY_NAME.get(names[-1]) if at_top else None
