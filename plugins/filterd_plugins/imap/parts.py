"""Picks the text out of a BODYSTRUCTURE, so that attachments are never downloaded."""

import re
from collections.abc import Iterator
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


def assemble(header: bytes, structure: Any, fetched: dict[str, bytes]) -> bytes:
    """A message with the original's header and shape, and just the `fetched` sections, each with its MIME header."""
    opening, content = _rebuilt(structure, "", fetched)
    # Of two Content-Type headers the first counts.
    return opening + mail.split(header)[0] + content


def _rebuilt(structure: Any, prefix: str, fetched: dict[str, bytes]) -> tuple[bytes, bytes]:
    """A multipart's Content-Type line and its body."""
    children = [
        b"\r\n".join(_rebuilt(part, f"{prefix}{number}.", fetched))
        if isinstance(part[0], list)
        else fetched.get(f"{prefix}{number}") or _stub(part)
        for number, part in enumerate(structure[0], 1)
    ]
    subtype = structure[1].lower() if structure[1].lower() in (b"alternative", b"digest") else b"mixed"
    boundary = _BOUNDARY % prefix.encode()
    # The parser takes a multipart with no part for text.
    kept = list(filter(None, children)) or [b"\r\n"]
    pieces = b"".join(b"--%s\r\n%s\r\n" % (boundary, child) for child in kept)
    opening = b'Content-Type: multipart/%s; boundary="%s"\r\n' % (subtype, boundary)
    return opening, pieces + b"--%s--\r\n" % boundary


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
