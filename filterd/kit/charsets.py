"""Bytes to text, as a browser reads them.

w3lib is imported when first used, so that as a rule only the worker processes hold it.
"""


def decode(data: bytes, label: str = "") -> str:
    """`label` is the charset that came with the data. It never raises: a bad byte costs one character."""
    from w3lib.encoding import html_to_unicode, resolve_encoding

    # Programs write these labels without looking, and under "replacement" a browser drops the whole text.
    if (encoding := resolve_encoding(label)) in (None, "utf-8", "cp1252", "replacement"):
        encoding = "utf-8" if _is_mostly_utf8(data) else "cp1252" if encoding == "cp1252" else None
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
