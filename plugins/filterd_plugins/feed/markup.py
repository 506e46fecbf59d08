"""What a feed's text is written in. RSS calls every description HTML, and many are not: "k<n", "Vec<T>"."""

import html
import re

import nh3

from filterd.kit.html import MAX_HTML, to_text

# Any "<" but those that surely open markup: an end tag, a comment, or a tag with a quoted attribute.
_DOUBTFUL = re.compile(
    r"<(?!/[A-Za-z]|!--|![A-Z\[]|\?xml|[\w:-]++(?:\s++[\w:-]++){1,6}+\s*+=\s*+[\"'])"
    r"(?:([A-Za-z][\w:-]*+)(?=([\s/][^<>]*+>|>)))?"
)
_END_TAG = re.compile(r"</([\w:-]++)\s*+>")
_UNQUOTED_ATTRIBUTES = re.compile(r"(?:\s++[\w:-]++=[^\s>]++)++\s*+/?>")
_NEVER_CLOSED = frozenset(["br", "hr", "img", "li", "p", "wbr"])
_ELEMENTS = frozenset([*nh3.ALLOWED_TAGS, "big", "body", "font", "head", "html", "tfoot"])
_TAG = re.compile(r"<[A-Za-z/!?]")
_ENTITY = re.compile(r"&#?\w{1,32}+;")


def text_and_html(value: str) -> tuple[str, str | None]:
    """The HTML is None where the value turns out to be plain text."""
    value = value[:MAX_HTML]
    closed = {name.lower() for name in _END_TAG.findall(value)}
    # End tags may be left out, and an excerpt may stop before them.
    may_stay_open = _ELEMENTS if closed or value.startswith("<") else _NEVER_CLOSED

    def escaped(found: re.Match[str]) -> str:
        name, rest = (found[1] or "").lower(), found[2] or ""
        if rest.endswith("/>") or _UNQUOTED_ATTRIBUTES.fullmatch(rest):
            is_tag = True
        elif name in closed:
            # As against "a<b and c>d", in a text that also has something in bold.
            is_tag = "=" in rest or len(rest.split()) == 1 or name not in ("a", "b", "i", "p", "q", "s", "u")
        else:
            is_tag = name in may_stay_open and rest.strip() == ">"
        return found[0] if is_tag else f"&lt;{found[0][1:]}"

    markup = _DOUBTFUL.sub(escaped, value)
    if _TAG.search(markup):
        return to_text(markup), markup
    return _ENTITY.sub(lambda found: html.unescape(found[0]), value), None
