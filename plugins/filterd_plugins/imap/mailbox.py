"""A mailbox on an IMAP server.

Several obvious calls destroy mail, and are never made here: EXPUNGE and CLOSE remove what other
clients marked as deleted, and fetching without PEEK marks mail as read.
"""

import re
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from filterd.api import FilterdError
from filterd.kit.mail import FINGERPRINT_BYTES
from filterd_plugins.imap.connection import LOST, REFUSED, Connection
from filterd_plugins.imap.parts import assemble, text_sections
from filterd_plugins.mail.mailbox import (
    MAX_TEXT_BYTES,
    STAR,
    Folder,
    Letter,
    Mailbox,
    Role,
    Status,
    role_by_name,
)

_FETCHED_AT_ONCE = 100
# imaplib refuses a reply line of a million bytes.
_SEARCHED_AT_ONCE = 85_000
_NO_KEYWORDS = 'The server keeps no keywords, so mail = "tag" cannot work. Use "copy" or "move".'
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
        self._selected: dict[bytes, Any] = {}
        self._listing: list[Any] | None = None
        self._prefix: str | None = None

    @property
    def _client(self) -> Any:
        return self._connection.client

    @contextmanager
    def session(self) -> Iterator[None]:
        self._listing = None
        with self._connection.session():
            self.can_move = self._connection.has("MOVE")
            self.can_remove = self._connection.has("UIDPLUS")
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
        name, prefix = separator.join(levels), self._personal_prefix(separator)
        return name if name.startswith(prefix) else prefix + name

    def open(self, folder: str, *, writable: bool = False) -> Status:
        try:
            self._selected = selected = self._client.select_folder(folder, readonly=not writable)
        except LOST:
            raise
        except REFUSED as error:
            raise FilterdError(f"Cannot open the folder {folder}: {error}") from None
        size = selected[b"EXISTS"]
        next_uid = (
            selected.get(b"UIDNEXT") or max(self._client.search(["UID", "*"]) if size else [], default=0) + 1
        )
        change = f"{selected[b'HIGHESTMODSEQ']} {next_uid} {size}" if selected.get(b"HIGHESTMODSEQ") else None
        return Status(epoch=selected[b"UIDVALIDITY"], next_uid=next_uid, size=size, change=change)

    def uids(self, first: int, last: int) -> list[int]:
        if first > last:
            return []
        found = self._search(["UID", f"{first}:{last}"], few=last - first < _SEARCHED_AT_ONCE)
        return [uid for uid in found if first <= uid <= last]

    def keywords(self) -> set[str]:
        # Searching only for those that the folder lists keeps servers without keywords from objecting.
        return {flag.decode(errors="replace").lower() for flag in self._selected.get(b"FLAGS", ())}

    def with_flag(self, flag: str) -> list[int]:
        return self._search(["FLAGGED"] if flag == STAR else ["KEYWORD", flag])

    def with_header(self, name: str, value: str) -> list[int]:
        # imapclient quotes only some special characters, so search for the longest plain run instead.
        # Callers check what they find, except for IDs, where that run is the unique part.
        plain = max(re.findall(r"[\w .,:@<>+=$/!#&'~^|?-]+", value, re.ASCII), key=len, default="")
        return self._search(["HEADER", name, plain], few=True) if plain else []

    def letters(self, uids: Sequence[int]) -> list[Letter]:
        parts = [
            "FLAGS",
            "INTERNALDATE",
            "RFC822.SIZE",
            "BODY.PEEK[HEADER]",
            f"BODY.PEEK[TEXT]<0.{FINGERPRINT_BYTES}>",
        ]
        if self._connection.has("X-GM-EXT-1"):
            parts.append("X-GM-THRID")
        return [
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
                if data := fetched.get(letter.uid):
                    pieces = [
                        (_section(data, f"{section}.MIME"), _section(data, section)) for section in group
                    ]
                    whole = group == ("TEXT",)
                    messages[letter.uid] = (
                        letter.header + pieces[0][1] if whole else assemble(letter.header, pieces)
                    )
        return messages

    def create(self, folder: str) -> None:
        if folder not in {each.name for each in self.folders()}:
            self._listing = None
            self._client.create_folder(folder)
        self._client.subscribe_folder(folder)

    def rename(self, folder: str, new_name: str) -> None:
        # Some servers end the session when its open folder is renamed.
        self.open("INBOX")
        self._listing = None
        self._client.rename_folder(folder, new_name)
        self._client.subscribe_folder(new_name)
        self._client.unsubscribe_folder(folder)

    def append(self, folder: str, message: bytes) -> None:
        self._client.append(folder, message)

    def copy(self, uid: int, folder: str) -> None:
        self._client.copy([uid], folder)

    def move(self, uid: int, folder: str) -> None:
        self._client.move([uid], folder)

    def remove(self, uid: int) -> None:
        self._client.add_flags([uid], [b"\\Deleted"], silent=True)
        self._client.uid_expunge([uid])

    def require_keywords(self, folder: str) -> None:
        if not self._connection.has_keywords(folder):
            raise FilterdError(_NO_KEYWORDS)

    def set_keyword(self, uid: int, keyword: str, present: bool) -> None:
        if b"\\*" not in self._selected.get(b"PERMANENTFLAGS", [b"\\*"]):
            raise FilterdError(_NO_KEYWORDS)
        (self._client.add_flags if present else self._client.remove_flags)([uid], [keyword], silent=True)

    def _list(self) -> list[Any]:
        if self._listing is None:
            self._listing = self._client.list_folders()
        return self._listing

    def _personal_prefix(self, separator: str) -> str:
        if self._prefix is None:
            if self._connection.has("NAMESPACE"):
                self._prefix = next((prefix for prefix, _ in self._client.namespace().personal or ()), "")
            else:
                others = [name for _, _, name in self._list() if name.upper() != "INBOX"]
                under_inbox = bool(others) and all(name.startswith(f"INBOX{separator}") for name in others)
                self._prefix = f"INBOX{separator}" if under_inbox else ""
        return self._prefix

    def _search(self, criteria: list[Any], *, few: bool = False) -> list[int]:
        size = self._selected[b"EXISTS"]
        if not size:
            return []
        if few or size <= _SEARCHED_AT_ONCE:
            return sorted(self._client.search([*criteria, "UNDELETED"]))
        windows = [
            f"{start}:{min(start + _SEARCHED_AT_ONCE, size)}"
            for start in range(1, size + 1, _SEARCHED_AT_ONCE)
        ]
        return sorted(
            {uid for window in windows for uid in self._client.search([window, *criteria, "UNDELETED"])}
        )

    def _fetch(self, uids: Sequence[int], parts: list[str]) -> dict[int, dict[bytes, Any]]:
        """A message that the server cannot serve fails its whole batch, so a refused batch is halved."""
        if not uids:
            return {}
        if len(uids) <= _FETCHED_AT_ONCE:
            try:
                fetched: dict[int, dict[bytes, Any]] = self._client.fetch(list(uids), parts)
            except (OSError, self._client.AbortError):
                raise
            except (REFUSED, ValueError, RecursionError):
                if len(uids) == 1:
                    return {}
            else:
                sizes = (
                    len(value)
                    for data in fetched.values()
                    for value in data.values()
                    if isinstance(value, bytes)
                )
                self.downloaded += sum(sizes)
                return fetched
        return self._fetch(uids[: len(uids) // 2], parts) | self._fetch(uids[len(uids) // 2 :], parts)


def _section(data: dict[bytes, Any], name: str) -> bytes:
    value = data.get(f"BODY[{name}]<0>".encode()) or data.get(f"BODY[{name}]".encode())
    return value if isinstance(value, bytes) else b""
