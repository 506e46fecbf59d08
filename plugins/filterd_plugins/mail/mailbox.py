"""What the source, the sink and the watcher need from a store of mail."""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from email.message import Message
from functools import cached_property
from typing import Literal

from filterd.api import FilterdError
from filterd.kit import mail

STAR = "\\flagged"
SEEN = "\\seen"
DELETED = "\\deleted"
MAX_TEXT_BYTES = 262_144
"""How much of a message's text is read. Attachments never are."""
OWN = "own:"
_SEARCHED_BY_KEY = 20_000
_AT_ONCE = 100
_ROUTING = ("received", "delivered-to", "x-original-to")
# Mail programs add these to their own copy of a message.
_BOOKKEEPING = re.compile(rb"(?im)^(x-tuid|x-uid|x-keywords|x-mozilla-[\w-]+|(x-)?status):.*\n")

Role = Literal["inbox", "junk", "sent", "trash", "drafts", "archive", "all", "view", "filed"]
"""`all` and `view` show messages of other folders. `filed` is an interest's folder that is not this home's."""


class Refused(FilterdError):
    """The server would not do one thing. It says nothing of the rest, nor of whether a message exists."""

    def __init__(self, message: str, kind: Literal["gone", "later", "never"] = "never") -> None:
        """`gone` is for a folder that does not exist, or is not the user's to open."""
        super().__init__(message)
        self.kind = kind


@dataclass(frozen=True)
class Folder:
    name: str
    role: Role | None = None

    @property
    def is_emptied(self) -> bool:
        """Servers and mail apps clear these out by themselves."""
        return self.role in ("junk", "trash")


@dataclass(frozen=True, kw_only=True)
class FolderState:
    epoch: int
    """UIDs mean nothing once this has changed."""
    next_uid: int
    size: int
    change: str | None
    """Differs after any change to the folder; None if the server cannot tell."""
    past: float | None = None
    """A moment that has passed by the clock that dates arrivals, if the folder gives one away."""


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
    parsed: Message | None = field(default=None, compare=False, repr=False)
    """The header, if the mailbox has had to parse it."""

    @cached_property
    def message(self) -> Message:
        return mail.parse_header(self.header) if self.parsed is None else self.parsed

    @cached_property
    def key(self) -> str:
        ref = mail.raw_header(self.message, mail.OWN_HEADER)
        return OWN + ref if ref else fingerprint(self.message, self.header, self.start)

    def is_same(self, other: "Letter") -> bool:
        """Stricter than the key, which twins share: they differ in how they were delivered."""
        return self._likeness == other._likeness

    def is_copy_of(self, other: "Letter") -> bool:
        """A copy keeps the date of arrival, which a second delivery does not."""
        return self.is_same(other) and self.arrived == other.arrived

    @property
    def route(self) -> str:
        """Names the way by which it was delivered, which every copy keeps and a twin does not share."""
        stops = [value for name, value in self.message.raw_items() if name.lower() in _ROUTING]
        return hashlib.blake2b(ascii("".join(stops).split()).encode(), digest_size=4).hexdigest()

    @property
    def _likeness(self) -> tuple[bytes, bytes, int]:
        return _BOOKKEEPING.sub(b"", self.header), self.start, self.size - len(self.header)

    @property
    def is_whole(self) -> bool:
        return len(self.start) < mail.FINGERPRINT_BYTES


def fingerprint(message: Message, header: bytes, body: bytes) -> str:
    try:
        return mail.fingerprint(message, body)
    except Exception:
        # Anyone can send mail, and no header may hold up the account.
        return hashlib.blake2b(header + body[: mail.FINGERPRINT_BYTES], digest_size=12).hexdigest()


