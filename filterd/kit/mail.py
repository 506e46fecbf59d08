"""A raw message as an item. Damaged mail gives whatever can be read."""

import email
import email.utils
import hashlib
import re
from contextlib import suppress
from datetime import UTC, datetime
from email import policy
from email.headerregistry import Address
from email.message import EmailMessage, Message
from email.parser import BytesHeaderParser

from filterd.api import Item
from filterd.kit.html import to_text
from filterd.kit.quoting import own_words

OWN_HEADER = "X-Filterd-Item"
"""Marks the messages that filterd writes, so that it never reads them back as news."""
FINGERPRINT_BYTES = 16_384
_IDENTIFYING = ("message-id", "date", "from", "to", "subject")
_HEADER_END = re.compile(rb"\n\r?\n")


def split(raw: bytes) -> tuple[bytes, bytes]:
    """The header with its closing blank line, and the body."""
    end = found.end() if (found := re.match(rb"\r?\n", raw) or _HEADER_END.search(raw)) else len(raw)
    return raw[:end], raw[end:]


def parse_message(raw: bytes) -> Message:
    # The modern policy is four times slower, and raises on headers that real mail has.
    return email.message_from_bytes(raw, policy=policy.compat32)


def parse_header(raw: bytes) -> Message:
    return BytesHeaderParser(policy=policy.compat32).parsebytes(split(raw)[0])


def own_message(
    sender: str, subject: str, ref: str, date: datetime, address: str = "feeds@filterd.invalid"
) -> EmailMessage:
    """The headers of a message that filterd writes."""
    message = EmailMessage(policy.SMTP.clone(cte_type="7bit"))
    message["From"] = Address(_header_text(sender), *address.split("@"))
    message["Subject"] = _header_text(subject)
    message["Date"] = email.utils.format_datetime(date)
    message["Message-ID"] = f"<{ref}@filterd.invalid>"
    message["Auto-Submitted"] = "auto-generated"
    message[OWN_HEADER] = ref
    return message


def _header_text(text: str) -> str:
    """One line, and nothing that a reader would decode again."""
    return " ".join(text.split()).replace("=?", "=\u200b?")[:300]


def fingerprint(message: Message, body: bytes) -> str:
    """The same for every copy of a message. A Message-ID alone will not do: it may be missing or reused.

    Line ends and MIME boundaries are left out, since servers and synchronisers rewrite them.
    """
    headers = "\0".join("".join(raw_header(message, name).split()) for name in _IDENTIFYING)
    headers += message.get_content_charset("")
    start = re.sub(rb"(?m)^--\S+\s*$", b"", body[:FINGERPRINT_BYTES]).translate(None, b" \t\r\n")
    return hashlib.blake2b(headers.encode(errors="replace") + start, digest_size=12).hexdigest()


def to_item(message: Message, key: str) -> Item:
    name, address = email.utils.parseaddr(raw_header(message, "from"))
    name = _decode_words(name)
    facets = {"sender": [address.lower()] if "@" in address else [], "list": _list_names(message)}
    plain, markup = _body(message)
    return Item(
        id=key,
        title=header(message, "subject"),
        text=plain,
        topic_text=own_words(plain),
        html=markup,
        author=f"{name} <{address}>" if name and address else address or header(message, "from") or None,
        published=_date(message),
        facets={facet: values for facet, values in facets.items() if values},
        private=True,
    )


def is_bulk(message: Message) -> bool:
    """Sent to a list or by a machine, and not written to the user."""
    return any(
        name in message for name in ("list-id", "list-unsubscribe", "list-post", "mailing-list")
    ) or raw_header(message, "precedence").lower() in ("bulk", "list")


def replies_to(message: Message) -> list[str]:
    """The Message-IDs that it answers, nearest first."""
    text = f"{raw_header(message, 'references')} {raw_header(message, 'in-reply-to')}"
    return list(dict.fromkeys(reversed(re.findall(r"<[!-;=?-~]+>", text))))


def header(message: Message, name: str) -> str:
    return _decode_words(raw_header(message, name))


def raw_header(message: Message, name: str) -> str:
    """Unfolded, with its encoded words left as they are."""
    value = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    return " ".join(_decode(value.encode("ascii", "surrogateescape"), "utf-8").split())


def _decode_words(text: str) -> str:
    if "=?" in text:
        text = str(policy.default.header_factory("subject", text))
    return " ".join(text.encode(errors="replace").decode().split())


def _decode(data: bytes, charset: str | None) -> str:
    # Senders who write these names mean their supersets.
    wider = {"us-ascii": "utf-8", "iso-8859-1": "cp1252", "gb2312": "gb18030", "ks_c_5601-1987": "cp949"}
    try:
        return data.decode(wider.get(charset or "us-ascii", charset or ""), "replace")
    except (LookupError, ValueError):
        return data.decode("utf-8", "replace")


def _date(message: Message) -> datetime | None:
    with suppress(ValueError, OverflowError):
        date = email.utils.parsedate_to_datetime(raw_header(message, "date"))
        return date if date.tzinfo else date.replace(tzinfo=UTC)
    return None


def _list_names(message: Message) -> list[str]:
    value = raw_header(message, "list-id")
    return [(found[1] if (found := re.search("<([^<>]+)>", value)) else value).lower()] if value else []


def _body(part: Message) -> tuple[str, str | None]:
    """The text, and the HTML if there is any."""
    if part.is_multipart():
        children = [child for child in part.get_payload() if isinstance(child, Message)]
        bodies = [_body(child) for child in children if not _is_attachment(child)]
        texts = [text for text, _ in bodies if text]
        markup = next((markup for _, markup in bodies if markup), None)
        if part.get_content_subtype() != "alternative" or not texts:
            return "\n\n".join(texts), markup
        # A plain part far shorter than the rest only says where to find the real message.
        fullest = max(texts, key=len)
        return (texts[0] if len(texts[0]) * 4 > len(fullest) else fullest), markup
    content = part.get_payload(decode=True)
    # A multipart whose boundary is missing arrives here as one piece.
    if part.get_content_maintype() not in ("text", "multipart") or not isinstance(content, bytes):
        return "", None
    text = _decode(content, part.get_content_charset()).encode(errors="replace").decode()
    if part.get_content_subtype() == "html":
        return to_text(text), text
    return text.replace("\r\n", "\n").strip(), None


def _is_attachment(part: Message) -> bool:
    readable = part.get_content_maintype() in ("multipart", "message") or part.get_content_type() in (
        "text/plain",
        "text/html",
    )
    return not readable or (part.get_content_disposition() == "attachment" and not part.is_multipart())
