"""Bytes to text as in a browser, except where a browser would misread real mail and feeds.

w3lib is imported when first used, so that as a rule only the worker processes hold it.
"""

from contextlib import suppress


def decode(data: bytes, label: str = "") -> str:
    from w3lib.encoding import html_to_unicode, resolve_encoding

    encoding = resolve_encoding(label or ("iso-2022-jp" if b"\x1b$B" in data else ""))
    # Browsers have dropped UTF-7, ISO-2022-KR and the DOS code pages. Punycode is no charset, and is slow.
    if encoding in (None, "replacement") and "punycode" not in label.lower():
        with suppress(LookupError, ValueError):
            return data.decode(label, "replace").encode(errors="replace").decode()
        encoding = None
    # Programs write these labels without looking, and a browser's guess is never UTF-8 with a bad byte.
    if encoding in (None, "utf-8", "cp1252") and _is_mostly_utf8(data):
        encoding = "utf-8"
    elif encoding == "utf-8":
        encoding = None
    return html_to_unicode(encoding and f"charset={encoding}", data)[1]


def decode_xml(body: bytes, content_type: str = "") -> str:
    """The declaration beats the server's label, since servers label all their files alike."""
    from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding

    start, end, rest = body.lstrip().partition(b">")
    if declared := html_body_declared_encoding(start + end):
        return decode(rest, declared)
    return decode(body, http_content_type_encoding(content_type) or "")


def _is_mostly_utf8(data: bytes) -> bool:
    text = data.decode(errors="replace")
    return len(text) - len(text.encode("ascii", "ignore")) >= 2 * text.count("\ufffd")
