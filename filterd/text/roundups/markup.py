"""HTML as lines. Mail sets its headlines with inline styles as often as with headings, so both are read."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urljoin

from filterd.kit.html import visible_body
from filterd.text.roundups.lines import DRAWN_RULE, NORMAL_SIZE, Line, Link, Look

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_BLOCKS = frozenset(
    re.findall(
        r"\w+",
        "p h1 h2 h3 h4 h5 h6 blockquote pre table tr td th ul ol li dl dt dd hr figure figcaption caption div "
        "section article header footer aside nav center main details summary address",
    )
)
_HEADINGS = {"h1": 32, "h2": 24, "h3": 19, "h4": 16, "h5": 14, "h6": 12}
_FONT_SIZES = (10, 13, 16, 18, 24, 32, 48)
_SIZE = re.compile(r"font(?:-size)?\s*:[^;\d]{0,30}(?:\d00 )?(\d{1,3}(?:\.\d+)?)(px|pt|r?em|%)")
_WEIGHT = re.compile(r"font(?:-weight)?\s*:\s*(bold|normal|\d00\b)")
_FILLERS = re.compile("[\u034f\u00ad\u200b\ufeff]|\u200c(?=\\s|$)")
_ORNAMENT = re.compile(r"[^\w$€£¥]{0,3}\d{0,3}[^\w$€£¥]{0,3}")
_BADGE = re.compile(r"(?:\[\w{1,12}\] ?)+")
_EMBED = re.compile(r"\b(?:tweet|(?:twitter|bluesky|mastodon|instagram)-(?:embed|post|media))\b")


class _Setting(NamedTuple):
    """What an element hands down to its children."""

    look: Look = Look()
    url: str = ""
    paid: bool = False
    quoted: bool = False


def read(markup: str, base: str | None) -> list[Line]:
    body = visible_body(markup)
    writer = _Writer()
    # A stack, since mail nests deeper than Python recurses.
    open_elements: list[tuple[LexborNode, _Setting]] = []
    node, setting = body.first_child if body else None, _Setting()
    while node is not None or open_elements:
        if node is None:
            node, setting = open_elements.pop()
            if node.tag in _BLOCKS:
                writer.leave()
        elif node.is_text_node:
            writer.write(node.text_content or "", setting)
        elif (tag := node.tag) == "br":
            writer.break_line()
        elif tag == "img":
            writer.picture(setting.url)
        elif tag and node.is_element_node:
            if tag in _BLOCKS:
                writer.enter(tag)
            open_elements.append((node, setting))
            setting = _within(tag, node.attributes, setting, base)
            node = node.first_child
            continue
        node = node.next
    writer.break_line()
    # Quotation marks that hold most of the text only indent it.
    if sum(len(line.text) * (1 if line.quoted else -1) for line in writer.lines) > 0:
        for line in writer.lines:
            line.quoted = False
    return writer.lines


def _within(tag: str, attributes: dict[str, str | None], outer: _Setting, base: str | None) -> _Setting:
    (size, bold, linked, mark), url, paid, quoted = outer
    if tag in _HEADINGS:
        size, bold, mark = _HEADINGS[tag], True, tag
    elif tag in ("b", "strong", "th", "dt"):
        bold = True
    elif tag in ("big", "small"):
        size += 3 if tag == "big" else -3
    elif tag in ("font", "x-format") and (found := re.fullmatch(r"([+-]?)\d", attributes.get("size") or "")):
        size = _FONT_SIZES[min(max(int(found[0]) + (3 if found[1] else 0), 1), 7) - 1]
    elif tag == "a" and (href := (attributes.get("href") or "").strip()):
        url, linked = _resolve(href, base), True
        paid = "sponsored" in (attributes.get("rel") or "")
    if style := attributes.get("style"):
        size, bold = _styled(style[:1000], size, bold)
    quoted = quoted or tag in ("blockquote", "nav") or bool(_EMBED.search(attributes.get("class") or ""))
    return _Setting(Look(size, bold, linked, mark), url, paid, quoted)


def _resolve(href: str, base: str | None) -> str:
    try:
        return urljoin(base, href) if base and "://" not in href[:8] and href[0] != "#" else href
    except ValueError:
        return href


@lru_cache(maxsize=256)
def _styled(style: str, size: int, bold: bool) -> tuple[int, bool]:
    style = style.lower()
    if found := _SIZE.search(style):
        unit = {"px": 1, "pt": 4 / 3, "em": size, "rem": NORMAL_SIZE, "%": size / 100}[found[2]]
        size = min(round(float(found[1]) * unit), 100)
    if found := _WEIGHT.search(style):
        bold = found[1] == "bold" or "600" <= found[1] <= "900"
    return size, bold


class _Writer:
    """Gathers text into lines as the elements open and close."""

    def __init__(self) -> None:
        self.lines: list[Line] = []
        self._runs: list[tuple[str, _Setting]] = []
        self._picture = ""
        self._depth = self._shallowest = 0
        self._gap = self._rule = self._listed = False

    def enter(self, tag: str) -> None:
        self._end_line()
        self._depth += 1
        self._gap = True
        self._rule |= tag == "hr"
        self._listed |= tag == "li"

    def leave(self) -> None:
        self._end_line()
        self._depth -= 1
        self._shallowest = min(self._shallowest, self._depth)
        self._gap = True

    def break_line(self) -> None:
        self._gap = not self._end_line()

    def write(self, text: str, setting: _Setting) -> None:
        if self._runs or not text.isspace():
            self._runs.append((text if text.isascii() else _FILLERS.sub("", text), setting))

    def picture(self, url: str) -> None:
        self._picture = url or self._picture

    def _end_line(self) -> bool:
        runs, self._runs = self._runs, []
        if not runs or not (line := _line(runs)):
            return False
        if DRAWN_RULE.fullmatch(line.text):
            self._rule = True
            return False
        if not line.links and _ORNAMENT.fullmatch(line.text):
            # A bullet or a number in a cell of its own.
            self._listed = True
            return False
        line.depth, line.after_gap = self._shallowest, self._gap
        line.after_rule, line.listed, line.picture = self._rule, self._listed, self._picture
        self.lines.append(line)
        self._shallowest, self._rule, self._listed, self._picture = self._depth, False, False, ""
        return True


def _line(runs: list[tuple[str, _Setting]]) -> Line | None:
    parts: list[str] = []
    line = Line("")
    end, space, opened, open_still = 0, False, False, True
    for text, setting in runs:
        if not (words := " ".join(text.split())):
            space |= bool(text)
            continue
        gap = " " if parts and (space or text[0].isspace()) else ""
        start, space = end + len(gap), text[-1].isspace()
        end = start + len(words)
        parts.append(gap + words)
        if setting.url:
            if line.links and line.links[-1].url == setting.url and line.links[-1].end >= start - 1:
                start = line.links.pop().start
            line.links.append(Link(setting.url, start, end))
            line.paid |= setting.paid
        if not opened:
            # A bullet, an emoji, a number or a badge such as [PDF] before a headline is not set as the headline is.
            opened = not (_ORNAMENT.fullmatch(words) or _BADGE.fullmatch(words))
            line.look, line.opening, line.quoted = setting.look, end, setting.quoted
        elif open_still := open_still and _goes_on(line.look, setting.look):
            line.opening = end
    line.text = "".join(parts)
    return line if parts else None


def _goes_on(opening: Look, look: Look) -> bool:
    """A link within a bold headline does not end it."""
    return look == opening or (opening.bold and look == opening._replace(linked=True))
