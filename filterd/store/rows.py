"""An item in the form in which it is stored. The worker processes make it, so this imports little."""

import json
import zlib
from dataclasses import asdict
from typing import NamedTuple, Self

from filterd.api import Item
from filterd.query import tokens

_ROW_BYTES = 500


class Encoded(NamedTuple):
    """The columns that are not simply a field of the item."""

    facets: str
    location: str
    size: int
    html: bytes | None
    enclosures: str | None
    tokens: list[str]
    """For the search index."""

    @classmethod
    def of(cls, item: Item) -> Self:
        html = zlib.compress(item.html.encode(), 1) if item.html else None
        enclosures = json.dumps([asdict(each) for each in item.enclosures]) if item.enclosures else None
        facets, location = json.dumps(item.facets), json.dumps(item.location)
        return cls(facets, location, _size(item, html), html, enclosures, tokens.columns(item))


def _size(item: Item, html: bytes | None) -> int:
    """The term counts and the search index grow with the text, the counts only up to what is analysed."""
    text = len(item.text.encode())
    return int(
        _ROW_BYTES
        + 1.5 * text
        + min(0.9 * text, 6000)
        + len(item.topic_text or "")
        + len(item.boilerplate)
        + len(html or b"")
    )
