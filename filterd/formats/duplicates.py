"""Finds the item that an imported entry stands for.

An address alone does not tell: a podcast's episodes and a book's chapters share one. So the titles must agree
too. Where in doubt an entry counts as new, since a repeat can be unsaved and a lost star is never noticed.
"""

import html
import re
from collections import defaultdict
from typing import NamedTuple
from urllib.parse import urlsplit

from filterd.api import Item
from filterd.formats.entries import Imported
from filterd.kit.urls import canonical, unwrapped

_COMPARED_TEXT = 2000
_COMPARED_ITEMS = 1000
_SHORTEST_EXCERPT = 20
_SITE_NAME = re.compile(r" [-|–—·•:]+ (?!.* [-|–—·•:]+ )")


class _Traits(NamedTuple):
    published: float | None
    words: str
    files: frozenset[str]


class Duplicates:
    def __init__(self) -> None:
        self._by_address: dict[str, list[str]] = defaultdict(list)
        self._by_title: dict[tuple[str, str | None], list[tuple[str, _Traits]]] = defaultdict(list)
        self._by_short_title: dict[tuple[str, str], list[tuple[str, _Traits]]] = defaultdict(list)

    def add(self, item: Item, key: str) -> None:
        self._by_address[where := address(item.url)].append(key)
        self._by_title[where, _title(item)].append(known := (key, _traits(item)))
        if short := _short_title(item):
            self._by_short_title[where, short].append(known)

    def find(self, entry: Imported) -> str | None:
        item = entry.item
        where, title, traits = address(item.url), _title(item), _traits(item)
        for candidates in (
            self._by_title.get((where, title), []),
            self._by_short_title.get((where, title), []),
            self._by_title.get((where, _short_title(item) or None), []),
        ):
            for key, other in candidates[-_COMPARED_ITEMS:]:
                if entry.is_bookmark or not _differ(traits, other, titled=bool(title)):
                    return key
        # People rename bookmarks. But a site's front page is not the one episode that links to it.
        there = self._by_address.get(where, [])
        is_renamed = entry.is_bookmark and not item.text and urlsplit(item.url or "").path.strip("/")
        return there[0] if is_renamed and len(there) == 1 else None


def address(url: str | None) -> str:
    return canonical(unwrapped(url or ""))


def _title(item: Item) -> str:
    return _words(item.title[:1000]) or item.title


def _short_title(item: Item) -> str | None:
    """A bare link has its page's title, which may end in the site's name."""
    start, *site = _SITE_NAME.split(item.title[:1000])
    return _words(start) if site and not (item.text or item.html) else None


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _traits(item: Item) -> _Traits:
    text = item.text or html.unescape(re.sub(r"<[^<>]*>", " ", (item.html or "")[: 10 * _COMPARED_TEXT]))
    files = frozenset(each.url for each in item.enclosures)
    published = item.published.timestamp() if item.published else None
    return _Traits(published, _words(text[:_COMPARED_TEXT]), files)


def _differ(one: _Traits, other: _Traits, *, titled: bool) -> bool:
    """Under one title, as a daily show has, it takes another date and other content."""
    if titled and one.published and other.published and abs(one.published - other.published) < 60:
        return False
    if one.files and other.files:
        return one.files.isdisjoint(other.files)
    shorter, longer = sorted((one.words.split(), other.words.split()), key=len)
    # An excerpt may end in the middle of a word.
    return not set(shorter[:-1] if len(shorter) > _SHORTEST_EXCERPT else shorter) <= set(longer)
