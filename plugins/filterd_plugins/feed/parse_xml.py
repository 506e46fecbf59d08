"""RSS and Atom, through feedparser."""

import html
import io
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

import feedparser

from filterd.api import Enclosure, Item
from filterd.kit.charsets import decode_xml
from filterd.kit.formats import refuse_other_than
from filterd.kit.html import sanitise, to_text
from filterd.kit.urls import is_web
from filterd_plugins.feed.dates import Dates
from filterd_plugins.feed.document import PASSED_OVER, Document, NotAFeed, names, resolved
from filterd_plugins.feed.elements import CAPTION, DATES, pruned, written_dates
from filterd_plugins.feed.journals import with_details
from filterd_plugins.feed.link_posts import as_link_post
from filterd_plugins.feed.markup import from_journal, plain_title, text_and_html
from filterd_plugins.feed.media import enclosure, sort_media

_PERIODS = {"hourly": 1, "daily": 24, "weekly": 168, "monthly": 720, "yearly": 8760}
_DATE_FIELDS = list(dict.fromkeys(DATES.values()))
_ADDRESS = re.compile(r"(?:mailto:)?(?<![^\s<(:])[^\s<>()@]++@[\w-]++(?:\.[\w-]++)++")
_RELATIVE_GUID = re.compile(r"<(?:guid|id|\w++:id)\b(?![^<>]*false)[^<>]*+><!\[CDATA\[(?!\s*+[a-z]++:)")


@dataclass(frozen=True)
class _Feed:
    url: str | None
    base: str
    """For links that are still relative, because the feed came from a file."""
    author: str | None
    ids_are_links: bool
    dates: Dates


