"""Letters as items."""

from collections import deque
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from datetime import UTC, datetime

from filterd.api import Context, Item
from filterd.kit import mail
from filterd_plugins.mail.mailbox import SEEN, STAR, FolderState, Letter, Mailbox
from filterd_plugins.mail.parsing import read_messages

_AT_ONCE = 25
_AHEAD = 3
"""So many handfuls are being parsed while the next is fetched."""


def location(folder: str, status: FolderState, letter: Letter) -> dict[str, object]:
    # A header to search by, should the UIDs be renumbered.
    name = next((name for name in ("message-id", "date", "from") if _searchable(letter, name)), None)
    hint = [name, mail.raw_header(letter.message, name)] if name else None
    return {"folder": folder, "epoch": status.epoch, "uid": letter.uid, "hint": hint}


def read_items(
    mailbox: Mailbox,
    context: Context,
    folder: str,
    status: FolderState,
    letters: Sequence[Letter],
    *,
    whole: bool = False,
    own: Set[str] = frozenset(),
) -> Iterator[tuple[Letter, Item]]:
    """An item for each letter of the open folder, however damaged.

    One whose text the server withholds is read from its start, or with `whole` left out. `own` are the
    user's addresses.
    """
    started: deque[Iterator[tuple[Letter, Item]]] = deque()
    for start in range(0, len(letters), _AT_ONCE):
        some = letters[start : start + _AT_ONCE]
        longer = mailbox.readable([letter for letter in some if not letter.is_whole])
        some = [each for each in some if not whole or each.is_whole or each.uid in longer]
        messages = [(longer.get(each.uid, each.header + each.start), each.key, each.thread) for each in some]
        started.append(zip(some, read_messages(context, messages, own), strict=True))
        while len(started) > (_AHEAD if start + _AT_ONCE < len(letters) else 0):
            for letter, item in started.popleft():
                published = item.published or datetime.fromtimestamp(letter.arrived, UTC)
                flagged = item.envelope and replace(
                    item.envelope, starred=STAR in letter.flags, seen=SEEN in letter.flags
                )
                spot = location(folder, status, letter)
                yield letter, replace(item, published=published, location=spot, envelope=flagged)


def _searchable(letter: Letter, name: str) -> bool:
    value = mail.raw_header(letter.message, name)
    return 2 < len(value) < 500 and value.isascii() and value.isprintable()
