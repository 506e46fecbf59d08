"""What a message's header says of its thread, its audience and its kind."""

import base64
import html
import re
import zlib
from collections.abc import Set
from email.message import Message

from filterd.api import Envelope, Item, Sent
from filterd.kit import mail, mime

_MOST_REFERENCES = 20
_MOST_RECIPIENTS = 100
_FIRST_INDEX = 22
"""In bytes, the Thread-Index of a first message. Each reply appends to it."""
_ADDRESS = re.compile(r"(?<![\w.+'=-])[\w.+'=-]++@[\w.-]++")
_BULK_HEADERS = ("list-unsubscribe", "list-unsubscribe-post", "precedence", "feedback-id")
_TRACES = ("received", "return-path", "delivered-to")
_PART = (
    rb"(?im)^content-(?:type|disposition):\s*(?:%s|.{0,200}(?:\n[ \t].{0,200}){0,2}?name\*?=.{0,200}\.%s\b)"
)
_CALENDAR = re.compile(_PART % (rb"text/(?:x-v)?calendar|application/ics", rb"ics"))
_DOCUMENT = re.compile(_PART % (rb"application/(?:pdf|vnd\.apple\.pkpass)", rb"(?:pdf|pkpass)"))
# What senders mark up for mail apps to show as a card.
_CARD = re.compile(
    rb'(?:"@type": ?"|schema\.org/)(?:Order|Invoice|ParcelDelivery|\w*Reservation|(?:Confirm|Rsvp)Action)\b'
)
_FOOTER = 12_000
_TAG = re.compile(r"<[^<>]*+>")
_ANCHOR = re.compile(r"""(?is)<a\s[^<>]{0,500}?href=["']?([^\s"'<>]++)[^<>]*+>(.{0,300}?)</a>""")
_LEAVE = r"unsubscri|opt[- ]?out|abbestellen|abmelden|désabonner|désinscri|darse de baja"
_TO_LEAVE = re.compile(
    rf"(?is)(?:(?:{_LEAVE})[^.!?]{{0,100}}?|(?=http\S{{0,200}}?(?:{_LEAVE})))(https?://[^\s<>\"]++)"
)


def envelope(
    message: Message, own: Set[str] = frozenset(), thread: str | None = None, raw: bytes = b""
) -> Envelope:
    """`own` are the user's addresses, `thread` is the server's name for the thread, and `raw` shows the parts."""
    posting = mail.raw_header(message, "list-post").lower()
    is_list = any(name in message for name in ("list-id", "mailing-list")) or "mailto:" in posting
    own = set(map(mailbox_of, own))
    readers = own | _delivered_to(message)
    to, cc = (_if_among(readers, message, name) for name in ("to", "cc"))
    to_user, is_reply = bool(readers & (to | cc)), bool(mail.replies_to(message))
    is_reply |= len(_thread_index(message)) > _FIRST_INDEX
    # A newsletter is addressed to its reader alone, and that is not being named as a person.
    alone = to <= readers and "cc" not in message and "mailto:" not in posting and not is_reply
    links = re.findall(
        r"<((?:https?|mailto):[^<>]+)>", mime.header(message, "list-unsubscribe").replace(" ", "")
    )
    form = (
        [name in message for name in _BULK_HEADERS],
        message.get_content_type(),
        mail.raw_header(message, "list-id"),
    )
    return Envelope(
        thread_ids=_thread_ids(message, thread),
        bulk=mail.is_bulk(message),
        mailing_list=is_list,
        to_user=to_user,
        names_user=to_user and not alone,
        recipients=_recipients(message, posting),
        from_user=bool(own & _if_among(own, message, "from", "x-original-from")),
        is_reply=is_reply,
        transactional=_is_automatic(message)
        or _is_urgent(message)
        or bool(_CALENDAR.search(raw) or _CARD.search(raw))
        or ((to_user or not is_list) and bool(_DOCUMENT.search(raw))),
        form=zlib.crc32(ascii(form).encode()),
        unsubscribe=min(links, key=lambda link: link.startswith("mailto:"), default=None),
    )


def unsubscribe_link(item: Item) -> str | None:
    """For mail with no such header: the last link that says so, or that closely follows the word."""
    text = _ANCHOR.sub(r" \2 \1 ", item.html[-_FOOTER:]) if item.html else item.text[-_FOOTER:]
    found = _TO_LEAVE.findall(_TAG.sub(" ", text) if item.html else text)
    link = found[-1].rstrip(".,;)]") if found else None
    return html.unescape(link) if link and item.html else link


