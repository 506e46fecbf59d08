"""Reads the headers of the user's sent mail, to know their threads, their correspondents and their addresses."""

from collections.abc import Iterator
from datetime import timedelta
from email.message import Message

from filterd.api import Context, Sent
from filterd.kit import envelopes
from filterd_plugins.mail.mailbox import Mailbox, Refused

OWN_ADDRESSES = "own addresses"
_SLICE = 1000
_MOST_OLD = 20_000
_MOST_ADDRESSES = 100


def read_sent(mailbox: Mailbox, context: Context) -> Iterator[Sent]:
    """What is new, and a slice of what is older. A refusal only puts it off."""
    trouble = None
    try:
        for folder in (each.name for each in mailbox.folders() if each.role == "sent"):
            headers = _unread(mailbox, context, folder)
            known = context.state.get(OWN_ADDRESSES) or []
            own = dict.fromkeys([*known, *(each for header in headers for each in envelopes.senders(header))])
            if len(own) > len(known):
                context.state.set(OWN_ADDRESSES, list(own)[:_MOST_ADDRESSES])
            yield from map(envelopes.sent, headers)
    except Refused as refusal:
        trouble = (
            f"{refusal} Until filterd can read your sent mail, it may not know whom you have written to."
        )
    context.warn("sent", trouble)


def _unread(mailbox: Mailbox, context: Context, folder: str) -> list[Message]:
    status, earlier = mailbox.open(folder), context.state.get(f"sent:{folder}")
    position = {"epoch": status.epoch, "next": status.next_uid, "below": status.next_uid, "old": 0}
    if earlier and earlier["epoch"] == status.epoch:
        position = dict(earlier)
    new = mailbox.uids(position["next"], status.next_uid - 1) if position["next"] < status.next_uid else []
    old = mailbox.newest(position["below"], _SLICE) if position["below"] > 1 and status.size else []
    headers = mailbox.headers(uids) if (uids := [*new[:_SLICE], *old]) else []
    if uids and not headers:
        raise Refused(f"The server would not hand over the messages in {folder}.", "later")
    position["next"] = new[_SLICE] if len(new) > _SLICE else status.next_uid
    position["old"] += len(old)
    position["below"] = old[-1] if len(old) == _SLICE and position["old"] < _MOST_OLD else 1
    if position != earlier:
        context.state.set(f"sent:{folder}", position)
    if position["below"] > 1 or len(new) > _SLICE:
        context.poll_again(timedelta(0))
    return headers
