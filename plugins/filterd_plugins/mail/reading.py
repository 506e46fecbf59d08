"""Letters as items."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from filterd.api import Context, Item
from filterd.kit import mail
from filterd_plugins.mail.mailbox import FolderState, Letter, Mailbox

_AT_ONCE = 25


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
) -> Iterator[tuple[Letter, Item]]:
    """An item for each letter of the open folder, however damaged.

    One whose text the server withholds is read from its start, or with `whole` left out.
    """
    for start in range(0, len(letters), _AT_ONCE):
        some = letters[start : start + _AT_ONCE]
        longer = mailbox.readable([letter for letter in some if not letter.is_whole])
        for letter in (each for each in some if not whole or each.is_whole or each.uid in longer):
            item = read_message(context, longer.get(letter.uid, letter.header + letter.start), letter.key)
            published = item.published or datetime.fromtimestamp(letter.arrived, UTC)
            yield letter, replace(item, published=published, location=location(folder, status, letter))


def read_message(context: Context, raw: bytes, key: str) -> Item:
    try:
        return mail.to_item(mail.parse_message(raw), key)
    except Exception as error:
        # Anyone can send mail, and no message may hold up the ones behind it.
        subject = mail.raw_header(mail.parse_header(raw), "subject")
        context.warn(
            "unreadable", f"Only the subject of “{subject[:80]}” could be read ({type(error).__name__})."
        )
        return Item(id=key, title=subject, private=True)


def _searchable(letter: Letter, name: str) -> bool:
    value = mail.raw_header(letter.message, name)
    return 2 < len(value) < 500 and value.isascii() and value.isprintable()
