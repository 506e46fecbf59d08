"""An entry's enclosures and its lead image."""

import html
import mimetypes
import re
from collections.abc import Iterable, Iterator
from typing import Any

from filterd.api import Enclosure
from filterd_plugins.feed.document import resolved

_MOST = 20
_PLAYER = re.compile(r"<(audio|video|source|iframe)\s([^<>]*+)", re.IGNORECASE)
_SOURCE = re.compile(r"""(?<![\w-])src\s*+=\s*+["']?([^\s"']++)""", re.IGNORECASE)
_TYPE = re.compile(r"""(?<![\w-])type\s*+=\s*+["']?(\w++/[\w.+-]++)""", re.IGNORECASE)


def enclosure(url: Any, kind: Any = None, size: Any = None, medium: Any = None) -> Enclosure:
    """From a feed's values, any of which may be missing or nonsense."""
    url = url.strip() if isinstance(url, str) else ""
    kind = kind.strip().lower() if isinstance(kind, str) and "/" in kind else None
    suffix = "." + url.partition("?")[0].rpartition(".")[2].lower()
    kind = (
        kind
        or mimetypes.types_map.get(suffix)
        or (f"{medium}/*" if medium in ("audio", "image", "video") else "")
    )
    number = re.fullmatch(r"[0-9]{1,15}", str(size).strip())
    return Enclosure(url=url, type=kind, size=int(number[0]) or None if number else None)


def sort_media(
    declared: Iterable[Enclosure], images: Iterable[Any], markup: str | None, base: str
) -> tuple[tuple[Enclosure, ...], str | None]:
    """The lead is the first picture among the files, or else the first of `images`, such as a thumbnail."""
    files: dict[str, Enclosure] = {}
    for each in (*declared, *_players(markup or "")):
        # WordPress lists the author's portrait with every post.
        if len(files) < _MOST and (url := resolved(each.url, base)) and "/avatar/" not in url:
            files.setdefault(url, Enclosure(url=url, type=each.type, size=each.size))
    pictures = [url for url, each in files.items() if each.type.startswith("image/")]
    offered = (resolved(each, base) for each in images if isinstance(each, str))
    lead = next(filter(None, (*pictures, *offered)), None)
    return tuple(each for url, each in files.items() if url != lead), lead


def _players(markup: str) -> Iterator[Enclosure]:
    """Those in the text, which sanitising takes out."""
    for tag, attributes in _PLAYER.findall(markup):
        if not (source := _SOURCE.search(attributes)):
            continue
        url, tag = html.unescape(source[1]), tag.lower()
        if tag != "iframe":
            yield enclosure(url, found[1] if (found := _TYPE.search(attributes)) else None, medium=tag)
        elif re.search("embed|player|video", url):
            yield Enclosure(url=url, type="text/html")
