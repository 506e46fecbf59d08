"""An entry's date: feedparser reads it, once it is written in a way that feedparser gets right."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from filterd.kit.dates import mail_date, with_offset

_FIELDS = ("published", "updated")
_YEAR_FIRST = re.compile(r"^(\d{4})[/.-](\d\d?)[/.-](\d\d?)(?!\d)")
_BEFORE_THE_TIME = re.compile(r" (?:-|at) (?=\d\d?:)")


def regular(date: str) -> str:
    """feedparser would read "2025/1/15" as the year alone, and make up the rest."""
    date = _YEAR_FIRST.sub(lambda found: "{}-{:0>2}-{:0>2}".format(*found.groups()), date.strip())
    return with_offset(_BEFORE_THE_TIME.sub(" ", date))


def date_of(entry: Any) -> datetime | None:
    fields = [field for field in _FIELDS if field in entry]
    for field in fields:
        with suppress(ValueError):
            if parts := entry[f"{field}_parsed"]:
                return datetime(*parts[:6], tzinfo=UTC)  # type: ignore[misc]
    dates = (entry[field] for field in fields)
    return next(filter(None, (mail_date(date if ":" in date else f"{date} 00:00") for date in dates)), None)
