"""Articles as the API's JSON and Atom. Strict clients fail on a missing field, so each is always there."""

import json
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from html import unescape
from itertools import islice
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from flask import g

from filterd.engine.library.syncing import Article
from filterd.kit import atom
from filterd.kit.urls import site_of
from filterd.web.common import library, own_address
from filterd.web.reader_api.parameters import ITEM, STATE

Json = dict[str, Any]
_WRITTEN_AT_ONCE = 50
_MARKUP = re.compile(r"<[A-Za-z/!?][^<>]*>?|&#?\w+;?")
_WIDE = str.maketrans("&<>", "＆＜＞")


def as_text(title: str) -> str:
    """Some apps read a title as HTML and some do not. What would be markup goes in full width, as from FreshRSS."""

    def widened(found: re.Match[str]) -> str:
        is_markup = found[0].startswith("<") or unescape(found[0]) != found[0]
        return found[0].translate(_WIDE) if is_markup else found[0]

    return _MARKUP.sub(widened, title)


def described(articles: Iterable[Article]) -> Iterator[Json]:
    """One at a time, since a first sync may not fit in memory. The request is over by the time they are read."""
    base = own_address()
    judging_links = library().access.linker(base, g.login)
    return (_item(each, judging_links(each.pick), base) for each in articles)


def as_json(stream: str, articles: Iterable[Json], continuation: str | None = None) -> Iterator[str]:
    head = {
        "direction": "ltr",
        "id": stream,
        "title": "filterd",
        "author": "filterd",
        "updated": int(time.time()),
    }
    yield (json.dumps(head | ({"continuation": continuation} if continuation else {}))[:-1] + ', "items": [')
    items = (each | {"title": as_text(each["title"])} for each in articles)
    separator = ""
    while part := list(islice(items, _WRITTEN_AT_ONCE)):
        yield separator + json.dumps(part)[1:-1]
        separator = ","
    yield "]}"


def as_atom(stream: str, title: str, articles: Iterable[Json]) -> Iterator[str]:
    yield (
        '<?xml version="1.0" encoding="utf-8"?>\n<feed xmlns="http://www.w3.org/2005/Atom">'
        f"<id>tag:google.com,2005:reader/{escape(stream)}</id><title>{escape(title)}</title>"
        f"<updated>{_date(time.time())}</updated>\n"
    )
    yield from map(_atom_entry, articles)
    yield "</feed>\n"


def _item(article: Article, links: Mapping[str, str], base: str) -> Json:
    entry, pick, item = article.entry, article.pick, article.pick.item
    content = atom.content(pick, links)
    link = item.url or f"{base}/items/{entry.item}"
    published = int((item.published or pick.picked).timestamp())
    states = {"reading-list": entry.picked, "read": entry.read, "starred": entry.starred}
    # The subscription is the interest, so the byline is the one place left to name the source.
    source = pick.source_title if entry.picked else site_of(item.url)
    return {
        "id": f"{ITEM}{entry.item:016x}",
        "title": item.headline,
        "author": " · ".join(dict.fromkeys(filter(None, [item.author, source]))),
        "published": published,
        "updated": published,
        "crawlTimeMsec": str(int(entry.entered * 10**3)),
        "timestampUsec": str(int(entry.entered * 10**6)),
        "categories": [STATE + name for name, holds in states.items() if holds],
        "canonical": [{"href": link}],
        "alternate": [{"href": link, "type": "text/html"}],
        # NewsFlash takes `content` for the same field, and fails if both are there.
        "summary": {"direction": "ltr", "content": content},
        # FreshRSS says `href` and Miniflux `url`, and apps follow one or the other.
        "enclosure": [
            {"href": each.url, "url": each.url, "type": each.type or ""} for each in item.enclosures
        ],
        "origin": {
            "streamId": f"feed/{entry.interest}",
            "title": article.subscription,
            "htmlUrl": base,
        },
    }


def _atom_entry(item: Json) -> str:
    states = "".join(
        f'<category scheme="http://www.google.com/reader/" term="{each}" label="{each.removeprefix(STATE)}"/>'
        for each in item["categories"]
    )
    links = f"<link href={quoteattr(item['canonical'][0]['href'])}/>" + "".join(
        f'<link rel="enclosure" href={quoteattr(each["url"])} type={quoteattr(each["type"])}/>'
        for each in item["enclosure"]
    )
    return (
        f"<entry><id>{item['id']}</id><title>{escape(item['title'])}</title>{states}{links}"
        f"<published>{_date(item['published'])}</published><updated>{_date(item['updated'])}</updated>"
        f"<author><name>{escape(item['author'])}</name></author>"
        f'<content type="html">{escape(item["summary"]["content"])}</content></entry>\n'
    )


def _date(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
