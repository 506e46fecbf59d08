"""What a message's header says of its thread, its audience and its kind."""

import re
from collections.abc import Set
from email.message import Message

from filterd.api import Envelope, Sent
from filterd.kit import mail

_MOST_REFERENCES = 20
_MOST_RECIPIENTS = 100


def envelope(message: Message, own: Set[str] = frozenset(), thread: str | None = None) -> Envelope:
    """`own` are the user's addresses in lower case, and `thread` is the server's name for the thread."""
    posting = mail.raw_header(message, "list-post").lower()
    is_list = any(name in message for name in ("list-id", "mailing-list")) or "mailto:" in posting
    recipients = _if_among(own, message, "to", "cc") if is_list else set()
    # A newsletter is addressed to its reader alone, and that is not being named beside a list.
    beside_list = "mailto:" in posting or bool(recipients - own or own & _if_among(own, message, "cc"))
    links = re.findall(
        r"<((?:https?|mailto):[^<>]+)>", mail.raw_header(message, "list-unsubscribe").replace(" ", "")
    )
    return Envelope(
        thread_ids=_thread_ids(message, thread),
        bulk=mail.is_bulk(message),
        mailing_list=is_list,
        names_user=beside_list and bool(own & recipients),
        from_user=bool(own & _if_among(own, message, "from", "x-original-from")),
        unsubscribe=min(links, key=lambda link: link.startswith("mailto:"), default=None),
    )


def sent(message: Message, thread: str | None = None) -> Sent:
    return Sent(
        subject=mail.header(message, "subject"),
        thread_ids=_thread_ids(message, thread),
        recipients=sorted(_addresses(message, "to", "cc", "bcc"))[:_MOST_RECIPIENTS],
    )


def senders(message: Message) -> set[str]:
    return _addresses(message, "from")


def _thread_ids(message: Message, thread: str | None) -> list[str]:
    """Of a long chain, the first message and the nearest ones."""
    earlier = mail.replies_to(message)
    own = re.findall(r"<[!-;=?-~]+>", mail.raw_header(message, "message-id"))[:1]
    return list(dict.fromkeys([*own, *earlier[:_MOST_REFERENCES], *earlier[-1:], *filter(None, [thread])]))


def _addresses(message: Message, *names: str) -> set[str]:
    return {
        address.lower() for name in names for _, address in mail.addresses(message, name) if "@" in address
    }


def _if_among(own: Set[str], message: Message, *names: str) -> set[str]:
    """The addresses in those headers, unless none can be the user's: parsing them is slow."""
    text = " ".join(mail.raw_header(message, name) for name in names).lower() if own else ""
    return _addresses(message, *names) if any(address in text for address in own) else set()
