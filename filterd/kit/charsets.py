"""Bytes to text, for mail and feeds."""

import codecs
import encodings.aliases
import re
from contextlib import suppress

import webencodings
from chardetng_py import detect

_SAMPLE = 200_000
# Legacy text this long is never valid UTF-8 by chance.
_UNMISTAKABLE = 8
# XML shows a wide encoding in its first bytes: a byte order mark, or "<".
_WIDE = {
    "\ufeff<"[place].encode(codec): codec
    for codec in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
    for place in (0, 1)
}
_DECLARED = re.compile(rb"""\s*+<\?xml[^<>]{1,100}?encoding\s*+=\s*+["']([\w.:-]++)""")


def decode(data: bytes, label: str | None = None) -> str:
    """Labels mean what they mean to a browser. Firefox's detector stands in for one that is missing or false."""
    codec = _codec(label or "")
    if not data.isascii():
        text = data.decode("utf-8", "replace")
        damaged = text.count("\ufffd") - data.count("\ufffd".encode())
        sound = len(text) - len(text.encode("ascii", "ignore")) - damaged
        # UTF-8 and Latin-1 are what programs write when they do not know.
        if codec in (None, "utf-8", "cp1252") and sound >= damaged:
            codec = "utf-8"
        elif codec == "utf-8" or (not damaged and sound >= _UNMISTAKABLE):
            codec = None
    codec = codec or _codec(detect(data[:_SAMPLE], allow_utf8=True)) or "utf-8"
    # UTF-7 can spell half of a surrogate pair, which nothing can store.
    return data.decode(codec, "replace").encode(errors="replace").decode().removeprefix("\ufeff")


def decode_xml(body: bytes, content_type: str = "") -> str:
    if wide := next((codec for start, codec in _WIDE.items() if body.startswith(start)), None):
        return body.decode(wide, "replace").removeprefix("\ufeff")
    if body.startswith(codecs.BOM_UTF8):
        return decode(body, "utf-8")
    # Where the two disagree, it is the server's label that is wrong.
    found = _DECLARED.match(body) or re.search(rb"""charset=["']?([\w.:-]+)""", content_type.lower().encode())
    label = found[1].decode() if found else "utf-8"
    return decode(body, "utf-8" if label.lower().startswith(("utf-16", "utf-32")) else label)


def _codec(label: str) -> str | None:
    label = label.strip().encode("ascii", "replace").decode()
    known = webencodings.lookup(label)
    if known and known.name not in ("replacement", "x-user-defined") and label.lower() != "utf-16":
        # The Encoding Standard reads GBK with the decoder of its superset.
        return "gb18030" if known.name == "gbk" else str(known.codec_info.name)
    # Mail also has charsets that browsers have dropped, such as UTF-7 and ISO-2022-KR.
    name = encodings.normalize_encoding(label.lower())
    with suppress(LookupError):
        if (name := encodings.aliases.aliases.get(name, name)) in encodings.aliases.aliases.values():
            b"-".decode(name, "replace")
            return name.replace("utf_8", "utf-8")
    return None
