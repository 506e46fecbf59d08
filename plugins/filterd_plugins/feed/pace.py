"""How long a feed can be left alone."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from filterd_plugins.feed.document import Document

_RECENT = 20
_HOUR = 3600
_ONE_EDITION = timedelta(minutes=2)
_POLLS_PER_ENTRY = 4


def posting_pace(document: Document, now: datetime) -> float:
    """In seconds. Counting up to now makes a feed that has fallen silent slow down."""
    dates = [each.published.replace(tzinfo=UTC) for each in document.entries if each.published]
    recent = sorted((date for date in dates if date.year > 1990), reverse=True)[:_RECENT]
    by_dates = (now - recent[-1]).total_seconds() / len(recent) / _POLLS_PER_ENTRY if recent else 0
    return max(by_dates, document.update_period.total_seconds() if document.update_period else 0)


def is_one_edition(document: Document, last_read: float) -> bool:
    """Whether its entries came out together, as arXiv's do each day. Fetching more often then finds no more."""
    dates = [each.published.replace(tzinfo=UTC) for each in document.entries if each.published]
    if dates:
        # Entries that are dated well before the last fetch, and were not in it, have been held back until now.
        held_back = min(dates).timestamp() + _HOUR < last_read < max(dates).timestamp() + 24 * _HOUR
        return held_back or max(dates) - min(dates) <= _ONE_EDITION
    return len(document.entries) == 1 or (document.update_period or timedelta(0)) >= timedelta(days=1)


def cache_lifetime(headers: Mapping[str, str]) -> float:
    found = re.search(r"(?<![\w-])max-age=(\d{1,9})", headers.get("cache-control", ""))
    return int(found[1]) if found else 0
