"""The text in a message's headers and parts."""

import binascii
import html
import re
from contextlib import suppress
from email.message import Message
from email.policy import Compat32
from itertools import groupby, islice
from typing import Any, NamedTuple

from filterd.kit.charsets import decode
from filterd.kit.html import from_text, to_text
from filterd.kit.quoting import POST_SEPARATOR
from filterd.kit.similarity import tokens

_LONGEST_HEADER = 16_000
_LONGEST_PARAMETERS = 2000
_DEEPEST = 20
_MOST_PARTS = 500
_ENCODED_WORD = re.compile(r"(=\?[^?\s]*+\?[bq]\?[^?]*+\?=)", re.IGNORECASE)
# Each ISO-2022-JP word ends by shifting to ASCII, and two shifts running are an error.
_EMPTY_SHIFT = re.compile(rb"\x1b\([BJ](?=\x1b)")
_MARKUP = re.compile(r"&#?\w{2,8};|</[a-z]{1,10}>|<br ?/?>|[{;]\s{0,20}[a-z-]{3,30} ?:[^:;{}\n]{1,60}[;}]")
_ENTITY = re.compile(r"&#?\w{2,8};")
_ENTITY_IN_WORD = re.compile(r"&(?<=\w&)(?!amp|lt|gt|quot)#?\w{2,8};")
_MANY_ENTITIES = 3
_PAGE = re.compile(r"\s*+<(?:!doctype html|html)\b", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://\S+")


class _Part(Message):
    """The parser tests each line against every open boundary, so parts below some depth stay unparsed."""

    depth = 0

    def attach(self, payload: Any) -> None:
        payload.depth = self.depth + 1
        super().attach(payload)

    def get_content_type(self) -> str:
        return super().get_content_type() if self.depth < _DEEPEST else "text/plain"


class _Policy(Compat32):
    """The modern policy is four times slower, and raises on headers that real mail has."""

    def header_fetch_parse(self, name: str, value: str) -> Any:
        # Splitting parameters takes time with the square of their number.
        is_mime = name.lower().startswith("content-")
        return super().header_fetch_parse(name, value[:_LONGEST_PARAMETERS] if is_mime else value)


POLICY = _Policy(message_factory=_Part)


class Body(NamedTuple):
    text: str
    html: str | None = None


def header(message: Message, name: str) -> str:
    return decode_words(undecoded_header(message, name))


def header_bytes(message: Message, name: str) -> bytes:
    name = name.lower()
    value: str = next((value for key, value in message.raw_items() if key.lower() == name), "")
    return value.encode("utf-8", "surrogateescape")


def undecoded_header(message: Message, name: str) -> str:
    """Unfolded, with its encoded words left as they are. Bare bytes are taken to be in the body's charset."""
    value = header_bytes(message, name)[:_LONGEST_HEADER]
    if value.isascii() and b"\x1b" not in value:
        return " ".join(value.decode().split())
    label = ""
    # Python raises on some parameters. Headers are also read outside the workers, where that would stop the account.
    with suppress(Exception):
        label = next(filter(None, (part.get_content_charset() for part in message.walk())), "")
    is_utf8 = not value.isascii() and value.decode(errors="ignore").encode() == value
    return " ".join(decode(value, "utf-8" if is_utf8 else label).split())


def decode_words(text: str) -> str:
    """RFC 2047. Neighbouring words are decoded together, since senders cut characters in two."""
    if "=?" not in text:
        return " ".join(text.split())
    pieces = _ENCODED_WORD.split(text)
    last = len(pieces) - 1
    runs = [
        _word(piece) if place % 2 else (None, piece.encode(errors="replace"))
        for place, piece in enumerate(pieces)
        if place in (0, last) or piece.strip()
    ]
    decoded = (
        decode(_EMPTY_SHIFT.sub(b"", b"".join(data for _, data in run)), "utf-8" if label is None else label)
        for label, run in groupby(runs, key=lambda each: each[0])
    )
    return " ".join("".join(decoded).split())


def _word(word: str) -> tuple[str | None, bytes]:
    _, label, kind, content, _ = word.split("?")
    data = content.encode(errors="replace")
    try:
        data = binascii.a2b_base64(data + b"==") if kind in "bB" else binascii.a2b_qp(data, header=True)
    except binascii.Error:
        return None, word.encode(errors="replace")
    # A language may follow the charset.
    return label.partition("*")[0].lower(), data


def body(message: Message) -> Body:
    return _body(message, header(message, "subject"))


def _body(part: Message, subject: str) -> Body:
    if not part.is_multipart():
        return _leaf(part)
    children = [child for child in islice(part.get_payload(), _MOST_PARTS) if isinstance(child, Message)]
    if part.get_content_type() == "message/rfc822" and children:
        return _enclosed(children[0])
    bodies = [_body(child, subject) for child in children if not _is_attachment(child)]
    bodies = [each for each in bodies if each.text or each.html]
    if len(bodies) < 2:
        return bodies[0] if bodies else Body("")
    if part.get_content_subtype() == "alternative":
        return _best_alternative(bodies, subject)
    text = "\n\n".join(each.text for each in bodies if each.text)
    # A digest is shown as text, which keeps its posts apart.
    if not any(each.html for each in bodies) or text.count(POST_SEPARATOR + "\n\nFrom: ") > 1:
        return Body(text)
    return Body(text, "\n".join(each.html or from_text(each.text) for each in bodies))


def _enclosed(message: Message) -> Body:
    """A post in a digest, or a forwarded message, laid out as in a plain digest (RFC 1153)."""
    lines = "\n".join(f"{name}: {header(message, name)}".strip() for name in ("From", "Date", "Subject"))
    text, markup = body(message)
    return Body(f"{POST_SEPARATOR}\n\n{lines}\n\n{text}", markup and f"<hr>{from_text(lines)}{markup}")


def _leaf(part: Message) -> Body:
    content = part.get_payload(decode=True)
    # A multipart whose boundary is missing arrives here as one piece.
    if part.get_content_maintype() not in ("text", "multipart") or not isinstance(content, bytes):
        return Body("")
    text = decode(content, part.get_content_charset(""))
    if part.get_content_subtype() == "html" or _PAGE.match(text):
        return Body(to_text(text), text)
    text = text.replace("\r\n", "\n")
    if str(part.get_param("format")).lower() == "flowed":
        text = _unflowed(text, delete_space=str(part.get_param("delsp")).lower() == "yes")
    # Some programs make the plain text by stripping tags, and leave the entities in its words.
    if len(_ENTITY_IN_WORD.findall(text)) >= _MANY_ENTITIES:
        text = _ENTITY.sub(lambda found: html.unescape(found[0]), text)
    return Body(text.strip())


def _unflowed(text: str, *, delete_space: bool) -> str:
    """RFC 3676: a line that ends in a space goes on in the next, if that is quoted as deeply."""
    pieces: list[str] = []
    open_depth = None
    for line in text.split("\n"):
        content = line.lstrip(">")
        depth, content = len(line) - len(content), content.removeprefix(" ")
        if depth != open_depth or content in ("", "-- "):
            pieces.append(f"\n{'>' * depth}{' ' if depth else ''}")
        flows = content.endswith(" ") and content != "-- "
        pieces.append(content[:-1] if flows and delete_space else content)
        open_depth = depth if flows else None
    return "".join(pieces)


def _best_alternative(bodies: list[Body], subject: str) -> Body:
    """The plain part marks its quotations, so it is preferred as long as it says what the HTML says."""
    plain = next((each for each in bodies if not each.html), None)
    rich = max((each for each in bodies if each.html), key=lambda each: len(each.text), default=None)
    if not rich or not plain:
        return rich or max(bodies, key=lambda each: len(each.text))
    ours, theirs, about = _words(plain.text), _words(rich.text), _words(subject)
    is_dirty = len(_MARKUP.findall(_ADDRESS.sub("", plain.text))) > len(_MARKUP.findall(rich.text))
    is_stub = len(ours & theirs) < 0.6 * len(theirs)
    # The HTML may be the stub, as when it is one picture and a footer.
    says_more = len(ours) > 3 * len(theirs) and len(ours & about) >= len(theirs & about)
    if says_more and (not is_dirty or len(ours & about) > len(theirs & about) or not theirs):
        return Body(html.unescape(plain.text) if is_dirty else plain.text, rich.html)
    return rich if is_stub or is_dirty else Body(plain.text, rich.html)


def _words(text: str) -> set[str]:
    return set(tokens(_ADDRESS.sub("", text).lower()))


def _is_attachment(part: Message) -> bool:
    readable = part.get_content_maintype() in ("multipart", "message") or part.get_content_type() in (
        "text/plain",
        "text/html",
    )
    return not readable or (part.get_content_disposition() == "attachment" and not part.is_multipart())
