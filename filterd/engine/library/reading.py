"""Listing, searching and explaining what is stored."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from filterd.api import Pick, UsageError
from filterd.engine.core import Core
from filterd.model import DAY, INBOX_DAYS, Entry, Interest, Stored

if TYPE_CHECKING:
    from filterd.engine.scoring.explaining import Explanation, Word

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
        self._core.catch_up()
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
        from filterd.engine.scoring.explaining import explain

        interests = [self._core.interest(interest)] if interest else self._store.interests.all()
        return explain(self._core, self._core.item(number), interests)

    def standings(self, stored: Stored) -> dict[str, float]:
        """The item's probability by interest: those that picked it first, then the likeliest."""
        profiles = self._core.profiles
        row = profiles.weigh(list(self._store.counts.of([stored.id]).values()))
        pickers = {each.interest for each in self._store.decisions.of_story(stored.story) if each.picked}
        scored = [
            (each.id in pickers, profiles.probabilities(each, row)[0], each.name)
            for each in self._store.interests.all()
        ]
        return {name: probability for _, probability, name in sorted(scored, reverse=True)}

    def word_forms(self, stored: Stored, words: Sequence[Word]) -> dict[str, float]:
        """The weights of the words, for each form that they take in the item."""
        weights = {each.word: each.weight for each in words}
        return {form: weights[word] for form, word in self._core.analyser.forms(stored.item, weights).items()}

    def openings(self, numbers: Sequence[int]) -> dict[int, str]:
        return self._store.items.openings(numbers)

    def public_picks(self, interest: Interest, limit: int) -> list[Pick]:
        """The newest that no daily limit holds back, without mail."""
        from filterd.engine.hosting.picks import make_pick

        return [
            make_pick(self._core, self._core.item(each.item), [interest], each.probability)
            for each in self._store.decisions.public_picks(interest.id, limit)
        ]
