"""Dates as other programs' exports write them.

A reference may give only its year or month, so its date is kept as that much of ISO 8601: "2019", "2019-03".
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_LAST_SECOND = 10**11
_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
_MONTH_AND_DAY = re.compile(r"\W++(\d\d?)(?!\d)(?:[-/.\s]++(\d\d?)(?![\d:]))?")
_MONTH_NAME = re.compile(rf"(?<![a-z])({'|'.join(MONTHS)})")
_DAY = re.compile(r"(?<![\d:+])\d\d?(?![\d:])")


def moment(value: object) -> datetime | None:
    """From ISO 8601, or from Unix time in seconds, milliseconds or microseconds."""
    try:
        seconds = float(str(value))
    except ValueError:
        try:
            found = datetime.fromisoformat(str(value).strip().upper())
        except ValueError:
            return None
        # Go writes a missing time as the year 1.
        return found.replace(tzinfo=found.tzinfo or UTC) if 1000 < found.year < 9999 else None
    for per_second in (1, 10**3, 10**6):
        if 0 < seconds / per_second < _LAST_SECOND:
            return datetime.fromtimestamp(seconds / per_second, UTC)
    return None


def partial_date(*texts: str) -> str:
    """The fullest date among the likes of "2019/03/07/", "2019 Mar-Apr" and "March 7, 2019", or "" for none."""
    return max((_partial_date(text[:100].lower()) for text in texts), key=len)


def _partial_date(text: str) -> str:
    if not (year := _YEAR.search(text)):
        return ""
    parts = [int(year[0])]
    if name := _MONTH_NAME.search(text):
        # In "2019 Nov-Dec 15" the day is the second month's.
        until_next = _MONTH_NAME.search(text, name.end())
        days = _DAY.findall(text[: until_next.start() if until_next else None])
        parts += [MONTHS.index(name[1]) + 1, *map(int, days[:1])]
    elif figures := _MONTH_AND_DAY.match(text, year.end()):
        parts += [int(part) for part in figures.groups() if part]
    for size in (3, 2):
        with suppress(ValueError):
            return date(*[*parts[:size], 1, 1][:3]).isoformat()[: 1 + 3 * min(size, len(parts))]
    return year[0]


def start_of(partial: str) -> datetime | None:
    """What a partial date is sorted by."""
    return moment(f"{partial}-01-01"[:10]) if partial else None
