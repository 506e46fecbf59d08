"""feedparser's two parsers, made to keep apart what they would merge, and to take linear time.

`feedparser.parse` is not used: it guesses another encoding for the whole feed at one bad byte, and several of
the patterns that it runs first take time with the square of the input.
"""

import html
import re
import xml.sax
from contextlib import suppress
from functools import lru_cache
from itertools import dropwhile
from typing import Any

from feedparser import mixin
from feedparser.api import LooseFeedParser, StrictFeedParser

from filterd.api import FilterdError

_ENTITY = re.compile(r"""<!ENTITY\s++(?:%\s++)?([^\s"'<]++)\s++(?:"([^"]*+)"|'([^']*+)')""")
_REFERENCE = re.compile(r"[&%]([^\s&%;#]{1,100}+);")
_ENTITY_ALLOWANCE = 100_000
_DOCTYPE = re.compile(r"<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*+)?>", re.DOTALL)
_DECLARATION = re.compile(r"\s*+<\?xml[^<>]*+>")
_ATTRIBUTE = r"""\s*+[\w:.-]{1,100}+(?:\s*+=\s*+(?:"[^"]{0,4000}+"|'[^']{0,4000}+'|[^\s<>"']*+))?"""
_MARKUP_OR_STRAY = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|(<!--.*?(?:-->|\Z)|<\?[^<>]*+>)"
    rf"|(</?[A-Za-z][\w:.-]{{0,99}}+)((?:{_ATTRIBUTE}){{0,100}}+)\s*+(/?>)|<",
    re.DOTALL,
)
_FIELDS = frozenset(
    ["title", "link", "description", "summary", "content", "guid", "id", "pubdate", "updated"]
)
# An unknown element is stored under its name, and these would overwrite what feedparser keeps there.
_RESERVED = re.compile(r"links|authors|captions|contributors|\w+[_:]detail")
# What feedparser raises at an element that stands where it expects none. Only that element is lost.
_OUT_OF_PLACE = (LookupError, TypeError, ValueError)
_MOST_ATTRIBUTES = 100
_MOST_TAGS = 100
_MOST_NAMESPACES = 200
_LONGEST_BASE = 2000

# At every tag feedparser joins the feed's address to itself, which is a fifth of all its work.
mixin.make_safe_absolute_uri = lru_cache(maxsize=16)(mixin.make_safe_absolute_uri)


class _Careful:
    """Methods named `_start_x` and `_end_x` are what feedparser calls for an element."""

    # feedparser's own.
    basestack: list[str]
    baseuri: str
    depth: int
    inauthor: int
    incontent: int
    inentry: int
    insource: int
    elementstack: list[Any]
    namespaces_in_use: dict[str, str]
    push: Any
    push_content: Any
    pop_content: Any
    _get_context: Any

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.resolve_relative_uris = self.sanitize_html = False
        self._depths: dict[str, int] = {}
        self._renamed: set[int] = set()

    def unknown_starttag(self, tag: str, attributes: list[tuple[str, str]]) -> None:
        if tag in ("item", "entry"):
            self._depths.clear()
        is_field = tag in _FIELDS and self.inentry and not self.incontent and not self.insource
        # The <title> inside an <author> is not the entry's.
        is_nested = is_field and self._depths.setdefault(tag, self.depth) < self.depth
        if is_nested or (not self.incontent and _RESERVED.fullmatch(tag)):
            self._renamed.add(self.depth + 1)
            tag = "nested"
        if len(self.baseuri) > _LONGEST_BASE:
            self.baseuri = ""
        with suppress(*_OUT_OF_PLACE):
            super().unknown_starttag(tag, attributes)  # type: ignore[misc]

    def unknown_endtag(self, tag: str) -> None:
        if self.depth in self._renamed:
            self._renamed.remove(self.depth)
            tag = "nested" if tag in _FIELDS or _RESERVED.fullmatch(tag) else tag
        try:
            super().unknown_endtag(tag)  # type: ignore[misc]
        except _OUT_OF_PLACE:
            self.depth -= 1
            del self.basestack[-1:]

    def track_namespace(self, prefix: str | None, uri: str) -> None:
        if len(self.namespaces_in_use) < _MOST_NAMESPACES:
            super().track_namespace(prefix, uri)  # type: ignore[misc]

    def pop(self, element: str, strip_whitespace: int = 1) -> Any:
        # feedparser takes leading blanks off one at a time.
        if self.incontent and self.elementstack and self.elementstack[-1][0] == element:
            self.elementstack[-1][2] = list(
                dropwhile(lambda piece: not piece.strip(), self.elementstack[-1][2])
            )
        return super().pop(element, strip_whitespace)  # type: ignore[misc]

    def _add_tag(self, *tag: str | None) -> None:
        if len(self._get_context().get("tags", ())) < _MOST_TAGS:
            super()._add_tag(*tag)  # type: ignore[misc]

    def _start_media_title(self, attributes: dict[str, str]) -> None:
        self.push_content("media_title", attributes, "text/plain", 1)

    def _end_media_title(self) -> None:
        self.pop_content("media_title")

    def _start_media_description(self, attributes: dict[str, str]) -> None:
        self.push_content("caption", attributes, "text/html", 1)

    def _end_media_description(self) -> None:
        if caption := self.pop_content("caption"):
            self._get_context().setdefault("captions", []).append(caption)

    def _end_author(self) -> None:
        """Keeps the element's text whole, since feedparser cuts addresses short."""
        written = self.pop("author")
        self.inauthor = 0
        if authors := self._get_context().get("authors"):
            authors[-1]["written"] = written

    def _end_managingeditor(self) -> None:
        self.pop("author")
        self.inauthor = 0
        if authors := self._get_context().get("authors"):
            authors.pop()

    def _sync_author_detail(self, key: str = "author") -> None:
        pass

    def _end_published(self) -> None:
        self.pop("published")

    def _end_updated(self) -> None:
        self.pop("updated")

    _end_issued = _end_pubdate = _end_published
    _end_modified = _end_lastbuilddate = _end_updated


