"""The dates of a feed's entries: ISO 8601 and RFC 5322 first, and dateparser only for what those do not fit.

feedparser is not asked, since it makes up the parts that it cannot read. A date without its day, month or
year is no date here.
"""

import calendar
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property

from filterd.kit.dates import with_offset

_TIME = r"\d\d?:\d\d(?::\d\d)?"
_TIME_OR_OFFSET = re.compile(rf"{_TIME}\S*| [+-]\d{{4}}")
_ISO = re.compile(r"\d{4}(-?)\d\d\1\d\d(?:[T ]\d|Z?$)")
_RFC = re.compile(
    rf"(?:\D{{2,12}}, ?|[a-z]{{3}} )?(?:\d\d?[ -][a-z]+\.?[ -]|[a-z]+ \d\d?,? )(?:\d\d|\d{{4}}),?"
    rf"(?: {_TIME}(?: ?[+-]\d{{4}}| [a-z]{{1,4}})?)?",
    re.IGNORECASE,
)
_UNIX = re.compile(r"(1\d{9})(?:\d{3})?")
_YEAR_FIRST = re.compile(r"(?<![\d:])(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d) ?[.,日일T]? ?")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])\.?")
_NUMBERED_MONTH = re.compile(r"(\d\d?) (\d\d?)[月월] (\d{4})")
_WEEKDAY = re.compile(r"^(?:\D{1,12}|T\d), ?(?=\d\d?\.? \D|\d{4})|^\D{1,12} (?=\d{4}-)| ?[(（]\D{1,40}[)）]")
_BEFORE_THE_TIME = re.compile(r"(?:,| [-–|@]| at)? ++(?=\d\d?:)")
_AFTER_THE_OFFSET = re.compile(r"(?<=[+-]\d{4}) [A-Z].*")
_YEAR_AFTER_THE_TIME = re.compile(rf"({_TIME} \S+) (\d{{4}})$")
_NO_MONTH = re.compile(r"\d{4}-(?!0[1-9]|1[0-2])\d\d-")
_YEAR_LEADS = re.compile(r"(?:zh|ja|ko|hu|lt|mn)\b.*")
_MONTH_FIRST = re.compile(rf"en(?:-(?:ph|ca))?|\w+-us|(?:fil|tl)\b.*|{_YEAR_LEADS.pattern}")
_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_MOST_FAILURES = 3
"""dateparser tries two hundred languages before it gives up, so it is not asked about many hopeless dates."""


