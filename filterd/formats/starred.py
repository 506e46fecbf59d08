"""Starred items in JSON, as Google Reader and its heirs, Feedbin and Miniflux write them.

Google Reader, FreshRSS, Inoreader   {"items": [...]}, with links and bodies in nested objects
Feedbin                              [...], with `url`, `content`, `published` and `created_at`
Miniflux                             {"entries": [...]}, with `published_at` and `starred`
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from filterd.api import Enclosure, UsageError
from filterd.formats.dates import moment
from filterd.formats.entries import Entry, Incomplete, Skipped, imported, refuse_too_many
from filterd.kit.html import unescaped

_READER_KEYS = {"canonical", "alternate", "origin", "crawltimemsec", "timestampusec"}
_PLAIN_KEYS = {"content", "published", "published_at", "created_at", "feed_id", "starred"}
# Only Inoreader says when an item was starred. The others' nearest times stand in.
_SAVED_KEYS = ("starred", "timestampusec", "crawltimemsec", "changed_at", "created_at")
_OWN_TAG = re.compile(r"user/[^/]+/(?:label/|state/.*)", re.IGNORECASE)
_STATE = re.compile(r"user/[^/]+/state/[^/]+/(.*)")
_START = re.compile(r'[\s\[]*\{\s*"')
_LIST = re.compile(r'(?:\A|"(?:items|entries)"\s*+:)\s*+\[\s*+', re.IGNORECASE)
_COMMA = re.compile(r"\s*+,\s*+")


def read_stars(text: str) -> list[Entry] | None:
    """None for JSON of another kind."""
    refuse_too_many(_elements(text))
    try:
        document = json.loads(text, object_hook=_lower_keys, strict=False)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" or not _START.match(text):
            return None
        raise UsageError(
            f"The JSON is damaged or cut short at line {error.lineno}, column {error.colno}."
        ) from None
    except (RecursionError, ValueError):
        return None
    records = document.get("items", document.get("entries")) if isinstance(document, dict) else document
    if not isinstance(records, list) or (records and not any(map(_is_star, records))):
        return None
    refuse_too_many(records)
    about = document if isinstance(document, dict) else {}
    # FreshRSS puts labelled entries in the same file, and only a category marks the stars.
    states = {state for record in records for state in _states(record)}
    marked = "starred" in states or bool(states and "org.freshrss" in str(about.get("id")))
    entries = [_entry(record, f"entry {number}", marked) for number, record in enumerate(records, 1)]
    return [*entries, *_incomplete(about, len(records))]


def _incomplete(about: dict[str, Any], held: int) -> Iterator[Incomplete]:
    if (total := str(about.get("total"))[:12].removesuffix(".0")).isdecimal() and int(total) > held:
        yield Incomplete(
            f"The file holds only {held:,} of your {int(total):,} stars. Miniflux gives them a page at a time: "
            "ask with &limit=1000, then also with &offset=1000 and so on, and import each file."
        )
    elif about.get("continuation"):
        yield Incomplete(
            f"The file holds only {held:,} of your stars, and says that more follow. Import the other pages too."
        )


def _states(record: object) -> list[str]:
    categories = _listed(record, "categories") if isinstance(record, dict) else []
    return [found[1] for each in categories if (found := _STATE.fullmatch(str(each).strip().lower()))]


def _elements(text: str) -> Iterator[object]:
    """Those of the list of stars, one at a time, as far as they are well-formed."""
    decoder, start = json.JSONDecoder(strict=False), _LIST.search(text)
    with suppress(RecursionError, ValueError):
        while start:
            element, end = decoder.raw_decode(text, start.end())
            yield element
            start = _COMMA.match(text, end)


def _lower_keys(record: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in record.items()}


def _is_star(record: object) -> bool:
    return isinstance(record, dict) and (
        not _READER_KEYS.isdisjoint(record) or ("url" in record and not _PLAIN_KEYS.isdisjoint(record))
    )


def _entry(record: object, place: str, marked: bool) -> Entry:
    if not isinstance(record, dict):
        return Skipped(place, "it is not a JSON object")
    title = _line(record.get("title"))
    if record.get("starred") is False or (
        marked and not record.get("starred") and "starred" not in _states(record)
    ):
        return Skipped(title or place, "it is not starred")
    links = (_inner(record.get(key), "href") for key in ("canonical", "alternate", "url"))
    bodies = (_inner(record.get(key), "content") for key in ("content", "summary"))
    return imported(
        place,
        title=title,
        url=next(filter(None, links), ""),
        html=next(filter(None, bodies), ""),
        # FreshRSS starts its list of authors with the separator.
        author=_line(record.get("author")).strip("; "),
        tags=(_OWN_TAG.sub("", _line(_inner(tag, "label"))) for tag in _listed(record, "categories", "tags")),
        published=_first_moment(record, "published", "published_at", "updated"),
        saved=_first_moment(record, *_SAVED_KEYS),
        publication=_line(_inner(record.get("origin") or record.get("feed"), "title")),
        enclosures=map(_enclosure, _listed(record, "enclosure", "enclosures")),
    )


def _listed(record: dict[str, Any], *keys: str) -> list[object]:
    return [each for key in keys if isinstance(record.get(key), list) for each in record[key]]


def _enclosure(value: object) -> Enclosure:
    kind = _inner(value, "type") or _inner(value, "mime_type") if isinstance(value, dict) else ""
    return Enclosure(url=_inner(value, "href") or _inner(value, "url"), type=kind)


def _inner(value: object, key: str) -> str:
    """Text that may stand alone, under `key` in an object, or so in the first of a list."""
    if isinstance(value, list):
        value = value[0] if value else None
    if isinstance(value, dict):
        value = value.get(key)
    return value if isinstance(value, str) else ""


def _line(value: object) -> str:
    """Google Reader and FreshRSS escape their titles for HTML."""
    return unescaped(str(value)) if type(value) in (str, int, float) else ""


def _first_moment(record: dict[str, Any], *keys: str) -> datetime | None:
    return next(filter(None, (moment(record[key]) for key in keys if key in record)), None)
