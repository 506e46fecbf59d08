"""Keeps filterd's own actions from being taken for the user's.

The sink notes each action in the message's `Trail` before taking it, with `acting`. Such notes are missing in two cases:

- The database has been put back from a backup. `restores` notices, and each folder's next scan is not believed.
- Another home files the same account. Every home then signs what it files with a keyword.
"""

import socket
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filterd.api import RESTORED, Context, State
from filterd.kit.files import write_atomically
from filterd_plugins.mail.mailbox import Mailbox
from filterd_plugins.mail.trail import Trail

SHARED_LEAF = "Shared by several homes"
"""The name of an empty folder by which one home tells the others of itself."""
JOINING = "joining"
"""Set in the state while that folder is still to be made."""
_CHANGING = "changing"


@contextmanager
def acting(account: Context, key: str) -> Iterator[Trail]:
    """For noting what filterd is about to do to a message. Do it after the block."""
    with Trail.editing(account.state, key) as trail:
        yield trail
    restores(account)
    account.state.set("stamp", {"time": _CHANGING})
    write_atomically(account.folder / "stamp", b"")
    account.state.set("stamp", _stamp(account))


def restores(account: Context) -> int:
    """How often the database has been found to be older than the mailbox."""
    state = account.state
    saved, actual = state.get("stamp") or {"time": None}, _stamp(account)
    count: int = state.get("restores") or 0
    if state.get(RESTORED) or saved["time"] not in (actual["time"], _CHANGING):
        state.set("restores", count := count + 1)
        if saved.get("home", actual["home"]) != actual["home"]:
            # A home that was copied to another place may still be running in the first.
            state.set(JOINING, True)
        state.set(RESTORED, None)
    if saved["time"] != actual["time"]:
        state.set("stamp", actual)
    return count


def _stamp(account: Context) -> dict[str, object]:
    """A file is written anew before each change to the mailbox, and the database holds its ctime.

    No program can set a ctime, so the two differ even when the whole home is copied back.
    """
    path, changed = account.folder / "stamp", None
    with suppress(FileNotFoundError):
        changed = path.stat().st_ctime_ns
    return {"time": changed, "home": f"{socket.gethostname()}:{path.resolve()}"}


def shared_folder(mailbox: Mailbox) -> str | None:
    """None unless several homes file the account."""
    return next((each.name for each in mailbox.folders() if each.name.endswith(SHARED_LEAF)), None)


def can_sign(mailbox: Mailbox, state: State) -> bool:
    if (known := state.get("keeps keywords")) is None:
        state.set("keeps keywords", known := mailbox.keeps_keywords("INBOX"))
    return bool(known)


def sharing_trouble(mailbox: Mailbox, state: State) -> str | None:
    if not (folder := shared_folder(mailbox)) or can_sign(mailbox, state):
        return None
    return (
        "Another filterd has filed this account too, and without keywords its filing cannot be told from yours. "
        f"So a move into an interest's folder teaches nothing. If it no longer runs, delete the folder {folder}."
    )


def signature(folder: str) -> str:
    """The keyword that says: filterd filed this message in that folder."""
    return f"$filterd-{zlib.crc32(folder.encode()):08x}"
