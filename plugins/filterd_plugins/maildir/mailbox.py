"""A tree of Maildirs."""

import email.utils
import os
import re
import secrets
import shutil
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from email.message import Message
from pathlib import Path
from typing import Literal

from filterd.api import FilterdError, State, Unavailable
from filterd.kit import mail
from filterd_plugins.mail.mailbox import (
    DELETED,
    SEEN,
    STAR,
    Folder,
    FolderState,
    Letter,
    Mailbox,
    Refused,
    role_by_name,
)
from filterd_plugins.maildir.numbering import MAX_HEADER, Listing, change_token

_PARTS = ("tmp", "new", "cur")
_FLAGS = {"F": STAR, "T": DELETED, "S": SEEN}
_INFO = re.compile(r"[:;!]2,([^:;!]*)$")
_MAX_READ = 2_000_000
_SENDERS_LEEWAY = 30 * 86400
_SYNCHRONISED = (".mbsyncstate", ".uidvalidity", ".isyncuidmap.db")


class MaildirMailbox(Mailbox):
    def __init__(self, root: Path, layout: str | None, state: State) -> None:
        self._root = root
        self._layout = layout
        self._state = state
        self._paths: dict[str, Path] = {}
        self._open = root
        self._numbered: Listing | None = None
        self._kept: dict[tuple[Path, int], Listing] | None = None
        """While filing, the listings by folder and epoch. A poll lists afresh, and so finds what they missed."""

    @contextmanager
    def session(self, *, filing: bool = False) -> Iterator[None]:
        self._kept = self._kept or {} if filing else None
        try:
            self._paths = self._find_folders()
            yield
        except OSError as error:
            raise Unavailable(f"Cannot use {error.filename or self._root}: {error.strerror}.") from None

    def close(self) -> None:
        self._numbered = self._kept = None

    def folders(self) -> list[Folder]:
        return [Folder(name, role_by_name(name.split("/"))) for name in self._paths]

    def folder_name(self, parent: str, leaf: str) -> str:
        levels = [level for level in [*parent.split("/"), leaf] if level]
        if self._dotted:
            return "/".join(level.replace(".", "_") for level in levels)
        return "/".join(
            f"{level}_" if level in _PARTS or level.startswith(".") else level for level in levels
        )

    def open(self, folder: str, *, writable: bool = False) -> FolderState:
        if folder not in self._paths:
            raise Refused(f"There is no folder {folder} in {self._root}.", "gone")
        self._open, self._numbered = self._paths[folder], None
        with _refusing(f"Cannot open the folder {folder}"):
            return self._status()

    def _status(self) -> FolderState:
        epoch, change = _epoch(self._open), change_token(self._open)
        head = self._state.get(f"maildir:{epoch}")
        if not change or not head or head["change"] != change:
            fresh = {"change": change, "next": self._listing.next_uid, "size": len(self._listing.files)}
            if fresh != head and self._kept is None:
                self._state.set(f"maildir:{epoch}", fresh)
            head = fresh
        past = (self._open / "new").stat().st_mtime
        return FolderState(epoch=epoch, next_uid=head["next"], size=head["size"], change=change, past=past)

    def uids(self, first: int, last: int) -> list[int]:
        if first > last:
            return []
        return self._undeleted(self._listing.between(first, last))

    def _undeleted(self, uids: list[int]) -> list[int]:
        return [uid for uid in uids if "T" not in _info(self._listing.files[uid])]

    def keywords(self) -> set[str]:
        return set()

    def with_flag(self, flag: str, first: int = 1) -> list[int]:
        listing = self._listing
        return [
            uid
            for uid in listing.between(first, listing.next_uid)
            if _flags(listing.files[uid]) & {flag, DELETED} == {flag}
        ]

    def with_header(self, name: str, value: str, first: int = 1) -> list[int]:
        return self._undeleted(self._listing.with_header(name, value, first))

    def fetch(self, uids: Sequence[int]) -> tuple[list[Letter], list[int]]:
        letters, withheld = [], []
        for uid in sorted(uids):
            try:
                if uid in self._listing.files and not self._path(uid).exists():
                    # A change of flags renames the file.
                    self._listing.read()
                if uid in self._listing.files and not self._path(uid).is_dir():
                    letters.append(self._letter(uid))
            except OSError:
                withheld.append(uid)
        return letters, withheld

    def _letter(self, uid: int) -> Letter:
        with self._path(uid).open("rb") as file:
            header, body = mail.split(file.read(MAX_HEADER + mail.FINGERPRINT_BYTES))
            facts = os.fstat(file.fileno())
        parsed = mail.parse_header(header)
        return Letter(
            uid=uid,
            header=header,
            start=body[: mail.FINGERPRINT_BYTES],
            flags=_flags(self._listing.files[uid]),
            arrived=_arrival(parsed, facts.st_mtime),
            size=facts.st_size,
            parsed=parsed,
        )

    def readable(self, letters: Sequence[Letter]) -> dict[int, bytes]:
        messages = {}
        for letter in letters:
            with suppress(KeyError, OSError), self._path(letter.uid).open("rb") as file:
                messages[letter.uid] = file.read(_MAX_READ)
        return messages

    def create(self, folder: str) -> None:
        path = self._paths.get(folder) or self._path_for(folder)
        with _refusing(f"Cannot create the folder {folder}"):
            # cur/ comes last, since it is what marks a folder as complete.
            for part in _PARTS:
                (path / part).mkdir(mode=0o700, parents=True, exist_ok=True)
        self._paths[folder] = path

    def can_rename(self, folder: str) -> bool:
        """mbsync pairs folders by name, and fails for good on one that has changed it."""
        return not any((self._paths[folder] / name).exists() for name in _SYNCHRONISED)

    def rename(self, folder: str, new_name: str) -> None:
        target = self._path_for(new_name)
        with _refusing(f"Cannot rename the folder {folder} to {new_name}"):
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._paths[new_name] = self._paths[folder].rename(target)
        del self._paths[folder]

    def append(self, folder: str, message: bytes) -> None:
        self._deliver(folder, "new/", lambda path: path.write_bytes(message.replace(b"\r\n", b"\n")))

    def copy(self, uid: int, folder: str) -> None:
        self._deliver(folder, self._listing.files[uid], lambda path: shutil.copy2(self._path(uid), path))

    def move(self, uid: int, folder: str) -> None:
        name = _fresh_name(self._listing.files[uid])
        with (
            _refusing(f"Cannot move to {folder}"),
            self._listing.changing(removing=uid),
            self._adding(folder, name),
        ):
            self._path(uid).rename(self._paths[folder] / name)

    def expunge(self, uid: int) -> None:
        with _refusing("Cannot remove a message"), self._listing.changing(removing=uid):
            self._path(uid).unlink()

    def keeps_keywords(self, folder: str) -> bool:
        """Mail programs do not agree on any."""
        return False

    def set_flag(self, uid: int, flag: str, present: bool) -> None:
        raise Refused("filterd changes no flags in a Maildir.")

    @property
    def _listing(self) -> Listing:
        if self._numbered is None:
            listing = self._listing_of(self._open)
            if not listing.is_current:
                listing.read()
            self._numbered = listing
        return self._numbered

    def _listing_of(self, path: Path) -> Listing:
        listing = Listing(path, self._state, f"files:{(epoch := _epoch(path))}")
        return listing if self._kept is None else self._kept.setdefault((path, epoch), listing)

    def _adding(self, folder: str, name: str) -> AbstractContextManager[None]:
        return self._listing_of(self._paths[folder]).changing(adding=name)

    def _path(self, uid: int) -> Path:
        return self._open / self._listing.files[uid]

    @property
    def _dotted(self) -> bool:
        if self._layout:
            return self._layout == "maildir++"
        others = [
            path.relative_to(self._root).parts[0] for path in self._paths.values() if path != self._root
        ]
        return any(name.startswith(".") for name in others) if others else True

    def _path_for(self, folder: str) -> Path:
        return self._root / ("." + folder.replace("/", ".") if self._dotted else folder)

    def _find_folders(self) -> dict[str, Path]:
        found = {}
        for directory, children, _ in os.walk(self._root):
            path = Path(directory)
            if {"cur", "new"} <= set(children):
                name = "/".join(path.relative_to(self._root).parts)
                name = name[1:].replace(".", "/") if name.startswith(".") else name
                found["INBOX" if name.upper() in ("", "INBOX") else name] = path
            children[:] = sorted(child for child in children if child not in _PARTS)
        if not found:
            raise FilterdError(
                f"{self._root} is not a Maildir and holds none: no folder there has cur/ and new/."
            )
        return found

    def _deliver(self, folder: str, like: str, write: Callable[[Path], object]) -> None:
        """Written in tmp/ and then renamed, so that no reader meets half a message."""
        name = _fresh_name(like)
        partial = self._paths[folder] / "tmp" / Path(name).name
        with _refusing(f"Cannot add a message to {folder}"):
            try:
                partial.touch(0o600)
                write(partial)
                with partial.open("rb") as file:
                    os.fsync(file.fileno())
                with self._adding(folder, name):
                    partial.rename(self._paths[folder] / name)
            finally:
                partial.unlink(missing_ok=True)


