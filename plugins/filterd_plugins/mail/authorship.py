"""Keeps filterd's own actions from being taken for the user's.

The sink notes each action in the message's `Trail` before taking it. Such notes are missing in two cases:

- The database has been put back from a backup. `Stamp` notices, and each folder's next scan is not believed.
- Another home files the same account. `Sharing` then has every home sign what it files with a keyword.
"""

import socket
import zlib
from contextlib import suppress

from filterd.api import RESTORED, Context, State
from filterd.kit.files import write_atomically
from filterd_plugins.mail.mailbox import Mailbox

SHARED_LEAF = "Shared by several homes"
"""The name of an empty folder by which one home tells the others of itself."""
JOINING = "joining"
"""Set in the state while that folder is still to be made."""
_CHANGING = "changing"


class Stamp:
    """A file that is written anew before each change to the mailbox, and whose ctime the database holds.

    No program can set a ctime, so the two differ even when the whole home is copied back.
    """

    def __init__(self, context: Context) -> None:
        self._state = context.state
        self._path = context.folder / "stamp"

    def restores(self) -> int:
        """How often the database has been found to be older than the mailbox."""
        saved, actual = self._state.get("stamp") or {"time": None}, self._read()
        count: int = self._state.get("restores") or 0
        if self._state.get(RESTORED) or saved["time"] not in (actual["time"], _CHANGING):
            self._state.set("restores", count := count + 1)
            if saved.get("home", actual["home"]) != actual["home"]:
                # A home that was copied to another place may still be running in the first.
                self._state.set(JOINING, True)
            self._state.set(RESTORED, None)
        if saved["time"] != actual["time"]:
            self._state.set("stamp", actual)
        return count

    def renew(self) -> None:
        self.restores()
        self._state.set("stamp", {"time": _CHANGING})
        write_atomically(self._path, b"")
        self._state.set("stamp", self._read())

    def _read(self) -> dict[str, object]:
        changed = None
        with suppress(FileNotFoundError):
            changed = self._path.stat().st_ctime_ns
        return {"time": changed, "home": f"{socket.gethostname()}:{self._path.resolve()}"}


class Sharing:
    def __init__(self, mailbox: Mailbox, state: State) -> None:
        self._mailbox = mailbox
        self._state = state

    @property
    def folder(self) -> str | None:
        """None unless several homes file the account."""
        return next((each.name for each in self._mailbox.folders() if each.name.endswith(SHARED_LEAF)), None)

    @property
    def can_sign(self) -> bool:
        if (known := self._state.get("keeps keywords")) is None:
            self._state.set("keeps keywords", known := self._mailbox.keeps_keywords("INBOX"))
        return bool(known)

    @property
    def trouble(self) -> str | None:
        if not self.folder or self.can_sign:
            return None
        return (
            "Another filterd has filed this account too, and without keywords its filing cannot be told from yours. "
            f"So a move into an interest's folder teaches nothing. If it no longer runs, delete the folder {self.folder}."
        )


def signature(folder: str) -> str:
    """The keyword that says: filterd filed this message in that folder."""
    return f"$filterd-{zlib.crc32(folder.encode()):08x}"
