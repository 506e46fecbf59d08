"""Checks the form of what a plugin yielded. Nothing here reads the text, which `cleaning` does."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from datetime import datetime, timedelta, timezone
from itertools import islice
from typing import Any

from filterd.api import Enclosure, Envelope, FilterdError, Item

LONGEST_URL = 4000
_MOST_THREAD_IDS = 50
_MOST_RECIPIENTS = 200
_ENVELOPE_FLAGS = [name for name, value in vars(Envelope()).items() if value is False]
UNSTORABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_MOST_ENCLOSURES = 20
_FIELDS = [field.name for field in fields(Item)]
_TEXT = str, type(None)
_TYPES: dict[str, type | tuple[type, ...]] = {
    "id": str,
    "title": str,
    "text": str,
    "topic_text": _TEXT,
    "html": _TEXT,
    "url": _TEXT,
    "author": _TEXT,
    "image": _TEXT,
    "discussion": _TEXT,
    "boilerplate": str,
    "published": (datetime, type(None)),
}


def checked(item: object) -> Item:
    """The item in plain types, which can be sent to a worker process."""
    if not isinstance(item, Item):
        raise FilterdError(f"It yielded a {type(item).__name__}, not an Item.")
    values: dict[str, Any] = {name: getattr(item, name) for name in _FIELDS}
    for name, expected in _TYPES.items():
        if not isinstance(value := values[name], expected):
            raise FilterdError(f"It yielded an item whose {name} is a {type(value).__name__}.")
        if isinstance(value, str):
            # Parsers hand out subclasses that hold on to their whole tree.
            values[name] = str.__str__(value)
    if not item.id or len(item.id) > LONGEST_URL or UNSTORABLE.search(item.id):
        raise FilterdError("It yielded an item whose id is empty, overlong or not plain text.")
    if item.published:
        values["published"] = item.published.replace(
            tzinfo=timezone(item.published.utcoffset() or timedelta())
        )
    for name, (convert, fault) in _NESTED.items():
        try:
            values[name] = convert(values[name])
        except (TypeError, ValueError, AttributeError):
            raise FilterdError(f"It yielded an item whose {name} {fault}.") from None
    values["private"] = bool(item.private)
    return Item(**values)


def _envelope(envelope: Envelope | None) -> Envelope | None:
    return envelope and Envelope(
        thread_ids=list(map(str.__str__, envelope.thread_ids))[:_MOST_THREAD_IDS],
        recipients=list(map(str.__str__, envelope.recipients))[:_MOST_RECIPIENTS],
        **{name: bool(getattr(envelope, name)) for name in _ENVELOPE_FLAGS},
        form=int(envelope.form) % 2**63,
        unsubscribe=envelope.unsubscribe and UNSTORABLE.sub("", envelope.unsubscribe)[:LONGEST_URL],
    )


def _enclosures(enclosures: Iterable[Enclosure]) -> tuple[Enclosure, ...]:
    return tuple(
        Enclosure(url=str.__str__(each.url), type=str.__str__(each.type), size=each.size and int(each.size))
        for each in islice(enclosures, _MOST_ENCLOSURES)
    )


def _facets(facets: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    return {
        str.__str__(name): list(map(str.__str__, [values] if isinstance(values, str) else values))
        for name, values in facets.items()
    }


_NESTED: dict[str, tuple[Callable[[Any], object], str]] = {
    "facets": (_facets, "are not lists of text"),
    "location": (lambda given: json.loads(json.dumps(dict(given))) if given else {}, "is not JSON data"),
    "enclosures": (_enclosures, "are not a list of Enclosure"),
    "envelope": (_envelope, "is not an Envelope of text"),
}
