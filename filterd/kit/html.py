"""HTML to readable text, and to HTML that is safe to show."""

import html
import re
from collections.abc import Mapping
from functools import cache

import nh3
from selectolax.lexbor import LexborHTMLParser

MAX_HTML = 1_000_000
# The parser's time grows with the square of the nesting depth, which the number of tags bounds.
_MAX_TAGS = 20_000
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
_BREAKS = re.compile(f" ?[{_PARAGRAPH}{_LINE}][{_PARAGRAPH}{_LINE} ]*")
# Mail is wrapped for 72 columns, which leaves ragged lines on a phone.
_WRAPPED = re.compile(r"^((?![>\s])(?![^\n]{0,80}   ).{54,79}[^\s:]) ?\n(?=[^\W\d])", re.MULTILINE)
_FILLERS = re.compile("[\u034f\u00ad\u200b\ufeff]|\u200c(?=\\s)")


def to_text(markup: str) -> str:
    """The visible text, with line breaks between blocks."""
    tree = LexborHTMLParser(_bounded(markup))
    if tree.body is None:
        return ""
    # Compiling a selector takes longer than parsing a short text, so look before asking.
    for node in reversed(tree.css(_INVISIBLE)) if _mentions(markup, _HIDING) else ():
        if node.tag not in ("html", "body"):
            node.decompose()
    for node in list(tree.body.traverse()):
        if node.tag == "pre":
            for text in list(node.traverse(include_text=True)):
                if text.is_text_node:
                    text.replace_with((text.text_content or "").replace("\n", _LINE))
        if mark := _MARKS.get(node.tag):
            node.insert_before(mark)
            node.insert_after(mark)
    flat = " ".join(_FILLERS.sub("", tree.body.text()).split())
    return _BREAKS.sub(lambda found: "\n\n" if _PARAGRAPH in found[0] else "\n", flat).strip()


def sanitise(markup: str, *, base: str | None = None, images: bool = True) -> str:
    """Without scripts, styles, forms or frames. Relative links are resolved against `base`, or dropped."""
    if base and _mentions(markup, ("href", "src", "cite")):
        try:
            return _make_cleaner(images, ("rewrite_with_base", base)).clean(_bounded(markup))
        except ValueError:
            pass
    return _cleaner(images).clean(_bounded(markup))


def from_text(text: str) -> str:
    text = _WRAPPED.sub(r"\1 ", text)
    paragraphs = (html.escape(paragraph.strip()) for paragraph in re.split(r"\n\s*\n", text))
    return "".join("<p>{}</p>\n".format(each.replace("\n", "<br>\n")) for each in paragraphs if each)


def links_line(addresses: Mapping[str, str]) -> str:
    return " · ".join(
        f'<a href="{html.escape(url)}">{html.escape(label)}</a>' for label, url in addresses.items()
    )


def _mentions(markup: str, words: tuple[str, ...]) -> bool:
    return any(map(markup.lower().__contains__, words))


def _bounded(markup: str) -> str:
    markup = markup[:MAX_HTML]
    return markup if markup.count("<") <= _MAX_TAGS else "<".join(markup.split("<")[:_MAX_TAGS])


@cache
def _cleaner(images: bool) -> nh3.Cleaner:
    return _make_cleaner(images, "deny")


def _make_cleaner(images: bool, relative: str | tuple[str, str]) -> nh3.Cleaner:
    return nh3.Cleaner(
        tags=nh3.ALLOWED_TAGS - {"area", "map", *([] if images else ["img"])},
        clean_content_tags={"script", "style", "title", "template", "iframe", "object", "select", "svg"},
        url_schemes={"http", "https", "mailto"},
        url_relative=relative,  # type: ignore[arg-type]
    )