class _Strict(_Careful, StrictFeedParser):  # type: ignore[misc]
    def startElementNS(self, name: Any, qname: Any, attributes: Any) -> None:
        # Each attribute is looked up among all the others.
        if len(attributes) > _MOST_ATTRIBUTES:
            raise xml.sax.SAXException("too many attributes")
        super().startElementNS(name, qname, attributes)


class _Loose(_Careful, LooseFeedParser):  # type: ignore[misc]
    pass


def read_elements(text: str, base: str) -> tuple[Any, bool]:
    """The parser with its `feeddata`, `entries` and `version`, and whether the XML was well formed."""
    text = expand_entities(legal_references(text))
    text = text[found.end() :] if (found := _DECLARATION.match(text)) else text
    strict = _Strict(base, None, "utf-8")
    reader: Any = xml.sax.make_parser()
    reader.setFeature(xml.sax.handler.feature_namespaces, True)
    reader.setContentHandler(strict)
    try:
        # Once started, expat can be told to hand over whole texts, and not a piece for each line and entity.
        reader.feed("")
        reader._parser.buffer_text = True
        reader.feed(text)
        reader.close()
    except xml.sax.SAXException:
        loose = _Loose(base, None, "utf-8", {})
        loose.feed(_MARKUP_OR_STRAY.sub(_tidied, text))
        return loose, False
    return strict, True


def legal_references(text: str) -> str:
    return re.sub(r"&#([xX][0-9a-fA-F]++|[0-9]++);", _legal_reference, text)


def expand_entities(text: str) -> str:
    """Without a DOCTYPE, and with the entities that it defined written out."""
    start = text.find("<!DOCTYPE")
    root = re.search(r"<(?:\w{1,30}:)?(?:rss|feed|RDF|channel)\b", text)
    if start < 0 or (root and root.start() < start) or not (doctype := _DOCTYPE.match(text, start)):
        return text
    text = text[:start] + text[doctype.end() :]
    values = {name: double or single for name, double, single in reversed(_ENTITY.findall(doctype[0]))}
    nested = any(
        name in values
        for value in values.values()
        for name in _REFERENCE.findall(re.sub(r"&#(0*+38|x0*+26);", "&", value))
    )
    growth = sum(len(values.get(found[1], "")) for found in _REFERENCE.finditer(text))
    if nested or growth > _ENTITY_ALLOWANCE + len(text):
        raise FilterdError("The feed defines XML entities that nest or would more than double its size.")
    return _REFERENCE.sub(
        lambda found: values.get(found[1], found[0]) if found[0][0] == "&" else found[0], text
    )


def _legal_reference(found: re.Match[str]) -> str:
    digits = found[1].lower()
    code = 0 if len(digits) > 12 else int(digits[1:], 16) if digits.startswith("x") else int(digits)
    return found[0] if 0 < code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\ufffd"


def _tidied(found: re.Match[str]) -> str:
    """At a "<" that opens no tag, the loose parser would search the rest of the feed for its end."""
    data, comment, name, attributes, end = found.groups()
    if data:
        return html.escape(data[len("<![CDATA[") :].removesuffix("]]>"), quote=False)
    if name:
        return f"{name}{attributes.replace('<', '&lt;')}{end}"
    return "" if comment else "&lt;"
