"""HTML to readable text, and to HTML that is safe to show.

The parsers are imported when first used, so that as a rule only the worker processes hold them.
"""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from filterd.kit.bounds import LONGEST_LINK, bounded
from filterd.kit.bounds import MAX_HTML as MAX_HTML

if TYPE_CHECKING:
    import nh3
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_INVISIBLE = (
    "head, script, style, template, noscript, svg, iframe, object, select, [hidden], "
    '[style*="display:none" i], [style*="display: none" i]'
)
_HIDING = ("script", "style", "<template", "<svg", "<iframe", "<object", "<select", "hidden")
_PARAGRAPHS = "p, h1, h2, h3, h4, h5, h6, blockquote, pre, table, ul, ol, dl, hr, figure"
_LINES = "br, div, li, tr, dt, dd, section, article, header, footer, aside, nav, caption, figcaption, center"
# Noncharacters stand for the breaks while the source's own line ends are folded away.
_PARAGRAPH, _LINE = "\ufdd0", "\ufdd1"
_MARKS: dict[str | None, str] = {
    tag: mark
    for tags, mark in ((_PARAGRAPHS, _PARAGRAPH), (_LINES, _LINE), ("td, th", " "))
    for tag in tags.split(", ")
}
_BREAKS = re.compile(f"[{_PARAGRAPH}{_LINE}][{_PARAGRAPH}{_LINE} ]*")
# Mail is wrapped for 72 columns, which leaves ragged lines on a phone.
_WRAPPED = re.compile(r"^((?![>\s])(?![^\n]{0,80}   ).{54,79}[^\s:]) ?\n(?=[^\W\d])", re.MULTILINE)
_FILLERS = re.compile("[\u034f\u00ad\u200b\ufeff\u200c](?<!\u200c(?!\\s))")
_RIGHT_TO_LEFT_PAGE = re.compile(r"""<(?:html|body)\s[^<>]{0,500}?\bdir=["']?rtl""", re.IGNORECASE)
_NEXT_TO_NO_TEXT = 80


def parse_html(markup: str) -> LexborHTMLParser:
    """Time and memory are bounded for any input."""
    from selectolax.lexbor import LexborHTMLParser

    return LexborHTMLParser(bounded(markup))


def visible_body(markup: str) -> LexborNode | None:
    """The parsed body without what a reader would not see."""
    tree = parse_html(markup)
    # Compiling a selector takes longer than parsing a short text, so look before asking.
    for node in reversed(tree.css(_INVISIBLE)) if _mentions(markup, _HIDING) else ():
        if node.tag not in ("html", "body"):
            node.decompose(recursive=False)
    return tree.body


def to_text(markup: str, *, captions: bool = True) -> str:
    """The visible text, with line breaks between blocks. Where there is next to none, pictures give theirs."""
    if (body := visible_body(markup)) is None:
        return ""
    kept_lines: set[int] = set()
    for node in list(body.traverse()):
        if node.tag == "pre" and node.mem_id not in kept_lines:
            for inner in list(node.traverse(include_text=True)):
                if inner.is_text_node:
                    inner.replace_with((inner.text_content or "").replace("\n", _LINE))
                else:
                    kept_lines.add(inner.mem_id)
        if mark := _MARKS.get(node.tag):
            node.insert_before(mark)
            node.insert_after(mark)
    flat = " ".join(_FILLERS.sub("", body.text()).split())
    text = _BREAKS.sub(lambda found: "\n\n" if _PARAGRAPH in found[0] else "\n", flat)
    text = text.replace(" \n", "\n").strip()
    if captions and len(text) < _NEXT_TO_NO_TEXT and _mentions(markup, ("<img",)):
        return "\n\n".join(filter(None, dict.fromkeys([text, *_captions(body, lone_words=not text)])))
    return text


def _captions(body: LexborNode, *, lone_words: bool) -> Iterator[str]:
    for picture in body.css("img"):
        for name in ("alt", "title"):
            words = " ".join((picture.attributes.get(name) or "").split())
            # Beside any text, a lone word is a logo or an emoji, in scripts that have spaces.
            if " " in words or (len(words) > 3 and not words.isascii()) or (lone_words and words.isalpha()):
                yield words


def sanitise(markup: str, *, base: str | None = None, images: bool = True) -> str:
    """Without scripts, styles, forms or frames. Relative links are resolved against `base`, or dropped.

    IDs and the links to them stay, for footnotes.
    """
    cleaner = _cleaner(images)
    if base and len(base) <= LONGEST_LINK and _mentions(markup, ("href", "src", "cite")):
        with suppress(ValueError):
            cleaner = _make_cleaner(images, ("rewrite_with_base", base))
    clean = cleaner.clean(bounded(markup))
    return (
        f'<div dir="rtl">{clean}</div>' if clean and _RIGHT_TO_LEFT_PAGE.search(markup, 0, 50_000) else clean
    )


def from_text(text: str) -> str:
    text = _WRAPPED.sub(r"\1 ", text)
    paragraphs = (html.escape(paragraph.strip()) for paragraph in re.split(r"\n(?:[^\S\n]*+\n)++", text))
    return "".join("<p>{}</p>\n".format(each.replace("\n", "<br>\n")) for each in paragraphs if each)


def unescaped(text: str) -> str:
    """Only whole character references count: a bare "R&D" or "?a=1&copy=2" is text."""
    return re.sub(r"&#?\w{1,32}+;", lambda found: html.unescape(found[0]), text)


def links_line(addresses: Mapping[str, str]) -> str:
    return " · ".join(
        f'<a href="{html.escape(url)}">{html.escape(label)}</a>' for label, url in addresses.items()
    )


def _mentions(markup: str, words: tuple[str, ...]) -> bool:
    return any(map(markup.lower().__contains__, words))


@cache
def _cleaner(images: bool) -> nh3.Cleaner:
    return _make_cleaner(images, lambda url: url if url.startswith("#") else None)


def _make_cleaner(images: bool, relative: Callable[[str], str | None] | tuple[str, str]) -> nh3.Cleaner:
    import nh3

    return nh3.Cleaner(
        tags=nh3.ALLOWED_TAGS - {"area", "map", *([] if images else ["img"])},
        attributes={
            **nh3.ALLOWED_ATTRIBUTES,
            "*": {"dir", "id", "lang", "title"},
            "a": {"href", "hreflang", "name"},
        },
        clean_content_tags={"script", "style", "title", "template", "iframe", "object", "select", "svg"},
        url_schemes={"http", "https", "mailto"},
        url_relative=relative,  # type: ignore[arg-type]
    )
