"""A mailbox on an IMAP server.

Several obvious calls destroy mail, and are never made here: EXPUNGE and CLOSE remove what other
clients marked as deleted, and fetching without PEEK marks mail as read.
"""

import imaplib
import random
import re
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from email.message import Message
from typing import Any

from filterd.api import Unavailable
from filterd.kit.mail import FINGERPRINT_BYTES, parse_header
from filterd_plugins.imap.connection import Connection
from filterd_plugins.imap.parts import assemble, text_sections
from filterd_plugins.imap.refusals import refusal
from filterd_plugins.mail.mailbox import (
    DELETED,
    MAX_TEXT_BYTES,
    SEEN,
    STAR,
    Folder,
    FolderState,
    Letter,
    Mailbox,
    Refused,
    Role,
    role_by_name,
)

_FETCHED_AT_ONCE = 100
# imaplib refuses a reply line of a million bytes.
_SEARCHED_AT_ONCE = 85_000
_MOST_REFUSALS = 8
"""So many in a row are the server's trouble, and not that of a few messages."""
_HEADERS_READ = 5000
"""How many of a folder's newest messages are looked through when the server will not search."""
_CRITERIA = {STAR: "FLAGGED", SEEN: "SEEN", DELETED: "DELETED"}
_YEAR_2000 = 946_684_800
_ROLES: dict[bytes, Role] = {
    b"\\junk": "junk",
    b"\\sent": "sent",
    b"\\trash": "trash",
    b"\\drafts": "drafts",
    b"\\archive": "archive",
    b"\\all": "all",
    b"\\flagged": "view",
    b"\\important": "view",
}


