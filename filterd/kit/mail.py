"""A raw message as an item, and the headers of filterd's own. Damaged mail gives whatever can be read."""

import email
import email.utils
import hashlib
import re
from datetime import datetime
from email import policy
from email.message import EmailMessage, Message
from email.parser import BytesHeaderParser

from filterd.api import Item
from filterd.kit import mime
from filterd.kit.dates import mail_date
from filterd.kit.mime import header
from filterd.kit.quoting import own_words

OWN_HEADER = "X-Filterd-Item"
"""Marks the messages that filterd writes, so that it never reads them back as news."""
FINGERPRINT_BYTES = 16_384
_IDENTIFYING = ("message-id", "date", "from", "to", "subject")
_LONGEST_NAME = 150
_LONGEST_ADDRESSES = 8000
_LONGEST_ADDRESS = 320
_MOST_NESTED = 100
# Newer Pythons give no address at all for a header with one flaw, unless they are told otherwise.
_LENIENT = {"strict": False} if getattr(email.utils, "supports_strict_parsing", False) else {}
_CONTROLS = re.compile("[\\x00-\\x1f\\x7f]")
_HEADER_END = re.compile(rb"\n\r?\n")


def split(raw: bytes) -> tuple[bytes, bytes]:
    """The header with its closing blank line, and the body."""
    end = found.end() if (found := re.match(rb"\r?\n", raw) or _HEADER_END.search(raw)) else len(raw)
    return raw[:end], raw[end:]


def parse_message(raw: bytes) -> Message:
    return email.message_from_bytes(raw, policy=mime.POLICY)


def parse_header(raw: bytes) -> Message:
    return BytesHeaderParser(policy=mime.POLICY).parsebytes(split(raw)[0])


def own_message(
    sender: str, subject: str, ref: str, date: datetime, address: str = "feeds@filterd.invalid"
) -> EmailMessage:
    """The headers of a message that filterd writes."""
    message = EmailMessage(policy.SMTP.clone(cte_type="7bit", refold_source="none"))
    # When Python folds a long name it drops the quotes, and each comma then starts another address.
    message.set_raw("From", email.utils.formataddr((_header_text(sender)[:_LONGEST_NAME], address)))
    message["Subject"] = _header_text(subject)
    message["Date"] = email.utils.format_datetime(date)
    message["Message-ID"] = f"<{ref}@filterd.invalid>"
    message["Auto-Submitted"] = "auto-generated"
    message[OWN_HEADER] = ref
    return message


def _header_text(text: str) -> str:
    """One line, and nothing that a reader would decode again."""
    return " ".join(_CONTROLS.sub(" ", text).split()).replace("=?", "=\u200b?")[:300]


def fingerprint(message: Message, body: bytes) -> str:
    """The same for every copy of a message. A Message-ID alone will not do: it may be missing or reused.

    Line ends and MIME boundaries are left out, since servers and synchronisers rewrite them.
    """
    headers = "\0".join("".join(raw_header(message, name).split()) for name in _IDENTIFYING)
    headers += message.get_content_charset("")
    start = re.sub(rb"(?m)^--\S+\s*$", b"", body[:FINGERPRINT_BYTES]).translate(None, b" \t\r\n")
    return hashlib.blake2b(headers.encode(errors="replace") + start, digest_size=12).hexdigest()


def to_item(message: Message, key: str) -> Item:
    sender = next(iter(addresses(message, "from")), ("", ""))
    name, address = _writer(message, *sender)
    # A rule may name the writer or the address that the list gave them.
    senders = [each.lower() for each in dict.fromkeys([address, sender[1]]) if "@" in each]
    facets = {"sender": senders, "list": _list_names(message)}
    subject = header(message, "subject")
    plain, markup = mime.body(message)
    return Item(
        id=key,
        title=subject,
        text=plain,
        topic_text=own_words(plain, subject),
        html=markup,
        author=f"{name} <{address}>" if name and address else address or header(message, "from") or None,
        published=mail_date(raw_header(message, "date")),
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


def raw_header(message: Message, name: str) -> str:
    """Unfolded, with its encoded words left as they are. Fingerprints rest on it, so it never guesses a charset."""
    return " ".join(mime.header_bytes(message, name).decode("utf-8", "replace").split())


def _writer(message: Message, name: str, address: str) -> tuple[str, str]:
    """A list puts its own address in From, so that DMARC passes, and keeps the writer's in another header."""
    if not is_bulk(message):
        return name, address
    own_name, via, _ = name.rpartition(" via ")
    own_name = (own_name or name).strip("'\" ")
    if original := _unmasked(address[:_LONGEST_ADDRESS], is_relayed=bool(via)):
        return own_name, original
    posting = f"{raw_header(message, 'list-post')} {raw_header(message, 'x-beenthere')}".lower()
    headers, parts = ["x-original-from"], _name_parts(name)
    if via or (address and address.lower() in posting):
        headers += ["x-original-sender", "reply-to", "cc", "x-mailfrom"]
    for field in headers:
        for their_name, theirs in addresses(message, field):
            # Reply-To and Cc may also name other people.
            is_within = _name_parts(their_name) < parts
            named = is_within if their_name else via and field == "reply-to"
            is_other = "@" in theirs and theirs.lower() not in f"{address.lower()} {posting}"
            if is_other and (named or field.startswith("x-")):
                return their_name or own_name, theirs
    return name, address


def _unmasked(address: str, *, is_relayed: bool) -> str | None:
    """Some lists keep the writer's address in the one that they make up."""
    # A newsletter may put its reader's address there, with a bare "=".
    if (found := re.fullmatch(r"([^@]+)=(40)?([^=@]+\.[^=@]+)@.+", address)) and (is_relayed or found[2]):
        return f"{found[1]}@{found[3]}"
    found = re.fullmatch(r"([^@]+@[^@.]+\.[^@]+)\.invalid", address, re.IGNORECASE)
    return found[1] if found else None


def _name_parts(name: str) -> set[str]:
    return set(re.findall(r"\w+", name.casefold()))


def addresses(message: Message, name: str) -> list[tuple[str, str]]:
    """Names and addresses. Words are decoded last, since they may hold commas and brackets."""
    if not (value := mime.undecoded_header(message, name)[:_LONGEST_ADDRESSES]):
        return []
    # The parser calls itself for each bracket and colon that it is inside.
    if value.count("(") + value.count(":") > _MOST_NESTED:
        value = re.sub("[(:]", " ", value)
    return [
        (mime.decode_words(each), address) for each, address in email.utils.getaddresses([value], **_LENIENT)
    ]


def _list_names(message: Message) -> list[str]:
    value = raw_header(message, "list-id")
    return [(found[1] if (found := re.search("<([^<>]+)>", value)) else value).lower()] if value else []
