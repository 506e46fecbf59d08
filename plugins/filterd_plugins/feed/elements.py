"""Cuts a feed down to the elements that filterd uses, before feedparser reads it.

feedparser takes an element by its name wherever it stands, so the <title> within an <author> would become the
entry's. It also raises at some elements that are out of place, and spends its time by the tag and the entity.
"""

import html
import re
from collections import defaultdict
from collections.abc import Container, Iterator
from functools import lru_cache
from html.entities import html5

from filterd.api import FilterdError
from filterd_plugins.feed.document import digest

CAPTION = "text/x-caption"
"""The type of the content that a picture's or a video's description becomes."""

_HOLDERS = {"channel", "feed", "item", "entry"}
_CONTAINERS = {*_HOLDERS, "rss", "rdf", "source", "group"}
_PROSE = {"title", "description", "summary", "abstract", "content", "encoded", "body", "fullitem"}
DATES = {
    **dict.fromkeys(["pubdate", "published", "issued"], "firstdate"),
    **dict.fromkeys(["updated", "modified", "lastbuilddate", "date"], "lastdate"),
    **dict.fromkeys(["publicationdate", "created"], "otherdate"),
    "coverdate": "coverdate",
}
"""The names that dates are given, so that feedparser leaves them as they are. The best comes first."""
_PEOPLE = {"author", "creator"}
_CATEGORIES = {"category", "subject", "keywords", "tags"}
_VALUES = {
    "link",
    "origlink",
    "guid",
    "id",
    "enclosure",
    "thumbnail",
    "image",
    "comments",
    "language",
    "authors",
}
_PACE = {"ttl", "updateperiod", "updatefrequency"}
_FIELDS = _PROSE | set(DATES) | _PEOPLE | _CATEGORIES | _VALUES | _PACE
_MOST_CATEGORIES = 100
_LONGEST_NAME = 2000
"""feedparser's time for names and lists of keywords grows with the square of their length."""

_CDATA = r"<!\[CDATA\[((?:[^\]]++|\](?!\]>))*+)(?:\]\]>)?"
_COMMENT = r"<!--.*?(?:-->|\Z)|<\?[^<>]*+>"
_VALUE = r"""(?:"[^"<]*+"|'[^'<]*+'|"[^"]{0,4000}+"|'[^']{0,4000}+'|[^\s<>"']*+)"""
_TAG = (
    r"<(?P<end>/?)(?P<tag>(?:(?P<prefix>[\w.-]{1,50}+):)?(?P<name>[A-Za-z][\w.-]{0,99}+))"
    rf"(?P<attributes>(?:\s++[\w:.-]{{1,100}}+(?:\s*+=\s*+{_VALUE})?){{0,100}}+)\s*+(?P<empty>/?)>"
)
_MARKUP = re.compile(f"{_CDATA}|{_COMMENT}|{_TAG}", re.DOTALL)
_CHARACTER = re.compile(r"&(?:#[0-9]{1,32}+|#[xX][0-9a-fA-F]{1,32}+|\w{1,32}+);")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#[1-9][0-9]{1,3}|#x[0-9a-fA-F]{2,3});)")
_MEDIA_PREFIX = re.compile(r"""xmlns:([\w.-]{1,50}+)\s*+=\s*+["']https?://search\.yahoo\.com/mrss""")

_ENTITY = re.compile(r"""<!ENTITY\s++(?:%\s++)?([^\s"'<]++)\s++(?:"([^"]*+)"|'([^']*+)')""")
_REFERENCE = re.compile(r"[&%]([^\s&%;#]{1,100}+);")
_ENTITY_ALLOWANCE = 100_000
_DOCTYPE = re.compile(r"<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*+)?>", re.DOTALL)


def pruned(text: str, known: Container[str]) -> tuple[str, list[str]]:
    """The feed without the entries whose digests are `known`, and each entry's digest, empty if it has no end.

    An element that is never closed ends at the next tag. A "<" or "&" that opens nothing is text.
    """
    pruner = _Pruner(_expand_entities(text))
    return "".join(pruner.pieces(known)), pruner.digests


def written_dates(text: str) -> list[str]:
    """One for each entry that has any."""
    dated = rf"(?i)<(?:\w{{1,30}}:)?(?:{'|'.join(DATES)})(?:\s[^<>]*+)?>\s*+(?:<!\[CDATA\[)?([^<\]]*+)"
    entries = re.split(r"<(?:item|entry)\b", text)[1:]
    return [found[1] for entry in entries if (found := re.search(dated, entry))]


