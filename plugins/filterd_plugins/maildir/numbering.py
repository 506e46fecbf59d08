"""Gives a Maildir's files UIDs, so that it can be followed like an IMAP folder.

A number only says "this file was here before". Which message it holds is always read from its content.
"""

import base64
import hashlib
import os
import re
import struct
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filterd.api import State
from filterd.kit import mail

MAX_HEADER = 100_000
_ENTRY = struct.Struct("<8sI")
# Flags follow a colon, and mbsync adds its own UID to the name.
_CHANGEABLE = re.compile(r",U=\d+|[:;!]2,.*")
_SETTLED_SECONDS = 2


class Listing:
    """A folder's files. Listing them takes time with their number, and noting one change does not."""

    def __init__(self, folder: Path, state: State, key: str) -> None:
        self._folder = folder
        self._state = state
        self._key = key
        self.files: dict[int, str] = {}
        """By UID, ascending: new/NAME or cur/NAME."""
        self.next_uid = 1
        self._times: list[int] = []
        self._unindexed: dict[str, list[int]] = {}
        self._index: dict[tuple[str, str], list[int]] = defaultdict(list)

    @property
    def is_current(self) -> bool:
        """It can miss another program's change within the same clock tick as one of ours."""
        return self._times == _times(self._folder)

    def read(self) -> None:
        saved = self._state.get(self._key) or {"next": 1, "files": ""}
        known, first = dict(_ENTRY.iter_unpack(base64.b64decode(saved["files"]))), saved["next"]
        while added := self._state.get(f"{self._key}:{first}"):
            known[bytes.fromhex(added)], first = first, first + 1
        times = _times(self._folder)
        # new/ first: a file that moves on to cur/ meanwhile is then still met.
        present = {
            _handle(name): f"{part}/{name}"
            for part in ("new", "cur")
            for name in os.listdir(self._folder / part)  # noqa: PTH208
            if not name.startswith(".")
        }
        # Changed, and yet the same: a message has come and gone. Like a server, leave a gap in the UIDs.
        names, earlier = (
            sum(zlib.crc32(os.fsencode(name)) for name in present.values()),
            self._state.get(f"{self._key}:read"),
        )
        gap = int(bool(earlier) and earlier[0] != times and earlier[1] == names)
        if earlier != [times, names]:
            self._state.set(f"{self._key}:read", [times, names])
        arrivals = []
        for handle in present.keys() - known.keys():
            with suppress(FileNotFoundError):
                arrivals.append(
                    ((self._folder / present[handle]).stat().st_mtime_ns, present[handle], handle)
                )
        numbers = {handle: uid for handle, uid in known.items() if handle in present}
        numbers |= {handle: uid for uid, (_, _, handle) in enumerate(sorted(arrivals), first)}
        next_uid = first + len(arrivals) + gap
        if numbers != known or next_uid != saved["next"]:
            packed = b"".join(_ENTRY.pack(handle, uid) for handle, uid in numbers.items())
            self._state.set(self._key, {"next": next_uid, "files": base64.b64encode(packed).decode()})
            for uid in range(saved["next"], first):
                self._state.set(f"{self._key}:{uid}", None)
        for waiting in self._unindexed.values():
            waiting += range(self.next_uid, next_uid)
        self.files = {uid: present[handle] for handle, uid in numbers.items()}
        self.next_uid, self._times = next_uid, times

    @contextmanager
    def changing(self, *, adding: str | None = None, removing: int | None = None) -> Iterator[None]:
        """Wraps a change of filterd's own. If another has come before it, the folder is left to be read again."""
        was_current = self.is_current
        yield
        if not was_current:
            return
        if removing:
            del self.files[removing]
        if adding:
            # Under a key of its own, since the list of all files is as long as the folder.
            self._state.set(f"{self._key}:{self.next_uid}", _handle(adding.partition("/")[2]).hex())
            for waiting in self._unindexed.values():
                waiting.append(self.next_uid)
            self.files[self.next_uid] = adding
            self.next_uid += 1
        self._times = _times(self._folder)

    def between(self, first: int, last: int) -> list[int]:
        span = range(first, min(last + 1, self.next_uid))
        if len(span) < len(self.files):
            return [uid for uid in span if uid in self.files]
        return [uid for uid in self.files if uid in span]

    def with_header(self, name: str, value: str, first: int) -> list[int]:
        """No file is read twice, and none under the UID `first`."""
        if name not in self._unindexed:
            self._unindexed[name] = list(self.files)
        waiting = self._unindexed[name]
        field = re.compile(rb"(?im)^%s:(.*(?:\n[ \t].*)*)" % re.escape(name.encode()))
        while waiting and waiting[-1] >= first:
            uid = waiting.pop()
            with suppress(KeyError, OSError), (self._folder / self.files[uid]).open("rb") as file:
                if found := field.search(mail.split(file.read(MAX_HEADER))[0]):
                    self._index[name, " ".join(found[1].decode(errors="replace").split())].append(uid)
        return sorted(uid for uid in self._index.get((name, value), ()) if uid >= first and uid in self.files)


def change_token(folder: Path) -> str | None:
    """None just after a change, when another within the same clock tick would go unnoticed."""
    times = _times(folder)
    return " ".join(map(str, times)) if abs(time.time() - max(times) / 1e9) > _SETTLED_SECONDS else None


def _times(folder: Path) -> list[int]:
    return [(folder / part).stat().st_mtime_ns for part in ("new", "cur")]


def _handle(name: str) -> bytes:
    return hashlib.blake2b(os.fsencode(_CHANGEABLE.sub("", name)), digest_size=8).digest()