class Dates:
    """Reads the dates of one feed. `written` gives them all in the feed's order, for when one is ambiguous."""

    def __init__(self, language: str = "", written: Callable[[], Iterable[str]] = tuple) -> None:
        self._language = language.strip().lower().replace("_", "-")
        self._written = written
        self._failures = 0

    def first(self, *dates: str) -> datetime | None:
        return next(filter(None, map(self._read, filter(None, dates))), None)

    def _read(self, date: str) -> datetime | None:
        if moment := _strictly(date := with_offset(date)):
            return moment
        found = _YEAR_LAST.search(date)
        if (
            found
            and _YEAR_LEADS.match(self._language)
            and len(found[4]) == 2
            and int(found[3]) <= 12 < int(found[1])
        ):
            date = f"{date[: found.start()]}20{date[found.start() :]}"
        elif found:
            day_first = _day_first(found)
            if day_first is None and (day_first := self._day_first) is None:
                # Where full stops are used, the day comes first.
                if found[2] != "." and int(found[1]) != int(found[3]):
                    return None
                day_first = True
            date = _year_first(found, day_first=day_first)
        date = _regular(date)
        return _strictly(date) or self._loosely(date)

    @cached_property
    def _day_first(self) -> bool | None:
        """By a date that can be read only one way, by the order of the entries, or else by the language."""
        dates = list(filter(None, (_YEAR_LAST.search(with_offset(each)) for each in self._written())))
        votes = [_day_first(each) for each in dates]
        if votes.count(True) != votes.count(False):
            return votes.count(True) > votes.count(False)
        readings = {way: [_calendar(each, day_first=way) for each in dates] for way in (True, False)}
        in_order = [way for way, days in readings.items() if sorted(days) in (days, days[::-1])]
        if len(in_order) == 1:
            return in_order[0]
        if any(each[2] == "." for each in dates):
            return True
        if self._language:
            return not _MONTH_FIRST.fullmatch(self._language)
        # A feed's entries are more likely to be days apart than months.
        months = {way: len({day[:2] for day in days}) for way, days in readings.items()}
        return None if months[True] == months[False] else months[True] < months[False]

    def _loosely(self, date: str) -> datetime | None:
        figures = [int(each) for each in re.findall(r"\d+", _TIME_OR_OFFSET.sub("", date))]
        if len(figures) < 2 or _NO_MONTH.match(date) or self._failures >= _MOST_FAILURES:
            return None
        # Imported late: it takes a fifth of a second and up to 50 MB, and few feeds need it.
        from dateparser import parse

        settings = {
            "PARSERS": ["absolute-time"],
            "STRICT_PARSING": True,
            "TIMEZONE": "UTC",
            "RETURN_AS_TIMEZONE_AWARE": True,
            **({"DATE_ORDER": "YMD"} if figures[0] > 31 else {}),
        }
        # The feed's language goes first, since "listopad" is October in Croatian and November in Polish.
        for languages in ([[self._language.partition("-")[0]]] if self._language else []) + [[]]:
            with suppress(ValueError, OverflowError):
                moment: datetime | None = parse(date, languages=languages, settings=settings)
                # Other years are of another calendar.
                if moment and 1900 < moment.year < 2200:
                    return moment.astimezone(UTC)
        self._failures += 1
        return None


def _day_first(found: re.Match[str]) -> bool | None:
    """If only one reading is a day of the calendar, or falls on the weekday that is named."""
    if max(int(found[1]), int(found[3])) > 12:
        return int(found[1]) > 12
    with suppress(ValueError):
        weekday = _DAYS.index(found.string[:3].lower())
        fits = [way for way in (True, False) if calendar.weekday(*_calendar(found, day_first=way)) == weekday]
        return fits[0] if len(fits) == 1 else None
    return None


def _calendar(found: re.Match[str], *, day_first: bool) -> tuple[int, int, int]:
    day, month = (found[1], found[3]) if day_first else (found[3], found[1])
    year = int(found[4])
    return year + (0 if year > 99 else 1900 if year > 68 else 2000), int(month), int(day)


def _year_first(found: re.Match[str], *, day_first: bool) -> str:
    day = "{}-{}-{}".format(*_calendar(found, day_first=day_first))
    return f"{found.string[: found.start()]}{day}{found.string[found.end() :]}"


def _regular(date: str) -> str:
    """With a date in figures as ISO 8601 writes it, and without the weekday and other remarks."""
    date = re.sub(r"^(\d{8})(\d{6})$", r"\1T\2", _NUMBERED_MONTH.sub(r"\3-\2-\1", date))
    date = _YEAR_FIRST.sub(lambda found: "{}-{:0>2}-{:0>2} ".format(*found.groups()), date, count=1)
    date = _WEEKDAY.sub("", _AFTER_THE_OFFSET.sub("", _YEAR_AFTER_THE_TIME.sub(r"\2 \1", date)))
    return _BEFORE_THE_TIME.sub(" ", date).strip()


def _strictly(date: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        if found := _UNIX.fullmatch(date):
            return datetime.fromtimestamp(int(found[1]), UTC)
        if _ISO.match(date):
            moment = datetime.fromisoformat(re.sub(r" (?=\d:)", " 0", re.sub(r" ?(?:Z|UTC?|GMT)$", "", date)))
        elif _RFC.fullmatch(date):
            moment = parsedate_to_datetime(date if ":" in date else f"{date} 00:00")
        else:
            return None
        return moment.replace(tzinfo=moment.tzinfo or UTC, microsecond=0).astimezone(UTC)
    return None
