"""RSS and Atom, through feedparser."""

import io
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import feedparser
from feedparser.encodings import convert_to_utf8

from filterd.api import FilterdError, Item
from filterd.kit.html import sanitise, to_text
from filterd_plugins.feed.document import Document, NotAFeed

_ENTITY = re.compile(rb"""<!ENTITY\s+(%\s+)?([^\s"']+)\s+(?:"([^"]*)"|'([^']*)')""")
_REFERENCE = re.compile(rb"[&%]([^\s&%;#]{1,100});")
_ENTITY_ALLOWANCE = 100_000
_PERIODS = {"hourly": 1, "daily": 24, "weekly": 168, "monthly": 720, "yearly": 8760}


def parse_xml(body: bytes, url: str | None, content_type: str) -> Document:
    # Where the two disagree, it is the server's label that is wrong.
    declared = b"encoding" in body[:200].partition(b"?>")[0] or body.startswith(b"\xef\xbb\xbf")
    body = convert_to_utf8({} if declared else {"content-type": content_type}, body.lstrip(), {})
    body = re.sub(rb"&#([xX][0-9a-fA-F]+|[0-9]+);", _legal_reference, body)
    _limit_entities(body)
    # feedparser takes bare bytes for a file name. Its sanitiser is slow, and the host has a stricter one.
    parsed = feedparser.parse(
        io.BytesIO(body),
        response_headers={"content-location": url or "", "content-type": "application/xml; charset=utf-8"},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not parsed.get("version") and not (parsed.entries and re.search(rb"<(channel|feed)\b", body)):
        is_page = re.search(rb"(?i)<(!doctype html|html|head|body)\b", body)
        raise NotAFeed(
            "This is a web page, not a feed." if is_page else "This is not an RSS, Atom or JSON feed."
        )
    entries = parsed.entries
    cut_off = bool(parsed.bozo) and not re.search(rb"</(\w+:)?(rss|feed|RDF)\s*>", body)
    if cut_off:
        entries = entries[: len(re.findall(rb"</(?:\w+:)?(?:item|entry)\s*>", body))]
    ids_are_links = re.search(rb"<(guid|id)\b[^>]*>\s*(<!\[CDATA\[)?\s*https?:", body) is not None
    items = [_item(entry, ids_are_links, url) for entry in entries]
    return Document(_plain(parsed.feed.get("title_detail")), items, _update_period(parsed.feed), cut_off)


def _legal_reference(found: re.Match[bytes]) -> bytes:
    digits = found[1].lower()
    code = 0 if len(digits) > 12 else int(digits[1:], 16) if digits.startswith(b"x") else int(digits)
    return found[0] if 0 < code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\ufffd".encode()


def _limit_entities(body: bytes) -> None:
    values = {name: double or single for _, name, double, single in reversed(_ENTITY.findall(body))}
    if not values:
        return
    nested = any(
        name in values
        for value in values.values()
        for name in _REFERENCE.findall(re.sub(rb"&#(0*38|x0*26);", b"&", value))
    )
    growth = sum(len(values.get(found[1], b"")) for found in _REFERENCE.finditer(body))
    if nested or growth > _ENTITY_ALLOWANCE + len(body):
        raise FilterdError("The feed defines XML entities that nest or would more than double its size.")


def _item(entry: Any, ids_are_links: bool, feed_url: str | None) -> Item:
    link = entry.get("link")
    # feedparser copies the GUID into a missing link even when it is no address.
    if link == entry.get("id") and not ids_are_links:
        link = None
    link = link or next((each.get("href") for each in entry.get("links", []) if each.get("href")), None)
    parts = [*entry.get("content", []), entry.get("summary_detail") or {"value": entry.get("summary", "")}]
    fullest = max(parts, key=lambda part: len(part.get("value", "")))
    value = fullest.get("value", "")
    markup = value if "html" in fullest.get("type", "html") and ("<" in value or "&" in value) else None
    if markup and (base := fullest.get("base")) and base != feed_url:
        markup = sanitise(markup, base=base)
    authors = [author.get("name") for author in entry.get("authors", []) if author.get("name")]
    return Item(
        id=entry.get("id", "").strip(),
        title=_plain(entry.get("title_detail")),
        text=to_text(markup) if markup else value,
        html=markup,
        url=(link or "").strip() or None,
        author=", ".join(authors) or entry.get("author"),
        published=_date(entry),
        facets={"tag": [tag["term"] for tag in entry.get("tags", []) if tag.get("term")]},
    )


def _plain(detail: Any) -> str:
    value = detail["value"] if detail else ""
    # RSS does not say whether a title is HTML, and "Vec<T>" or "<ACME> BUYS" is not.
    tagged = re.search(r"</\w+>|<br\b|<img\s", value)
    if detail and "html" in detail["type"] and (tagged or "&" in value):
        value = to_text(value if tagged else value.replace("<", "&lt;"))
    return " ".join(value.split())


def _date(entry: Any) -> datetime | None:
    for field in ("published_parsed", "updated_parsed"):
        if parts := dict.get(entry, field):
            with suppress(ValueError):
                return datetime(*parts[:6], tzinfo=UTC)  # type: ignore[misc]
    return None


def _update_period(feed: Any) -> timedelta | None:
    with suppress(ValueError, OverflowError, ZeroDivisionError):
        if ttl := feed.get("ttl"):
            return timedelta(minutes=int(ttl))
        if hours := _PERIODS.get(feed.get("sy_updateperiod", "").strip().lower()):
            return timedelta(hours=hours / int(feed.get("sy_updatefrequency") or 1))
    return None
