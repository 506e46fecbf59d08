"""The Netscape bookmarks file, which browsers and bookmarking services export."""

import html
import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from filterd.formats.dates import moment
from filterd.formats.entries import Entry, Skipped, imported, refuse_too_many
from filterd.kit.urls import is_web

_SIGN = re.compile(r"<!doctype\s+netscape-bookmark|<dt>\s*<a\s|<a\s[^<>]*\btime_added=", re.IGNORECASE)
_LINK = re.compile(r"<a[\s>]", re.IGNORECASE)
_BROWSERS_OWN_FOLDERS = {"personal_toolbar_folder", "unfiled_bookmarks_folder"}
_UNESCAPED_AMPERSAND = re.compile(r"&(?=\w+=)")


@dataclass
class _Bookmark:
    attributes: dict[str, str]
    folder: str
    line: int
    title: list[str] = field(default_factory=list)
    note: list[str] = field(default_factory=list)


class _Parser(HTMLParser):
    """The format leaves most tags unclosed, so it is read as a sequence and not as a tree."""

    def __init__(self) -> None:
        super().__init__()
        self.bookmarks: list[_Bookmark] = []
        self._folders: list[str] = []
        self._heading: list[str] = []
        self._latest: _Bookmark | None = None
        self._text: list[str] | None = None
        """Where the text being read belongs."""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        if tag == "a" and not (self._latest and self._text is self._latest.note):
            self._latest = _Bookmark(attributes, self._folders[-1] if self._folders else "", self.getpos()[0])
            self.bookmarks.append(self._latest)
            self._text = self._latest.title
        elif tag == "h3":
            self._latest, self._heading = None, []
            self._text = self._heading if _BROWSERS_OWN_FOLDERS.isdisjoint(attributes) else None
        elif tag == "dd":
            self._text = self._latest.note if self._latest else None
        elif tag == "dl":
            self._folders.append("".join(self._heading))
            self._heading, self._text = [], None
        elif tag in ("dt", "hr"):
            self._text = None
        elif tag in ("br", "p"):
            self.handle_data("\n")

    def handle_endtag(self, tag: str) -> None:
        if tag == "dl":
            del self._folders[-1:]
        if tag in ("h3", "dl") or (tag == "a" and self._latest and self._text is self._latest.title):
            self._text = None

    def handle_data(self, data: str) -> None:
        if self._text is not None:
            self._text.append(data)


def read_bookmarks(text: str) -> list[Entry] | None:
    """None for markup of another kind."""
    if not _SIGN.search(text):
        return None
    refuse_too_many(_LINK.finditer(text))
    parser = _Parser()
    # Browsers write "?a=1&copy=2" as it is, and Python's parser would read a © there.
    parser.feed(_UNESCAPED_AMPERSAND.sub(html.escape("&"), text))
    parser.close()
    return [_entry(bookmark) for bookmark in parser.bookmarks]


def _entry(bookmark: _Bookmark) -> Entry:
    attributes, title, place = bookmark.attributes, "".join(bookmark.title).strip(), f"line {bookmark.line}"
    url = attributes.get("href", "").strip()
    if not is_web(url):
        return Skipped(title or place, "it has no web address")
    return imported(
        place,
        title=title,
        url=url,
        text="".join(bookmark.note),
        tags=[*attributes.get("tags", "").split(","), bookmark.folder],
        saved=moment(attributes.get("add_date") or attributes.get("time_added")),
        is_bookmark=True,
    )
