"""Brings an item within the store's limits, and makes its HTML safe."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from filterd.api import Enclosure, FilterdError, Item
from filterd.engine.plugins.checking import LONGEST_URL, UNSTORABLE, checked
from filterd.kit.html import sanitise, to_text
from filterd.kit.urls import is_web, site_of, unwrapped
from filterd.system.workers import POOL

MAX_TEXT = 200_000
_MAX_LINE = 1000
_MAX_AUTHORS = 10_000
_MAX_FACET_VALUES = 20


def clean_all(items: Iterable[object], now: float) -> list[Item]:
    """For items from outside. One whose HTML passes the workers' cap does without it."""
    given = list(map(checked, items))
    return [
        tidy(replace(item, html=None), now) if isinstance(result, FilterdError) else result
        for item, result in zip(given, POOL.map(partial(tidy, now=now), given), strict=True)
    ]


def clean(item: object, now: float) -> Item:
    return tidy(checked(item), now)


def tidy(item: Item, now: float) -> Item:
    """For an item that has been `checked`."""
    url = _address(unwrapped(_address(item.url)))
    image, discussion = _address(item.image), _address(item.discussion)
    markup = UNSTORABLE.sub("", item.html or "")
    text = _text(item.text or (markup and to_text(markup)))
    topic_text = _text(item.topic_text or "")
    return replace(
        item,
        title=_line(item.title),
        text=text,
        topic_text=topic_text if topic_text and topic_text != text else None,
        html=_text(sanitise(markup, base=url or None), None) or None if markup else None,
        url=url if is_web(url) else None,
        author=_authors(item.author or "") or None,
        published=_believable(item, now),
        facets=_facets(item, url),
        enclosures=tuple(each for each in map(_enclosure, item.enclosures) if is_web(each.url)),
        image=image if is_web(image) else None,
        discussion=discussion if is_web(discussion) else None,
        boilerplate=_text(item.boilerplate),
    )


def _address(url: str | None) -> str:
    return _line(url, LONGEST_URL).replace(" ", "%20") if url else ""


def _enclosure(enclosure: Enclosure) -> Enclosure:
    size = enclosure.size if 0 < (enclosure.size or 0) < 10**15 else None
    return Enclosure(url=_address(enclosure.url), type=_line(enclosure.type, 100).lower(), size=size)


def _text(text: str, limit: int | None = MAX_TEXT) -> str:
    return UNSTORABLE.sub("", text[:limit].replace("\r\n", "\n").replace("\r", "\n")).strip()


def _line(text: str, limit: int = _MAX_LINE) -> str:
    return UNSTORABLE.sub("", " ".join(text[: 4 * limit].split()))[:limit]


def _authors(names: str) -> str:
    line = _line(names, _MAX_AUTHORS + 1)
    if len(line) <= _MAX_AUTHORS:
        return line
    whole = line[: _MAX_AUTHORS - len(" et al.")]
    return f"{whole.rsplit(';' if ';' in whole else ',', 1)[0]} et al."


def _believable(item: Item, now: float) -> datetime | None:
    """Programs write 1970 or the year 1 for a date that they lack. Only a reference means so old a date."""
    if item.published is None or (item.published.year < 1971 and "reference" not in item.location):
        return None
    return min(item.published, datetime.fromtimestamp(now, UTC))


def _facets(item: Item, url: str) -> dict[str, list[str]]:
    facets = {"site": [site_of(url)]} if is_web(url) else {}
    return facets | {
        name: list(map(_line, values[:_MAX_FACET_VALUES])) for name, values in item.facets.items()
    }
