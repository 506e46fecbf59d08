"""A tree of Maildirs."""

import os
import re
import secrets
import shutil
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filterd.api import FilterdError, State, Unavailable
from filterd.kit import mail
from filterd_plugins.mail.mailbox import DELETED, STAR, Folder, Letter, Mailbox, Status, role_by_name
from filterd_plugins.maildir.numbering import Listing, change_token, number_files

_PARTS = ("tmp", "new", "cur")
_FLAGS = {"F": STAR, "T": DELETED, "S": "\\seen"}
_INFO = re.compile(r"[:;!]2,([^:;!]*)$")
_MAX_HEADER = 100_000
_MAX_READ = 2_000_000
_NO_KEYWORDS = 'A Maildir has no keywords that mail programs agree on, so mail = "tag" cannot work. Use "copy" or "move".'


class MaildirMailbox(Mailbox):
    def __init__(self, root: Path, layout: str | None, state: State) -> None:
        self._root = root
        self._layout = layout
        self._state = state
        self._paths: dict[str, Path] = {}
        self._open = root
        self._numbered: Listing | None = None

    @contextmanager
    def session(self) -> Iterator[None]:
        try:
            self._paths = self._find_folders()
            yield
        except OSError as error:
            raise Unavailable(f"Cannot use {error.filename or self._root}: {error.strerror}.") from None

    def close(self) -> None:
        self._numbered = None

    def folders(self) -> list[Folder]:
        return [Folder(name, role_by_name(name.split("/"))) for name in self._paths]

    def folder_name(self, parent: str, leaf: str) -> str:
        levels = [level for level in [*parent.split("/"), leaf] if level]
        if self._dotted:
            return "/".join(level.replace(".", "_") for level in levels)
        return "/".join(
            f"{level}_" if level in _PARTS or level.startswith(".") else level for level in levels
        )

    def open(self, folder: str, *, writable: bool = False) -> Status:
        if folder not in self._paths:
            raise FilterdError(f"There is no folder {folder} in {self._root}.")
        self._open, self._numbered = self._paths[folder], None
        # The epoch is the directory itself, which keeps it through a rename.
        epoch, change = self._epoch(), change_token(self._open)
        head = self._state.get(f"maildir:{epoch}")
        if not change or not head or head["change"] != change:
            fresh = {"change": change, "next": self._listing.next_uid, "size": len(self._listing.files)}
            if fresh != head:
                self._state.set(f"maildir:{epoch}", head := fresh)
        return Status(epoch=epoch, next_uid=head["next"], size=head["size"], change=change)

    def uids(self, first: int, last: int) -> list[int]:
        if first > last:
            return []
        return [
            uid
            for uid, name in self._listing.files.items()
            if first <= uid <= last and "T" not in _info(name)
        ]

    def keywords(self) -> set[str]:
        return set()

    def with_flag(self, flag: str) -> list[int]:
        return [uid for uid, name in self._listing.files.items() if _flags(name) & {flag, DELETED} == {flag}]

    def with_header(self, name: str, value: str) -> list[int]:
        wanted = value.encode()
        found = []
        for uid in self.uids(1, self._listing.next_uid):
            with suppress(FileNotFoundError), self._path(uid).open("rb") as file:
                header = mail.split(file.read(mail.FINGERPRINT_BYTES))[0]
                if wanted in b" ".join(header.split()) and value in mail.raw_header(
                    mail.parse_header(header), name
                ):
                    found.append(uid)
        return found

    def letters(self, uids: Sequence[int]) -> list[Letter]:
        letters = []
        for uid in sorted(uids):
            with (
                suppress(KeyError, FileNotFoundError, PermissionError, IsADirectoryError),
                self._path(uid).open("rb") as file,
            ):
                header, body = mail.split(file.read(_MAX_HEADER + mail.FINGERPRINT_BYTES))
                facts = os.fstat(file.fileno())
                letters.append(
                    Letter(
                        uid=uid,
                        header=header,
                        start=body[: mail.FINGERPRINT_BYTES],
                        flags=_flags(self._listing.files[uid]),
                        arrived=facts.st_mtime,
                        size=facts.st_size,
                    )
                )
        return letters

    def readable(self, letters: Sequence[Letter]) -> dict[int, bytes]:
        messages = {}
        for letter in letters:
            with suppress(FileNotFoundError), self._path(letter.uid).open("rb") as file:
                messages[letter.uid] = file.read(_MAX_READ)
        return messages

    def create(self, folder: str) -> None:
        path = self._paths.get(folder) or self._path_for(folder)
        # cur/ comes last, since it is what marks a folder as complete.
        for part in _PARTS:
            (path / part).mkdir(mode=0o700, parents=True, exist_ok=True)
        self._paths[folder] = path

    def rename(self, folder: str, new_name: str) -> None:
        target = self._path_for(new_name)
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._paths[new_name] = self._paths.pop(folder).rename(target)

    def append(self, folder: str, message: bytes) -> None:
        self._deliver(folder, "new/", lambda path: path.write_bytes(message.replace(b"\r\n", b"\n")))

    def copy(self, uid: int, folder: str) -> None:
        self._deliver(folder, self._listing.files[uid], lambda path: shutil.copy2(self._path(uid), path))

    def move(self, uid: int, folder: str) -> None:
        self._path(uid).rename(self._paths[folder] / _fresh_name(self._listing.files[uid]))

    def remove(self, uid: int) -> None:
        self._path(uid).unlink()

    def require_keywords(self, folder: str) -> None:
        raise FilterdError(_NO_KEYWORDS)

    def set_keyword(self, uid: int, keyword: str, present: bool) -> None:
        raise FilterdError(_NO_KEYWORDS)

    @property
    def _listing(self) -> Listing:
        self._numbered = self._numbered or number_files(self._open, self._state, f"files:{self._epoch()}")
        return self._numbered

    def _epoch(self) -> int:
        return (self._open / "cur").stat().st_ino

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
        try:
            partial.touch(0o600)
            write(partial)
            with partial.open("rb") as file:
                os.fsync(file.fileno())
            partial.rename(self._paths[folder] / name)
        finally:
            partial.unlink(missing_ok=True)


def _info(name: str) -> str:
    return found[1] if (found := _INFO.search(name)) else ""


def _flags(name: str) -> frozenset[str]:
    return frozenset(_FLAGS[letter] for letter in _info(name) if letter in _FLAGS)


def _fresh_name(like: str) -> str:
    """The same subfolder and flags under a new name: mbsync's UID in the old one belongs to the old folder."""
    host = re.sub(r"\W", "_", socket.gethostname())
    info = found[0] if (found := _INFO.search(like)) else ""
    return f"{like.partition('/')[0]}/{int(time.time())}.R{secrets.token_hex(8)}.{host}{info}"