def sent(message: Message, thread: str | None = None) -> Sent:
    """Of a message that was redirected, only the new recipients are the user's doing."""
    if "resent-from" in message:
        return Sent(
            recipients=sorted(_addresses(message, "resent-to", "resent-cc", "resent-bcc"))[:_MOST_RECIPIENTS]
        )
    return Sent(
        subject=mime.header(message, "subject"),
        thread_ids=_thread_ids(message, thread),
        recipients=sorted(_addresses(message, "to", "cc", "bcc"))[:_MOST_RECIPIENTS],
    )


def senders(message: Message) -> set[str]:
    return _addresses(message, "resent-from" if "resent-from" in message else "from")


def is_written_by_user(message: Message, own: Set[str], *, in_sent: bool) -> bool:
    """`in_sent` is for a folder that is marked or named as that of sent mail. An automatic reply is not written."""
    resent, own = "resent-from" in message, set(map(mailbox_of, own))
    if _is_automatic(message) and not resent:
        return False
    if own & set(map(mailbox_of, senders(message))):
        return True
    if resent:
        return in_sent
    # From an address that is not known yet. A copy that the user's app saved has passed no server.
    received = mail.is_bulk(message) or bool(own & _if_among(own, message, "to"))
    traced = any(name in message for name in _TRACES)
    return not (received and traced) if in_sent else not (received or traced)


def _is_automatic(message: Message) -> bool:
    """RFC 3834, the headers that older responders set instead, and delivery reports."""
    return (
        mail.raw_header(message, "auto-submitted").lower().partition(";")[0].strip() not in ("", "no")
        or any(name in message for name in ("x-autoreply", "x-autorespond"))
        or mail.raw_header(message, "precedence").lower() == "auto_reply"
        or message.get_content_type() == "multipart/report"
    )


def _is_urgent(message: Message) -> bool:
    values = (mail.raw_header(message, name).lower() for name in ("importance", "priority", "x-priority"))
    return any(value.startswith(("high", "urgent", "1", "2")) for value in values)


def _recipients(message: Message, posting: str) -> list[str]:
    """With the list that it was posted to. A message that is only copied to one reader has an empty one too."""
    to, cc = (mail.raw_header(message, name) for name in ("to", "cc"))
    found = _ADDRESS.findall(f"{to} {cc} {posting}")[:_MOST_RECIPIENTS]
    return sorted({*map(mailbox_of, found), *[""] * ("@" not in to)})


def _thread_ids(message: Message, thread: str | None) -> list[str]:
    """Of a long chain, the first message and the nearest ones."""
    earlier = mail.replies_to(message)
    own = re.findall(r"<[!-;=?-~]+>", mail.raw_header(message, "message-id"))[:1]
    index = _thread_index(message)
    names = [thread, f"index:{index[:_FIRST_INDEX].hex()}" if len(index) >= _FIRST_INDEX else None]
    return list(dict.fromkeys([*own, *earlier[:_MOST_REFERENCES], *earlier[-1:], *filter(None, names)]))


def _thread_index(message: Message) -> bytes:
    """Outlook may send no other link to what it answers."""
    try:
        return base64.b64decode(mime.header(message, "thread-index") + "==")
    except ValueError:
        return b""


def _addresses(message: Message, *names: str) -> set[str]:
    return {
        address.lower() for name in names for _, address in mail.addresses(message, name) if "@" in address
    }


def mailbox_of(address: str) -> str:
    """Without a plus tag, and without the dots that Gmail ignores."""
    name, _, domain = address.lower().rpartition("@")
    name = name.partition("+")[0] or name
    return (
        f"{name.replace('.', '')}@gmail.com"
        if domain in ("gmail.com", "googlemail.com")
        else f"{name}@{domain}"
    )


def _delivered_to(message: Message) -> set[str]:
    """The user's server notes the address, which may be an alias. A list's server notes the list's."""
    lists = " ".join(
        mail.raw_header(message, name) for name in ("list-post", "x-beenthere", "mailing-list")
    ).lower()
    values = (
        mail.raw_header(message, name).lower().strip("<>") for name in ("delivered-to", "x-original-to")
    )
    return {mailbox_of(value) for value in values if "@" in value and value not in lists}


def _if_among(own: Set[str], message: Message, *names: str) -> set[str]:
    """The mailboxes in those headers, unless none can be the user's: parsing them is slow."""
    text = " ".join(mail.raw_header(message, name) for name in names).lower().replace(".", "") if own else ""
    found = any(address.partition("@")[0].replace(".", "") in text for address in own)
    return set(map(mailbox_of, _addresses(message, *names))) if found else set()
