"""Picks the text out of a BODYSTRUCTURE, so that attachments are never downloaded."""

from collections.abc import Iterator, Sequence
from typing import Any

from filterd.kit import mail

_MOST_PARTS = 3
_BOUNDARY = b"=_filterd_text_parts_="


def text_sections(structure: Any) -> list[str]:
    """The first plain part and the first HTML part; or "TEXT" for a message that has no parts."""
    if not isinstance(structure[0], list):
        return ["TEXT"] if structure[0].lower() == b"text" else []
    first: dict[bytes, str] = {}
    for section, subtype in _leaves(structure, ""):
        first.setdefault(subtype, section)
    return list(first.values())[:_MOST_PARTS]


def assemble(header: bytes, parts: Sequence[tuple[bytes, bytes]]) -> bytes:
    """A message with the original's header and just these (MIME header, body) parts."""
    # Of two Content-Type headers the first counts.
    opening = b'Content-Type: multipart/alternative; boundary="%s"\r\n' % _BOUNDARY
    pieces = b"".join(b"--%s\r\n%s%s\r\n" % (_BOUNDARY, mime, body) for mime, body in parts)
    return opening + mail.split(header)[0] + pieces + b"--%s--\r\n" % _BOUNDARY


def _leaves(structure: Any, prefix: str) -> Iterator[tuple[str, bytes]]:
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
            yield f"{prefix}{number}", kind[1]
