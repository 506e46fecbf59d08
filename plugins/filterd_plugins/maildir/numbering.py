"""Gives a Maildir's files UIDs, so that it can be followed like an IMAP folder.

A number only says "this file was here before". Which message it holds is always read from its content.
"""

import base64
import hashlib
import os
import re
import struct
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filterd.api import State

_ENTRY = struct.Struct("<8sI")
# Flags follow a colon, and mbsync adds its own UID to the name.
_CHANGEABLE = re.compile(r",U=\d+|[:;!]2,.*")
_SETTLED_SECONDS = 2


@dataclass(frozen=True)
class Listing:
    files: dict[int, str]
    """By UID, ascending: new/NAME or cur/NAME."""
    next_uid: int


def change_token(folder: Path) -> str | None:
    """None just after a change, when another within the same clock tick would go unnoticed."""
    times = [(folder / part).stat().st_mtime_ns for part in ("new", "cur")]
    return " ".join(map(str, times)) if abs(time.time() - max(times) / 1e9) > _SETTLED_SECONDS else None


def number_files(folder: Path, state: State, key: str) -> Listing:
    saved = state.get(key) or {"next": 1, "files": ""}
    known = dict(_ENTRY.iter_unpack(base64.b64decode(saved["files"])))
    # new/ first: a file that moves on to cur/ meanwhile is then still met.
    present = {
        hashlib.blake2b(os.fsencode(_CHANGEABLE.sub("", name)), digest_size=8).digest(): f"{part}/{name}"
        for part in ("new", "cur")
        for name in os.listdir(folder / part)  # noqa: PTH208
        if not name.startswith(".")
    }
    arrivals = []
    for handle in present.keys() - known.keys():
        with suppress(FileNotFoundError):
            arrivals.append(((folder / present[handle]).stat().st_mtime_ns, present[handle], handle))
    numbers = {handle: uid for handle, uid in known.items() if handle in present}
    numbers |= {handle: uid for uid, (_, _, handle) in enumerate(sorted(arrivals), saved["next"])}
    next_uid = saved["next"] + len(arrivals)
    if numbers != known:
        packed = b"".join(_ENTRY.pack(handle, uid) for handle, uid in numbers.items())
        state.set(key, {"next": next_uid, "files": base64.b64encode(packed).decode()})
    return Listing({uid: present[handle] for handle, uid in numbers.items()}, next_uid)
