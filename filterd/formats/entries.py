"""What the readers of all formats return."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice

from filterd.api import Enclosure, Item, UsageError
from filterd.kit.urls import is_web
from filterd.model import as_label

MAX_ENTRIES = 200_000
_LAST_SECOND = 10**11


@dataclass(frozen=True)
class Imported:
    item: Item
    """It has no ID until the whole file is read."""
    saved: datetime | None
    is_bookmark: bool = False
    """Its title and text are then the user's to choose, and its date is not that of publication."""


@dataclass(frozen=True)
class Skipped:
    entry: str
    """Lets the user find it in the file: its title, address or line."""
    reason: str


def refuse_too_many(signs: Iterable[object]) -> None:
    """Takes one cheap sign of each entry, so that the file need not be parsed first."""
    if any(True for _ in islice(signs, MAX_ENTRIES, None)):
        raise UsageError(f"A file to import has at most {MAX_ENTRIES:,} entries. Split it.")


def imported(
    place: str,
    *,
    title: str,
    url: str,
    text: str = "",
    html: str = "",
    author: str = "",
    tags: Iterable[str] = (),
    published: datetime | None = None,
    saved: datetime | None = None,
    publication: str = "",
    enclosures: Iterable[Enclosure] = (),
    is_bookmark: bool = False,
) -> Imported | Skipped:
    title, url = " ".join(title.split()), url.strip()
    if not (title or text.strip() or html.strip() or is_web(url)):
        return Skipped(place, "it has no title, text or web address")
    distinct = list(dict.fromkeys(filter(None, map(str.strip, tags))))
    item = Item(
        id="",
        title=title,
        text=text.strip(),
        html=html or None,
        url=url if is_web(url) else None,
        author=author or None,
        published=published or saved,
        facets={"tag": distinct} if distinct else {},
        enclosures=tuple(each for each in enclosures if is_web(each.url)),
        backlog=True,
        location={"publication": label} if (label := as_label(publication)) else {},
    )
    return Imported(item, saved or published, is_bookmark)


def moment(value: object) -> datetime | None:
    """From ISO 8601, or from Unix time in seconds, milliseconds or microseconds."""
    try:
        seconds = float(str(value))
    except ValueError:
        try:
            date = datetime.fromisoformat(str(value).strip().upper())
        except ValueError:
            return None
        # Go writes a missing time as the year 1.
        return date.replace(tzinfo=date.tzinfo or UTC) if 1000 < date.year < 9999 else None
    for per_second in (1, 10**3, 10**6):
        if 0 < seconds / per_second < _LAST_SECOND:
            return datetime.fromtimestamp(seconds / per_second, UTC)
    return None
