"""Raw messages as items, read in the worker processes."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from functools import partial

from filterd.api import Context, FilterdError, Item
from filterd.kit import mail
from filterd.kit.envelopes import envelope, unsubscribe_link

_LONGEST_HEADER = 20_000

Raw = tuple[bytes, str, str | None]
"""A message, its key, and the server's name for its thread."""


def read_messages(context: Context, messages: Sequence[Raw], own: Set[str] = frozenset()) -> Iterator[Item]:
    """An item with an envelope for each, however damaged. The work starts at once."""
    results = context.parse(partial(_whole, own=own), messages)
    return (
        _header_only(context, message, own, result) if isinstance(result, FilterdError) else result
        for message, result in zip(messages, results, strict=True)
    )


def _whole(message: Raw, own: Set[str]) -> Item:
    raw, key, thread = message
    parsed = mail.parse_message(raw)
    item, found = mail.to_item(parsed, key), envelope(parsed, own, thread, raw)
    # A reply may quote somebody else's footer.
    if not (found.unsubscribe or found.is_reply):
        found = replace(found, unsubscribe=unsubscribe_link(item))
    return replace(item, envelope=found)


def _without_body(message: tuple[bytes, str]) -> Item:
    header, key = message
    return mail.to_item(mail.parse_header(header), key)


def _header_only(context: Context, message: Raw, own: Set[str], error: FilterdError) -> Item:
    """Anyone can send mail, and no message may hold up the ones behind it."""
    raw, key, thread = message
    header = mail.split(raw)[0]
    (item,) = context.parse(_without_body, [(header, key)])
    if isinstance(item, FilterdError):
        subject = mail.raw_header(mail.parse_header(header[:_LONGEST_HEADER]), "subject")
        item = Item(id=key, title=subject, private=True)
    context.warn("unreadable", f"Only the header of “{item.title[:80]}” could be read. {error}")
    return replace(item, envelope=envelope(mail.parse_header(header), own, thread, raw))