@contextmanager
def _refusing(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # A file that has vanished was renamed by a mail app, and turns up again in the next listing.
        kind: Literal["later", "never"] = "later" if isinstance(error, FileNotFoundError) else "never"
        raise Refused(f"{what}: {error.strerror}.", kind) from None


def _epoch(folder: Path) -> int:
    """The directory itself, which keeps it through a rename."""
    return (folder / "cur").stat().st_ino


def _arrival(message: Message, written: float) -> float:
    """A file is written when it is synchronised, which may be years after the message arrived."""
    if mail.OWN_HEADER not in message:
        # The topmost Received is the user's own server's. Date is the sender's, whose clock may be off.
        for name, leeway in (("received", 0), ("date", _SENDERS_LEEWAY)):
            with suppress(ValueError, OverflowError):
                text = mail.raw_header(message, name).rpartition(";")[2].strip()
                stated = email.utils.parsedate_to_datetime(text).timestamp()
                return stated if stated < written - leeway else written
    return written


def _info(name: str) -> str:
    return found[1] if (found := _INFO.search(name)) else ""


def _flags(name: str) -> frozenset[str]:
    return frozenset(_FLAGS[letter] for letter in _info(name) if letter in _FLAGS)


def _fresh_name(like: str) -> str:
    """The same subfolder and flags under a new name: mbsync's UID in the old one belongs to the old folder."""
    host = re.sub(r"\W", "_", socket.gethostname())
    info = found[0] if (found := _INFO.search(like)) else ""
    return f"{like.partition('/')[0]}/{int(time.time())}.R{secrets.token_hex(8)}.{host}{info}"
