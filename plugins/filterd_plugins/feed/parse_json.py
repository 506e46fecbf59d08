"""JSON Feed. A field of the wrong type is coerced or dropped, and never rejects the feed."""

import json
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import urljoin

from filterd.api import Item
from filterd.kit.html import to_text
from filterd_plugins.feed.document import Document, NotAFeed


def parse_json(body: bytes, url: str | None) -> Document:
    try:
        feed = json.loads(body, strict=False)
    except (ValueError, RecursionError) as error:
        raise NotAFeed(f"This looks like a JSON Feed, but is not valid JSON: {error}.") from None
    if not isinstance(feed, dict) or not isinstance(feed.get("items"), list):
        raise NotAFeed("This is JSON, but not a JSON Feed: it has no list of items.")
    entries = [_item(entry, feed, url) for entry in feed["items"] if isinstance(entry, dict)]
    return Document(_text(feed.get("title")), entries)


def _item(entry: dict[str, Any], feed: dict[str, Any], feed_url: str | None) -> Item:
    markup = _text(entry.get("content_html"))
    link = _text(entry.get("url")) or _text(entry.get("external_url"))
    with suppress(ValueError):
        link = link and urljoin(feed_url or "", link)
    return Item(
        id=_text(entry.get("id")),
        title=_text(entry.get("title")),
        text=(markup and to_text(markup)) or _text(entry.get("content_text")) or _text(entry.get("summary")),
        html=markup or None,
        url=link or None,
        author=_authors(entry) or _authors(feed) or None,
        published=_date(entry.get("date_published")) or _date(entry.get("date_modified")),
        facets={"tag": [_text(tag) for tag in _list(entry.get("tags")) if _text(tag)]},
    )


def _authors(holder: dict[str, Any]) -> str:
    people = _list(holder.get("authors") or holder.get("author"))
    return ", ".join(
        filter(None, (_text(each.get("name") if isinstance(each, dict) else each) for each in people))
    )


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text(value: Any) -> str:
    return (
        str(value).encode(errors="replace").decode().strip() if isinstance(value, str | int | float) else ""
    )


def _date(value: Any) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(_text(value))
    return None
