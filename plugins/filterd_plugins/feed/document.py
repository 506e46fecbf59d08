"""A feed as read from any of its formats."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import urljoin

from filterd.api import FilterdError, Item
from filterd_plugins.feed.identity import Traits

PASSED_OVER = Item(id="")
"""Stands for an entry whose digest is known, and which was therefore not read."""
_LONGEST_BASE = 2000
_LONGEST_NAMES = 1000
_BETWEEN_NAMES = re.compile(", | and | & ")


class NotAFeed(FilterdError):
    pass


@dataclass(frozen=True)
class Document:
    title: str
    entries: list[Item]
    """Their `id` is the feed's own, which may be empty, repeated or fickle."""
    update_period: timedelta | None = None
    cut_off: bool = False
    digests: Sequence[str] = ()
    """Of each entry as it is written."""
    traits: Sequence[Traits] = ()
    """Those of the entries, if they have been worked out."""


def digest(entry: str) -> str:
    return hashlib.blake2b(entry.encode(errors="replace"), digest_size=8).hexdigest()


def is_json(body: bytes) -> bool:
    return body.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] in (b"{", b"[")


def resolved(link: str, base: str) -> str | None:
    link = link.strip()
    with suppress(ValueError):
        if link and not link.startswith(("http://", "https://")):
            return urljoin(base[:_LONGEST_BASE], link)
    return link or None


def names(people: Iterable[str]) -> str | None:
    """Each once, since a feed may name its author in two ways."""
    distinct: list[str] = []
    named: set[str] = set()
    for name in filter(None, map(str.strip, people)):
        if not named >= (its_names := set(_BETWEEN_NAMES.split(" ".join(name.casefold().split())))):
            distinct.append(name)
            named |= its_names
    return ", ".join(distinct)[:_LONGEST_NAMES] or None
