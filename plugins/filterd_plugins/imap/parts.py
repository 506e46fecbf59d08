"""Picks the text out of a BODYSTRUCTURE, so that attachments are never downloaded."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from filterd.kit import mail

_MOST_PARTS = 200
_MOST_BYTES = 2_000_000
_BOUNDARY = b"=_filterd_text_parts_%s_="


def text_sections(structure: Any) -> list[str]:
    """The parts that hold text or a message; or "TEXT" for a message that has no parts."""
    if not isinstance(structure[0], list):
        return ["TEXT"] if structure[0].lower() in (b"text", b"message") else []
    sections: list[str] = []
    total = 0
    for section, size in _leaves(structure, ""):
        if len(sections) == _MOST_PARTS or (total > _MOST_BYTES and len(sections) > 1):
            break
        sections.append(section)
        total += size
    return sections


def assemble(header: bytes, parts: Sequence[tuple[bytes, bytes]], structure: Any = None) -> bytes:
    """A message with the original's header and shape, and just the (MIME header, body) of its text sections."""
    if structure is None or not isinstance(structure[0], list):
        opening, content = _multipart(b"alternative", "", [mime + body for mime, body in parts])
    else:
        fetched = {
            name: mime + body for name, (mime, body) in zip(text_sections(structure), parts, strict=False)
        }
        opening, content = _rebuilt(structure, "", fetched)
    # Of two Content-Type headers the first counts.
    return opening + mail.split(header)[0] + content


def _rebuilt(structure: Any, prefix: str, fetched: dict[str, bytes]) -> tuple[bytes, bytes]:
    children = [
        b"\r\n".join(_rebuilt(part, f"{prefix}{number}.", fetched))
        if isinstance(part[0], list)
        else fetched.get(f"{prefix}{number}") or _stub(part)
        for number, part in enumerate(structure[0], 1)
    ]
    subtype = structure[1].lower()
    return _multipart(
        subtype if subtype in (b"alternative", b"digest") else b"mixed", prefix, list(filter(None, children))
    )


def _stub(part: Any) -> bytes | None:
    """An attachment's type and file name without its content, since they tell an invitation or an invoice."""
    values = [each for each in part[2] or () if isinstance(each, bytes)] if isinstance(part[2], tuple) else []
    name = re.sub(
        rb"[^\w.]",
        b"",
        dict(zip(map(bytes.lower, values[::2]), values[1::2], strict=False)).get(b"name", b""),
    )
    kind = b"/".join(re.sub(rb"[^\w.+-]", b"", each) for each in part[:2] if isinstance(each, bytes)).lower()
    if kind.startswith((b"message", b"multipart")):
        return None
    return b'Content-Type: %s; name="%s"\r\nContent-Disposition: attachment\r\n\r\n' % (kind, name[-100:])


def _multipart(subtype: bytes, prefix: str, children: Sequence[bytes]) -> tuple[bytes, bytes]:
    """Its Content-Type line and its body."""
    boundary = _BOUNDARY % prefix.encode()
    # The parser takes a multipart with no part for text.
    pieces = b"".join(b"--%s\r\n%s\r\n" % (boundary, child) for child in children or [b"\r\n"])
    opening = b'Content-Type: multipart/%s; boundary="%s"\r\n' % (subtype, boundary)
    return opening, pieces + b"--%s--\r\n" % boundary


def _leaves(structure: Any, prefix: str) -> Iterator[tuple[str, int]]:
    for number, part in enumerate(structure[0], 1):
        if isinstance(part[0], list):
            yield from _leaves(part, f"{prefix}{number}.")
            continue
        kind = part[0].lower(), part[1].lower()
        attached = any(
            isinstance(each, tuple) and each[:1] in ((b"attachment",), (b"ATTACHMENT",)) for each in part[7:]
        )
        if kind == (b"message", b"rfc822") or (
            kind in ((b"text", b"plain"), (b"text", b"html")) and not attached
        ):
            yield f"{prefix}{number}", part[6] if isinstance(part[6], int) else 0