class ImapMailbox(Mailbox):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._ask = connection.ask
        self._folder = ""
        self._selected: dict[bytes, Any] = {}
        self._listing: list[Any] | None = None
        self._prefix: str | None = None

    @contextmanager
    def session(self, *, filing: bool = False) -> Iterator[None]:
        self._listing = None
        with self._connection.session():
            self.can_move = self._connection.has("MOVE")
            self.can_remove = self._connection.has("UIDPLUS")
            self.has_labels = self._connection.has("X-GM-EXT-1")
            yield

    def close(self) -> None:
        self._connection.close()

    def folders(self) -> list[Folder]:
        folders = []
        for attributes, separator, name in self._list():
            flags = [attribute.lower() for attribute in attributes]
            if b"\\noselect" not in flags and b"\\nonexistent" not in flags:
                levels = name.split(separator.decode()) if separator else [name]
                marked = next((_ROLES[flag] for flag in flags if flag in _ROLES), None)
                folders.append(
                    Folder("INBOX" if name.upper() == "INBOX" else name, marked or role_by_name(levels))
                )
        return folders

    def folder_name(self, parent: str, leaf: str) -> str:
        separator = next((each.decode() for _, each, _ in self._list() if each), "-")
        levels = [level.replace(separator, "_") for level in [*parent.split("/"), leaf] if level]
        if levels[0] == "Labels" and self._is_proton:
            levels[1:] = ["-".join(levels[1:])]
        name, prefix = separator.join(levels), self._personal_prefix(separator)
        return name if name.startswith(prefix) else prefix + name

    def parent_name(self, wanted: str, *, copying: bool) -> str:
        if not self._is_proton or wanted.partition("/")[0] in ("Folders", "Labels"):
            return wanted
        return f"{'Labels' if copying else 'Folders'}/{wanted}"

    def copy_moves(self, folder: str) -> bool | None:
        if self._is_proton:
            return not folder.startswith("Labels/")
        return False if self.has_labels else None

    def open(self, folder: str, *, writable: bool = False) -> FolderState:
        self._folder = folder
        self._selected = selected = self._ask(
            f"Cannot open the folder {folder}", "select_folder", folder, readonly=not writable
        )
        size, epoch = selected[b"EXISTS"], selected[b"UIDVALIDITY"]
        next_uid = selected.get(b"UIDNEXT") or max(self._find(["UID", "*"]) if size else [], default=0) + 1
        change = f"{selected[b'HIGHESTMODSEQ']} {next_uid} {size}" if selected.get(b"HIGHESTMODSEQ") else None
        # Most servers take a new folder's UIDVALIDITY from their clock, as RFC 3501 suggests.
        past = epoch if epoch > _YEAR_2000 else None
        return FolderState(epoch=epoch, next_uid=next_uid, size=size, change=change, past=past)

    def uids(self, first: int, last: int) -> list[int]:
        if first > last:
            return []
        found = self._search(["UID", f"{first}:{last}", "UNDELETED"], at_most=last - first + 1)
        return [uid for uid in found if first <= uid <= last]

    def keywords(self) -> set[str]:
        # Searching only for those that the folder lists keeps servers without keywords from objecting.
        return {flag.decode(errors="replace").lower() for flag in self._selected.get(b"FLAGS", ())}

    def with_flag(self, flag: str, first: int = 1) -> list[int]:
        criteria = [_CRITERIA[flag]] if flag in _CRITERIA else ["KEYWORD", flag]
        criteria += [] if flag == DELETED else ["UNDELETED"]
        found = self._search(["UID", f"{first}:*", *criteria] if first > 1 else criteria)
        return [uid for uid in found if uid >= first]

    def with_header(self, name: str, value: str, first: int = 1) -> list[int]:
        # imapclient quotes only some special characters, so search for the longest plain run instead.
        # Callers check what they find, except for IDs, where that run is the unique part.
        plain = max(re.findall(r"[\w .,:@<>+=$/!#&'~^|?-]+", value, re.ASCII), key=len, default="")
        if not plain:
            return []
        try:
            return [uid for uid in self._search(["HEADER", name, plain, "UNDELETED"]) if uid >= first]
        except Refused:
            uids = [
                uid for uid in self.newest(self.open(self._folder).next_uid, _HEADERS_READ) if uid >= first
            ]
        fields = self._fetch(uids, [f"BODY.PEEK[HEADER.FIELDS ({name})]"])
        found = [
            uid
            for uid, data in fields.items()
            if any(
                isinstance(text, bytes) and plain.encode() in b" ".join(text.split())
                for text in data.values()
            )
        ]
        if not found and len(fields) < len(uids):
            raise Refused(
                f"The server would neither search {self._folder} nor hand over its headers.", "later"
            )
        return sorted(found)

    def fetch(self, uids: Sequence[int]) -> tuple[list[Letter], list[int]]:
        parts = [
            "FLAGS",
            "INTERNALDATE",
            "RFC822.SIZE",
            "BODY.PEEK[HEADER]",
            f"BODY.PEEK[TEXT]<0.{FINGERPRINT_BYTES}>",
        ]
        if self.has_labels:
            parts.append("X-GM-THRID")
        letters = [
            Letter(
                uid=uid,
                header=data[b"BODY[HEADER]"],
                start=_section(data, "TEXT"),
                flags=frozenset(flag.decode(errors="replace").lower() for flag in data.get(b"FLAGS", ())),
                arrived=data[b"INTERNALDATE"].timestamp() if data.get(b"INTERNALDATE") else time.time(),
                size=data.get(b"RFC822.SIZE", 0),
                thread=str(data[b"X-GM-THRID"]) if b"X-GM-THRID" in data else None,
            )
            for uid, data in sorted(self._fetch(uids, parts).items())
            if isinstance(data.get(b"BODY[HEADER]"), bytes)
        ]
        # Only a search tells a message that is gone from one that the server left out of its answer.
        # One that is marked as deleted is not gone: filterd may be half-way through removing it.
        if not (missing := set(uids) - {letter.uid for letter in letters}):
            return letters, []
        first, last = min(missing), max(missing)
        present = self._search(["UID", f"{first}:{last}"], at_most=last - first + 1)
        return letters, sorted(missing.intersection(present))

    def headers(self, uids: Sequence[int]) -> dict[int, Message]:
        headers = {
            uid: data.get(b"BODY[HEADER]") for uid, data in self._fetch(uids, ["BODY.PEEK[HEADER]"]).items()
        }
        return {uid: parse_header(header) for uid, header in headers.items() if isinstance(header, bytes)}

    def readable(self, letters: Sequence[Letter]) -> dict[int, bytes]:
        structures = self._fetch([letter.uid for letter in letters], ["BODYSTRUCTURE"])
        groups = defaultdict(list)
        for letter in letters:
            sections = ["TEXT"]
            with suppress(LookupError, TypeError, AttributeError, RecursionError):
                sections = text_sections(structures[letter.uid][b"BODYSTRUCTURE"])
            groups[tuple(sections)].append(letter)
        messages = {}
        for group, its_letters in groups.items():
            parts = [f"BODY.PEEK[{section}]<0.{MAX_TEXT_BYTES}>" for section in group]
            parts += [f"BODY.PEEK[{section}.MIME]" for section in group if section != "TEXT"]
            fetched = self._fetch([letter.uid for letter in its_letters], parts) if parts else {}
            for letter in its_letters:
                uid, data = letter.uid, fetched.get(letter.uid)
                if not parts:
                    messages[uid] = letter.header + letter.start
                elif data and group == ("TEXT",):
                    messages[uid] = letter.header + _section(data, "TEXT")
                elif data:
                    pieces = {each: _section(data, f"{each}.MIME") + _section(data, each) for each in group}
                    messages[uid] = assemble(letter.header, structures[uid][b"BODYSTRUCTURE"], pieces)
        return messages

    def create(self, folder: str) -> None:
        if not self.has(folder):
            self._listing = None
            self._ask(f"Cannot create the folder {folder}", "create_folder", folder)

    def subscribe(self, folder: str) -> None:
        try:
            self._ask(f"Cannot subscribe to the folder {folder}", "subscribe_folder", folder)
        except Refused as error:
            # Some servers subscribe by themselves and then object, and others keep no subscriptions.
            if error.kind == "later":
                raise

    def rename(self, folder: str, new_name: str) -> None:
        # Some servers end the session when its open folder is renamed.
        self.open("INBOX")
        self._listing = None
        self._ask(f"Cannot rename the folder {folder} to {new_name}", "rename_folder", folder, new_name)
        with suppress(Refused):
            self._ask(f"Cannot unsubscribe from {folder}", "unsubscribe_folder", folder)

    def append(self, folder: str, message: bytes) -> None:
        self._ask(f"Cannot add a message to {folder}", "append", folder, message)

    def copy(self, uid: int, folder: str) -> None:
        self._ask(f"Cannot copy to {folder}", "copy", [uid], folder)

    def move(self, uid: int, folder: str) -> None:
        self._ask(f"Cannot move to {folder}", "move", [uid], folder)

    def expunge(self, uid: int) -> None:
        self.set_flag(uid, DELETED, True)
        self._ask(f"Cannot remove a message from {self._folder}", "uid_expunge", [uid])

    def keeps_keywords(self, folder: str) -> bool:
        return self._connection.has_keywords(folder)

    def set_flag(self, uid: int, flag: str, present: bool) -> None:
        self._ask(
            f"Cannot mark a message in {self._folder}",
            "add_flags" if present else "remove_flags",
            [uid],
            ["\\Deleted" if flag == DELETED else flag],
            silent=True,
        )

    @property
    def _is_proton(self) -> bool:
        """On Proton a message lives in one of Folders/, and can bear any of Labels/, which cannot nest."""
        if b"proton" in (self._connection.client.welcome or b"").lower():
            return True
        containers = {name for flags, _, name in self._list() if b"\\noselect" in map(bytes.lower, flags)}
        return {"Folders", "Labels"} <= containers

    def _list(self) -> list[Any]:
        if self._listing is None:
            self._listing = self._ask("Cannot list the folders", "list_folders")
        return self._listing

    def _personal_prefix(self, separator: str) -> str:
        if self._prefix is None:
            if self._connection.has("NAMESPACE"):
                personal = self._ask("Cannot learn where folders go", "namespace").personal
                self._prefix = next((prefix for prefix, _ in personal or ()), "")
            else:
                others = [name for _, _, name in self._list() if name.upper() != "INBOX"]
                under_inbox = bool(others) and all(name.startswith(f"INBOX{separator}") for name in others)
                self._prefix = f"INBOX{separator}" if under_inbox else ""
        return self._prefix

    def _search(self, criteria: list[Any], *, at_most: int | None = None) -> list[int]:
        """`at_most` is how many messages the criteria can match."""
        size, limit = self._selected[b"EXISTS"], self._connection.message_limit or _SEARCHED_AT_ONCE
        if not size:
            return []
        if min(size, at_most or size) <= limit:
            return sorted(self._find(criteria))
        windows = [f"{start}:{min(start + limit - 1, size)}" for start in range(1, size + 1, limit)]
        return sorted({uid for window in windows for uid in self._find([window, *criteria])})

    def _find(self, criteria: list[Any]) -> list[int]:
        return list(self._ask(f"Cannot search the folder {self._folder}", "search", criteria))

    def _fetch(self, uids: Sequence[int], parts: list[str]) -> dict[int, dict[bytes, Any]]:
        """A message that the server cannot serve fails its whole batch, so a refused batch is halved."""
        batches = deque(
            uids[start : start + _FETCHED_AT_ONCE] for start in range(0, len(uids), _FETCHED_AT_ONCE)
        )
        fetched: dict[int, dict[bytes, Any]] = {}
        refusals = 0
        while batches and refusals < _MOST_REFUSALS:
            batch = batches.popleft()
            try:
                fetched |= self._fetch_batch(batch, parts)
                refusals = 0
            except Refused:
                refusals += 1
                if half := len(batch) // 2:
                    # One alone tells whether the server serves any. By chance, so that no poll fails like the last.
                    rest = list(batch)
                    batches.appendleft([rest.pop(random.randrange(len(rest)))])
                    batches += filter(None, (rest[:half], rest[half:]))
        values = (value for data in fetched.values() for value in data.values())
        self.downloaded += sum(len(value) for value in values if isinstance(value, bytes))
        return fetched

    def _fetch_batch(self, uids: Sequence[int], parts: list[str]) -> dict[int, dict[bytes, Any]]:
        what = f"Cannot read messages in {self._folder}"
        try:
            return dict(self._ask(what, "fetch", list(uids), parts))
        except imaplib.IMAP4.abort as error:
            # Dovecot hangs up on a message that is damaged on its disk.
            if isinstance(refused := refusal(what, error), Unavailable):
                raise
            before = self._selected
            self._connection.reconnect()
            try:
                unchanged = (
                    self.open(self._folder, writable=b"READ-WRITE" in before).epoch == before[b"UIDVALIDITY"]
                )
            except Refused:
                unchanged = False
            raise (refused if unchanged else error) from None


def _section(data: dict[bytes, Any], name: str) -> bytes:
    value = data.get(f"BODY[{name}]<0>".encode()) or data.get(f"BODY[{name}]".encode())
    return value if isinstance(value, bytes) else b""
