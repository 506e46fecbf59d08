"""Entries as filterd 0.1 read them, faults included.

An item's ID is made from its entry's GUID, link, title, text and date. Where today's reading of one of these
differs, only this one can tell that the entry is already stored. Nothing here may be mended.
"""

import io
import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urljoin

import feedparser
from feedparser.encodings import convert_to_utf8

from filterd.api import Item
from filterd.kit.html import sanitise, to_text
from filterd_plugins.feed.document import is_json
from filterd_plugins.feed.elements import expand_entities, legal_references
from filterd_plugins.feed.parse_json import date_of, text_of


def read(body: bytes, url: str | None, content_type: str) -> list[Item]:
    """For a document that today's parsers take. Only the traits that make an ID are filled in."""
    if is_json(body):
        entries = json.loads(body, strict=False)["items"]
        return [_json_entry(entry, url) for entry in entries if isinstance(entry, dict)]
    declared = b"encoding" in body[:200].partition(b"?>")[0] or body.startswith(b"\xef\xbb\xbf")
    text = convert_to_utf8({} if declared else {"content-type": content_type}, body.lstrip(), {}).decode()
    parsed = feedparser.parse(
        io.BytesIO(expand_entities(legal_references(text)).encode()),
        response_headers={"content-location": url or "", "content-type": "application/xml; charset=utf-8"},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    ids_are_links = re.search(r"<(guid|id)\b[^<>]*+>\s*+(<!\[CDATA\[)?\s*+https?:", text) is not None
    return [_xml_entry(entry, ids_are_links, url) for entry in parsed.entries]


def _xml_entry(entry: Any, ids_are_links: bool, url: str | None) -> Item:
    link = None if entry.get("link") == entry.get("id") and not ids_are_links else entry.get("link")
    link = link or next((each.get("href") for each in entry.get("links", []) if each.get("href")), None)
    parts = [*entry.get("content", []), entry.get("summary_detail") or {"value": entry.get("summary", "")}]
    fullest = max(parts, key=lambda part: len(part.get("value", "")))
    value = fullest.get("value", "")
    markup = value if "html" in fullest.get("type", "html") and ("<" in value or "&" in value) else None
    if markup and (base := fullest.get("base")) and base != url:
        markup = sanitise(markup, base=base)
    dates = filter(None, (dict.get(entry, field) for field in ("published_parsed", "updated_parsed")))
    return Item(
        id=entry.get("id", "").strip(),
        title=_title(entry.get("title_detail")),
        text=to_text(markup, captions=False) if markup else value,
        html=markup,
        url=(link or "").strip() or None,
        published=next(filter(None, map(_date, dates)), None),
    )


def _title(detail: Any) -> str:
    value: str = detail["value"] if detail else ""
    tagged = re.search(r"</\w+>|<br\b|<img\s", value)
    if detail and "html" in detail["type"] and (tagged or "&" in value):
        value = to_text(value if tagged else value.replace("<", "&lt;"), captions=False)
    return value


def _date(parts: Any) -> datetime | None:
    with suppress(ValueError):
        return datetime(*parts[:6], tzinfo=UTC)  # type: ignore[misc]
    return None


def _json_entry(entry: dict[str, Any], url: str | None) -> Item:
    markup = text_of(entry.get("content_html"))
    link = text_of(entry.get("url")) or text_of(entry.get("external_url"))
    with suppress(ValueError):
        link = link and urljoin(url or "", link)
    text = (
        to_text(markup, captions=False) or text_of(entry.get("content_text")) or text_of(entry.get("summary"))
    )
    return Item(
        id=text_of(entry.get("id")),
        title=text_of(entry.get("title")),
        text=text,
        html=markup or None,
        url=link or None,
        published=date_of(entry.get("date_published")) or date_of(entry.get("date_modified")),
    )
