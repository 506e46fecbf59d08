"""Checks what a plugin yielded and brings it within the store's limits."""

import json
import re
from dataclasses import replace
from datetime import UTC, datetime

from pydantic import TypeAdapter, ValidationError

from filterd.api import FilterdError, Item
from filterd.kit.html import sanitise, to_text
from filterd.kit.urls import is_web, site_of

MAX_TEXT = 200_000
_MAX_LINE = 1000
_MAX_URL = 4000
_MAX_FACET_VALUES = 20
_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_FACETS = TypeAdapter(dict[str, list[str]])
_TYPES = {
    "id": str,
    "title": str,
    "text": str,
    "topic_text": str | None,
    "html": str | None,
    "url": str | None,
    "author": str | None,
    "published": datetime | None,
}


def clean(item: object, now: float) -> Item:
    if not isinstance(item, Item):
        raise FilterdError(f"It yielded a {type(item).__name__}, not an Item.")
    for name, expected in _TYPES.items():
        if not isinstance(value := getattr(item, name), expected):
            raise FilterdError(f"It yielded an item whose {name} is a {type(value).__name__}.")
    if not item.id or _UNSTORABLE.search(item.id) or len(item.id) > _MAX_URL:
        raise FilterdError("It yielded an item whose id is empty, overlong or not plain text.")
    url = _line(item.url or "", _MAX_URL).replace(" ", "%20")
    markup = _UNSTORABLE.sub("", item.html or "")
    text = _text(item.text or (markup and to_text(markup)))
    topic_text = _text(item.topic_text or "")
    return replace(
        item,
        title=_line(item.title),
        text=text,
        topic_text=topic_text if topic_text and topic_text != text else None,
        html=_text(sanitise(markup, base=url or None), None) or None if markup else None,
        url=url if is_web(url) else None,
        author=_line(item.author or "") or None,
        published=_believable(item.published, now),
        facets=_facets(item, url),
        private=bool(item.private),
        location=_location(item),
    )


def _text(text: str, limit: int | None = MAX_TEXT) -> str:
    return _UNSTORABLE.sub("", text[:limit].replace("\r\n", "\n").replace("\r", "\n")).strip()


def _line(text: str, limit: int = _MAX_LINE) -> str:
    return _UNSTORABLE.sub("", " ".join(text[: 4 * limit].split()))[:limit]


def _believable(date: datetime | None, now: float) -> datetime | None:
    if date is None or date.year < 1971:
        return None
    return min(date if date.tzinfo else date.replace(tzinfo=UTC), datetime.fromtimestamp(now, UTC))


def _facets(item: Item, url: str) -> dict[str, list[str]]:
    try:
        listed = {
            name: [values] if isinstance(values, str) else values for name, values in item.facets.items()
        }
        given = _FACETS.validate_python(listed)
    except (ValidationError, AttributeError):
        raise FilterdError("It yielded an item whose facets are not lists of text.") from None
    facets = {"site": [site_of(url)]} if is_web(url) else {}
    return facets | {name: [_line(value) for value in given[name][:_MAX_FACET_VALUES]] for name in given}


def _location(item: Item) -> dict[str, object]:
    try:
        return dict(json.loads(json.dumps(dict(item.location))))
    except (TypeError, ValueError):
        raise FilterdError("It yielded an item whose location is not JSON data.") from None
