"""Dates as mail and feeds write them, and the time zones that they give by name."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from zoneinfo import ZoneInfo

# Hours east of UTC. The parsers know North America's. Of a name's several meanings, this has the commonest.
_ZONES = {
    -10: "HST",
    -9: "AKST",
    -8: "AKDT",
    -5: "COT PET",
    -4: "CLT VET",
    -3.5: "NST",
    -3: "ART BRT CLST UYT",
    -2.5: "NDT",
    -2: "BRST",
    0: "WET",
    1: "BST CET MET MEZ WAT WEST",
    2: "CAT CEDT CEST EET MESZ MEST SAST",
    3: "EAT EEST IDT MSK TRT",
    3.5: "IRST",
    4: "GST MSD",
    5: "PKT",
    5.5: "IST",
    5.75: "NPT",
    7: "ICT WIB",
    8: "AWST HKT MYT PHT SGT WITA",
    9: "JST KST WIT",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_MINUTES = {name: round(hours * 60) for hours, names in _ZONES.items() for name in names.split()}
_ZONE = re.compile(
    r"(?<=:\d\d)(?:\.\d++(?= ))? ?(?:(?:GMT|UTC) ?([+-])(\d\d?):?(\d\d)?\b|\(?([A-Z]{3,4})\b\)?)",
    re.IGNORECASE,
)
_PLACE = re.compile(r" ([A-Z]\w+(?:/[A-Z][\w-]+)+)$", re.ASCII)
_HALF_DAY = re.compile(r"(?<![\d:])(\d\d?)(:\d\d(?::\d\d)?) ?([ap])(?:m\b|\. ?m\.)", re.IGNORECASE)
_SPLIT_OFFSET = re.compile(r"(?<=:\d\d )([+-]\d\d):(\d\d)\b")
_LONGEST = 100


def mail_date(date: str) -> datetime | None:
    """RFC 5322's date, loosely: the month may come first, and the weekday be in any language."""
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(with_offset(date))
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def with_offset(date: str) -> str:
    """Date parsers read "8:30 CEST", "8:30 AM GMT+2" and "8:30 Europe/Oslo" as UTC. This gives them "+0200"."""
    date = _HALF_DAY.sub(_whole_day, " ".join(date[: 10 * _LONGEST].split())[:_LONGEST], count=1)
    if place := _PLACE.search(date):
        with suppress(ValueError, KeyError, OSError, OverflowError):
            local = parsedate_to_datetime(date[: place.start()])
            return f"{date[: place.start()]} {local.replace(tzinfo=ZoneInfo(place[1])):%z}"
    return _ZONE.sub(_offset, _SPLIT_OFFSET.sub(r"\1\2", date), count=1)


def _whole_day(found: re.Match[str]) -> str:
    return f"{int(found[1]) % 12 + 12 * (found[3] in 'pP'):02}{found[2]}"


def _offset(found: re.Match[str]) -> str:
    sign, hours, minutes, name = found.groups()
    if sign:
        return f" {sign}{hours:0>2}{minutes or '00'}"
    if (east := _MINUTES.get(name.upper())) is None:
        return found[0]
    return f" {'-' if east < 0 else '+'}{abs(east) // 60:02}{abs(east) % 60:02}"
