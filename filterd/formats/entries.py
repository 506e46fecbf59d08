"""What the readers of all formats return."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from filterd.api import Enclosure, Item, UsageError
from filterd.kit.urls import is_web
from filterd.model import as_label

MAX_ENTRIES = 200_000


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


@dataclass(frozen=True)
class Incomplete:
    """The file says that the user has more stars than it holds."""

    advice: str


Entry = Imported | Skipped | Incomplete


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
    # A time of saving is a positive Unix time.
    saved = saved or (published if published and published.timestamp() > 0 else None)
    return Imported(item, saved, is_bookmark)
