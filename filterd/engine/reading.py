"""Listing, searching and explaining what is stored."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from filterd.api import UsageError
from filterd.engine.core import Core
from filterd.model import DAY, INBOX_DAYS, Entry, Stored

if TYPE_CHECKING:
    from filterd.engine.explaining import Explanation

_PAGE = 500
_MAX_QUERY = 1000


class Reading:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store

    def inbox(
        self,
        interest: str | None = None,
        *,
        everything: bool = False,
        near_misses: bool = False,
        newest_first: bool = False,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Entry]:
        """`everything` adds the picks that are older, judged or done."""
        return self._store.decisions.entries(
            since=0 if everything else self._core.clock() - INBOX_DAYS * DAY,
            picked=not near_misses,
            interest=self._core.interest(interest).id if interest else None,
            open_only=not everything,
            newest_first=newest_first,
            limit=limit or -1,
            offset=offset,
        )

    def items(self, query: str = "", limit: int | None = None, before: int | None = None) -> Iterator[Stored]:
        """Newest first, read a page at a time."""
        if len(query) > _MAX_QUERY:
            raise UsageError(f"A search has at most {_MAX_QUERY} characters.")
        query = query.encode(errors="replace").decode().replace("\0", " ")
        left = limit or float("inf")
        while left and (page := self._store.items.search(query, int(min(left, _PAGE)), before)):
            yield from page
            left, before = left - len(page), page[-1].id

    def item(self, number: int) -> Stored:
        return self._core.item(number)

    def same_story(self, stored: Stored) -> list[Stored]:
        return self._store.items.same_story(stored)

    def probabilities(self, interest: str, limit: int = 2000) -> dict[int, float]:
        """What the interest now makes of the newest items."""
        profiles = self._core.profiles
        counts = self._store.counts.of(number for number, _ in self._store.items.newest(limit))
        scores = profiles.probabilities(self._core.interest(interest), profiles.weigh(list(counts.values())))
        return dict(zip(counts, scores, strict=True))

    def why(self, number: int, interest: str | None = None) -> list[Explanation]:
        from filterd.engine.explaining import explain

        interests = [self._core.interest(interest)] if interest else self._store.interests.all()
        return explain(self._core, self._core.item(number), interests)