class _Pruner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._media = {"media", *_MEDIA_PREFIX.findall(text)}
        self._tags = [found for found in _MARKUP.finditer(text) if found["tag"]]
        self._names = [tag["name"].lower() for tag in self._tags]
        self._ends = _pair(self._tags)
        self.digests: list[str] = []

    def pieces(self, known: Container[str]) -> Iterator[str]:
        done = unknown_end = -1
        own: set[str] = set()
        categories, in_feed = 0, False
        for at, (tag, name) in enumerate(zip(self._tags, self._names, strict=True)):
            if at <= done:
                continue
            end = self._ends.get(at, at)
            if name in ("item", "entry") and not tag["end"]:
                written = self._text[tag.start() : self._tags[end].start()]
                self.digests.append(written and digest(written))
                if self.digests[-1] in known:
                    done = end
                    continue
            is_media = tag["prefix"] in self._media or "yahoo.com/mrss" in tag["attributes"]
            if name in _CONTAINERS or (is_media and name == "content"):
                if name in _HOLDERS and not tag["end"]:
                    own, unknown_end, categories, in_feed = set(self._children(at)), -1, 0, True
                yield f"<{tag['end']}{tag['tag']}{_attributes(tag)}{tag['empty']}>"
            elif tag["end"] or not in_feed:
                continue
            elif name not in _FIELDS or (name == "authors" and end > at + 1):
                unknown_end = max(unknown_end, end)
            else:
                done = end
                categories += name in _CATEGORIES
                # What stands within an unknown element counts only where the entry has none of its own.
                is_outranked = at < unknown_end and tag["tag"] in own
                if categories <= _MOST_CATEGORIES if name in _CATEGORIES else not is_outranked:
                    yield self._field(at, end, is_media)

    def _children(self, at: int) -> Iterator[str]:
        child = at + 1
        while child < self._ends.get(at, at):
            yield self._tags[child]["tag"]
            child = self._ends.get(child, child) + 1

    def _field(self, at: int, end: int, is_media: bool) -> str:
        tag, name = self._tags[at], self._names[at]
        written, attributes = tag["tag"], _attributes(tag)
        if name in _PEOPLE:
            # As a <name>, since feedparser would cut an address short.
            parts = {self._names[part]: part for part in range(end, at, -1) if part in self._ends}
            person = self._content(parts.get("name", parts.get("email", at))).strip()[:_LONGEST_NAME]
            return person and f"<{written}{attributes}><name>{_cdata(person)}</name></{written}>"
        if name in DATES:
            written, attributes, content = DATES[name], "", self._content(at)
        elif name in _CATEGORIES:
            content = self._content(at)[:_LONGEST_NAME]
        elif name in _PROSE:
            content = self._content(at, as_html=end > at + 1)
            if end > at + 1:
                kind = "text/xhtml" if "xhtml" in attributes else "text/html"
                attributes = re.sub(rf"\stype\s*=\s*{_VALUE}", "", attributes) + f' type="{kind}"'
            if is_media and name == "title":
                written, attributes = "caption", ""
            elif is_media and name == "description":
                written, attributes = "content", f' type="{CAPTION}"'
        elif name == "authors":
            written, attributes, content = "byline", "", re.sub(r"; ?", ", ", self._content(at).strip("; "))
        else:
            content = self._content(at)
        return f"<{written}{attributes}>{_cdata(content)}</{written}>"

    def _content(self, at: int, *, as_html: bool = False) -> str:
        """An element's text, or with `as_html` its markup."""
        tag, end = self._tags[at], self._ends.get(at, at + 1)
        if tag["empty"] or end == len(self._tags):
            return ""
        position, stop, pieces = tag.end(), self._tags[end].start(), []
        read = str if as_html else _unescaped
        if self._text.find("<", position, stop) < 0:
            return read(self._text[position:stop])
        for found in _MARKUP.finditer(self._text, position, stop):
            pieces += [read(self._text[position : found.start()]), found[1] or ""]
            if as_html and found["tag"]:
                closing = f"</{found['name']}>" if found["empty"] and found["name"] != "br" else ""
                pieces.append(f"<{found['end']}{found['name']}{found['attributes']}>{closing}")
            position = found.end()
        return "".join(pieces) + read(self._text[position:stop])


def _pair(tags: list[re.Match[str]]) -> dict[int, int]:
    """The place of each start tag's end tag, where it has one."""
    ends: dict[int, int] = {}
    unclosed: list[int] = []
    by_name: dict[str, list[int]] = defaultdict(list)
    namesakes = [by_name[tag["tag"].lower()] for tag in tags]
    for at, (tag, starts) in enumerate(zip(tags, namesakes, strict=True)):
        if tag["end"] and starts:
            ends[start := starts[-1]] = at
            while unclosed and unclosed[-1] >= start:
                namesakes[unclosed.pop()].pop()
        elif not tag["end"] and not tag["empty"]:
            starts.append(at)
            unclosed.append(at)
    return ends


def _attributes(tag: re.Match[str]) -> str:
    return tag["attributes"] and _BARE_AMPERSAND.sub("&amp;", tag["attributes"]).replace("<", "&lt;")


def _unescaped(text: str) -> str:
    if "&" not in text:
        return text
    # The commonest go first, for speed.
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", '"')
    return _CHARACTER.sub(lambda found: _character(found[0]), text)


@lru_cache(maxsize=1024)
def _character(reference: str) -> str:
    return html.unescape(reference) if reference[1] == "#" else html5.get(reference[1:], reference)


def _cdata(text: str) -> str:
    return text and f"<![CDATA[{text.replace(']]>', ']]]]><![CDATA[>')}]]>"


def _expand_entities(text: str) -> str:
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