def parse_xml(body: bytes, url: str | None, content_type: str, known: Container[str]) -> Document:
    text = decode_xml(body, content_type)
    elements, digests = pruned(text, known)
    # Given an address, feedparser resolves it again at every tag, which is a fifth of its work.
    needs_base = url and ("base=" in elements or _RELATIVE_GUID.search(elements))
    parsed = feedparser.parse(
        # Bytes alone would be tried as the name of a file.
        io.BytesIO(elements.encode(errors="replace")),
        response_headers={"content-type": "application/xml", "content-location": url if needs_base else ""},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    head, entries = parsed.feed, parsed.entries
    passed_over = sum(each in known for each in digests)
    if len(entries) + passed_over != len(digests):
        # Some <item> is of another namespace, and no entry to feedparser, so the digests cannot be matched up.
        if passed_over:
            return parse_xml(body, url, content_type, ())
        digests = [""] * len(entries)
    if not parsed.get("version") and not (digests and re.search(r"<(channel|feed)\b", text)):
        refuse_other_than("feed", body, NotAFeed)
        is_page = re.search(r"(?i)<(!doctype html|html|head|body)\b", text)
        raise NotAFeed(
            "This is a web page, not a feed." if is_page else "This is not an RSS, Atom or JSON feed."
        )
    cut_off = bool(parsed.bozo) and not re.search(r"</(\w++:)?(rss|feed|RDF)\s*+>", elements)
    if cut_off:
        digests = digests[: passed_over + len(re.findall(r"</(?:\w++:)?(?:item|entry)\s*+>", elements))]
    homes = [
        *(each.get("href") for each in head.get("links", []) if each.get("rel") == "self"),
        head.get("link"),
    ]
    language = None if "language" in head else re.search(r"""xml:lang=["']([\w-]++)""", text)
    feed = _Feed(
        url=url,
        base=url or next(filter(is_web, homes), ""),
        author=_authors(head),
        ids_are_links=re.search(r"<(guid|id)\b[^<>]*+>\s*+(<!\[CDATA\[)?\s*+https?:", text) is not None,
        dates=Dates(language[1] if language else _written(head, "language"), partial(written_dates, text)),
    )
    # Plain dictionaries are much quicker to ask.
    unread = map(dict, entries)
    items = [PASSED_OVER if each in known else _item(next(unread), feed) for each in digests]
    return Document(_plain(head.get("title_detail")), items, _update_period(head), cut_off, digests)


def _item(entry: Any, feed: _Feed) -> Item:
    link = entry.get("link")
    # feedparser copies the GUID into a missing link even when it is no address.
    if link == entry.get("id") and not feed.ids_are_links:
        link = None
    link = link or next((each.get("href") for each in entry.get("links", []) if each.get("href")), None)
    # FeedBurner's links go through its counter.
    if is_web(original := _written(entry, "feedburner_origlink")):
        link = original
    link = resolved(link or "", feed.base)
    text, markup = _content(entry, feed)
    thumbnails = [each.get("url") for each in entry.get("media_thumbnail", []) if isinstance(each, dict)]
    cover = entry["image"].get("href") if isinstance(entry.get("image"), dict) else None
    enclosures, image = sort_media(_files(entry), [*thumbnails, cover], markup, feed.base or link or "")
    caption = {"value": _written(entry, "caption"), "type": "html"}
    item = Item(
        id=_written(entry, "id"),
        title=_plain(entry.get("title_detail")) or _plain(caption),
        text=text,
        html=markup,
        url=link,
        author=_authors(entry) or _written(entry, "byline") or _authors(entry.get("source", {})),
        published=feed.dates.first(*(_written(entry, name) for name in _DATE_FIELDS)),
        facets={"tag": [tag["term"] for tag in entry.get("tags", []) if tag.get("term")]},
        enclosures=enclosures,
        image=image,
    )
    pages = {
        each.get("rel"): each.get("href")
        for each in entry.get("links", [])
        if each.get("type") == "text/html"
    }
    # <slash:comments> is a count.
    comments = next(filter(is_web, (_written(entry, "comments"), pages.get("replies"))), None)
    return with_details(as_link_post(item, comments, pages.get("related")), feed.dates, feed.author)


def _content(entry: Any, feed: _Feed) -> tuple[str, str | None]:
    """The part that says most. Captions stand in only where there is no other text, as for a video."""
    contents = entry.get("content", [])
    captions = [part["value"] for part in contents if part["type"] == CAPTION]
    parts = [part for part in (*contents, entry.get("summary_detail", {})) if part.get("type") != CAPTION]
    text, markup = "", None
    for part in sorted(parts, key=lambda part: -len(part.get("value") or "")):
        value = part.get("value") or ""
        if len(value) <= len(text):
            break
        its_text, its_markup = _read(value, part.get("type", "html"))
        # Markup is worth a little text: a summary may add "Continue reading".
        if len(its_text) > len(text) * 1.2 or not (text or markup):
            if its_markup and (base := part.get("base")) and base != feed.url:
                its_markup = sanitise(its_markup, base=base)
            text, markup = its_text, its_markup
    if not text and captions:
        text = "\n\n".join(text_and_html(caption)[0] for caption in dict.fromkeys(captions))
    return text, markup


def _read(value: str, kind: str) -> tuple[str, str | None]:
    if "xhtml" in kind:
        return to_text(markup := from_journal(value)), markup
    return text_and_html(value) if "html" in kind else (value, None)


def _plain(detail: Any) -> str:
    value = detail["value"] if isinstance(detail, dict) and "value" in detail else ""
    # RSS does not say whether a title is HTML, and "Vec<T>" or "<ACME> BUYS" is not.
    tagged = re.search(r"</[\w:-]++>|<br\b|<img\s", value)
    if value and "html" in detail["type"] and (tagged or "&" in value):
        value = text_and_html(value)[0] if tagged else to_text(value.replace("<", "&lt;"))
    return " ".join(plain_title(value).split())


def _authors(holder: Any) -> str | None:
    people = holder.get("authors") if isinstance(holder, dict) else None
    return (
        names(_name(each) for each in people if isinstance(each, dict)) if isinstance(people, list) else None
    )


def _name(author: Any) -> str:
    """RSS writes "ada@example.org (Ada Roth)", and people write it every other way."""
    written = html.unescape(author.get("name", ""))
    if "</" in written:
        written = to_text(written)
    if not (address := _ADDRESS.search(written)):
        return written
    name = re.sub(r"<>|\(\)", "", written[: address.start()] + written[address.end() :]).strip(' "')
    return (name[1:-1] if name.startswith("(") and name.endswith(")") else name) or address[0]


def _files(entry: Any) -> Iterator[Enclosure]:
    for link in entry.get("links", []):
        if link.get("rel") == "enclosure":
            # feedparser calls a link with no type a page.
            kind = None if link.get("type") == "text/html" else link.get("type")
            yield enclosure(link.get("href"), kind, link.get("length"))
    for each in entry.get("media_content", []):
        # YouTube still names its Flash player, which nothing can show.
        if isinstance(each, dict) and each.get("type") != "application/x-shockwave-flash":
            medium = each.get("medium") or ("image" if "width" in each else None)
            yield enclosure(each.get("url"), each.get("type"), each.get("filesize"), medium)


def _written(entry: Any, name: str) -> str:
    """An element's text. One that feedparser does not know gives its attributes instead, if it has any."""
    value = entry.get(name)
    return value.strip() if isinstance(value, str) else ""


def _update_period(feed: Any) -> timedelta | None:
    with suppress(ValueError, OverflowError, ZeroDivisionError):
        if ttl := _written(feed, "ttl"):
            return timedelta(minutes=int(ttl))
        if hours := _PERIODS.get(_written(feed, "sy_updateperiod").lower()):
            return timedelta(hours=hours / int(_written(feed, "sy_updatefrequency") or 1))
    return None
