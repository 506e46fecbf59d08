"""JSON Feed. A field of the wrong type is coerced or dropped, and never rejects the feed."""

import json
import re
from collections.abc import Container
from typing import Any

from filterd.api import Item
from filterd.kit.formats import refuse_other_than
from filterd.kit.html import to_text
from filterd.kit.urls import is_web
from filterd_plugins.feed.dates import Dates
from filterd_plugins.feed.document import PASSED_OVER, Document, NotAFeed, digest, names, resolved
from filterd_plugins.feed.journals import with_details
from filterd_plugins.feed.link_posts import as_link_post
from filterd_plugins.feed.markup import plain_title
from filterd_plugins.feed.media import enclosure, sort_media

_LONGEST_REMARK = 1500
"""A post that says more about another page is an article in its own right."""


def parse_json(body: bytes, url: str | None, known: Container[str]) -> Document:
    if not re.search(rb'"content_(?:html|text)"', body):
        refuse_other_than("feed", body, NotAFeed)
    try:
        feed = json.loads(body, strict=False)
    except (ValueError, RecursionError) as error:
        raise NotAFeed(f"This looks like a JSON Feed, but is not valid JSON: {error}.") from None
    if not isinstance(feed, dict) or not isinstance(feed.get("items"), list):
        raise NotAFeed("This is JSON, but not a JSON Feed: it has no list of items.")
    homes = (_text(feed.get(name)) for name in ("feed_url", "home_page_url"))
    base, author = url or next(filter(is_web, homes), ""), _authors(feed)
    entries = [entry for entry in feed["items"] if isinstance(entry, dict)]
    dates = Dates(
        _text(feed.get("language")), lambda: [_text(entry.get("date_published")) for entry in entries]
    )
    digests = [digest(repr(entry)) for entry in entries]
    items = [
        PASSED_OVER if its_digest in known else with_details(_item(entry, base, dates), dates, author)
        for entry, its_digest in zip(entries, digests, strict=True)
    ]
    return Document(_text(feed.get("title")), items, digests=digests)


def _item(entry: dict[str, Any], base: str, dates: Dates) -> Item:
    markup = _text(entry.get("content_html"))
    plain = _text(entry.get("content_text")) or _text(entry.get("summary"))
    files = [
        enclosure(_text(each.get("url")), _text(each.get("mime_type")), each.get("size_in_bytes"))
        for each in _list(entry.get("attachments"))
        if isinstance(each, dict)
    ]
    offered = [_text(entry.get(name)) for name in ("image", "banner_image")]
    enclosures, image = sort_media(files, offered, markup, base)
    item = Item(
        id=_text(entry.get("id")),
        title=plain_title(_text(entry.get("title"))),
        text=(markup and to_text(markup, captions=not plain)) or plain,
        html=markup or None,
        url=resolved(_text(entry.get("url")) or _text(entry.get("external_url")), base),
        author=_authors(entry),
        published=dates.first(_text(entry.get("date_published")), _text(entry.get("date_modified"))),
        facets={"tag": [_text(tag) for tag in _list(entry.get("tags")) if _text(tag)]},
        enclosures=enclosures,
        image=image,
    )
    external = _text(entry.get("external_url")) if len(item.text) <= _LONGEST_REMARK else ""
    # By the standard that is the article, and `url` the post. Some feeds have them the other way round.
    post = as_link_post(item, related=external)
    return as_link_post(item, item.url, external) if external and not post.discussion else post


def _authors(holder: dict[str, Any]) -> str | None:
    people = _list(holder.get("authors") or holder.get("author"))
    return names(_text(each.get("name") if isinstance(each, dict) else each) for each in people)


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text(value: Any) -> str:
    return (
        str(value).encode(errors="replace").decode().strip() if isinstance(value, str | int | float) else ""
    )