class Mailbox(ABC):
    """Methods that take UIDs work on the folder last opened. Nothing here sets \\Seen.

    Any of them may raise `Refused`, or `Unavailable` when the whole account must wait.
    """

    downloaded = 0
    """Bytes read from a server, which may ration them."""
    can_move = True
    can_remove = True
    has_labels = False
    """Folders are Gmail's labels: a message that leaves one stays in All Mail."""

    @abstractmethod
    def session(self, *, filing: bool = False) -> AbstractContextManager[None]:
        """Wraps every use: connects, and turns failures into filterd's errors.

        Sessions for `filing` come one for each message, so they may reuse what the last one learned.
        """

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def folders(self) -> list[Folder]: ...

    @abstractmethod
    def folder_name(self, parent: str, leaf: str) -> str:
        """`parent` separates its levels with "/". `leaf` stays one level, whatever it contains."""

    @abstractmethod
    def open(self, folder: str, *, writable: bool = False) -> FolderState: ...

    @abstractmethod
    def uids(self, first: int, last: int) -> list[int]:
        """Ascending, without messages that are marked as deleted."""

    @abstractmethod
    def keywords(self) -> set[str]:
        """Those in use, in lower case."""

    @abstractmethod
    def with_flag(self, flag: str, first: int = 1) -> list[int]:
        """From a UID on. Messages that are marked as deleted have no other flag."""

    @abstractmethod
    def with_header(self, name: str, value: str, first: int = 1) -> list[int]:
        """From a UID on."""

    @abstractmethod
    def fetch(self, uids: Sequence[int]) -> tuple[list[Letter], list[int]]:
        """The letters, ascending, and the UIDs of those that exist but were withheld."""

    @abstractmethod
    def readable(self, letters: Sequence[Letter]) -> dict[int, bytes]:
        """By UID, messages that have the text of these longer ones and need not have their attachments.

        Those that are gone or withheld are left out.
        """

    @abstractmethod
    def create(self, folder: str) -> None:
        """Make the folder if it is missing."""

    @abstractmethod
    def rename(self, folder: str, new_name: str) -> None: ...

    @abstractmethod
    def append(self, folder: str, message: bytes) -> None: ...

    @abstractmethod
    def copy(self, uid: int, folder: str) -> None: ...

    @abstractmethod
    def move(self, uid: int, folder: str) -> None: ...

    @abstractmethod
    def expunge(self, uid: int) -> None:
        """Remove this one message for good. Only `removal.remove` may call it."""

    @abstractmethod
    def keeps_keywords(self, folder: str) -> bool: ...

    @abstractmethod
    def set_flag(self, uid: int, flag: str, present: bool) -> None:
        """A keyword, or DELETED."""

    def subscribe(self, folder: str) -> None:  # noqa: B027
        """Have mail apps show the folder, where they need to be told."""

    def can_rename(self, folder: str) -> bool:
        return True

    def parent_name(self, wanted: str, *, copying: bool) -> str:
        """Where the interests' folders can go."""
        return wanted

    def copy_moves(self, folder: str) -> bool | None:
        """Whether a copy to the folder takes the original away. None if only trying can tell."""
        return False

    @property
    def can_take_out(self) -> bool:
        """Whether a message can leave a folder: by a move, or by a copy and the original's removal."""
        return self.can_move or self.can_remove

    def has(self, folder: str) -> bool:
        return any(each.name == folder for each in self.folders())

    def letters(self, uids: Sequence[int]) -> Iterator[Letter]:
        """Ascending, and few at a time. One that is left out is gone."""
        uids = sorted(uids)
        for start in range(0, len(uids), _AT_ONCE):
            letters, withheld = self.fetch(uids[start : start + _AT_ONCE])
            if withheld:
                raise Refused("The server would not hand over a message.", "later")
            yield from letters

    def headers(self, uids: Sequence[int]) -> dict[int, Message]:
        """By UID. Those that are gone or withheld are left out."""
        return {letter.uid: letter.message for letter in self.fetch(uids)[0]}

    def with_key(self, folder: str, key: str, first: int) -> list[int]:
        """Among its newest, from a UID on. No server can search for a key, so each is read once and remembered."""
        status = self.open(folder)
        keys = self._keys.setdefault((folder, status.epoch), {})
        uids = self.uids(first, status.next_uid - 1)[-_SEARCHED_BY_KEY:]
        keys.update((each.uid, each.key) for each in self.letters([uid for uid in uids if uid not in keys]))
        return [uid for uid in uids if keys.get(uid) == key]

    @cached_property
    def _keys(self) -> dict[tuple[str, int], dict[int, str]]:
        return {}

    def newest(self, below: int, count: int) -> list[int]:
        """The highest UIDs under a bound, descending. UIDs can be sparse, so the search widens."""
        span = 2 * count
        while len(found := self.uids(max(below - span, 1), below - 1)) < count and span < below:
            span *= 8
        return found[::-1][:count]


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
