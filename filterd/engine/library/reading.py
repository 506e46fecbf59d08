"""Listing, searching and explaining what is stored."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from filterd.api import Pick
from filterd.engine.catalog import Catalog
from filterd.engine.library.reasons import Reason, reasons_for
from filterd.engine.plugins.picks import Picks
from filterd.engine.scoring import GetScoring
from filterd.engine.scoring.deciding import NEAR_MISS
from filterd.engine.scoring.errors import FitError
from filterd.engine.scoring.revising import Revising
from filterd.engine.scoring.vocabulary import Vocabulary
from filterd.model import DAY, INBOX_DAYS, Clock, Entry, Interest, ReadingState, Search, StateName, Stored
from filterd.query import matches
from filterd.store.store import Store
from filterd.text import passages

if TYPE_CHECKING:
    from filterd.engine.scoring.explaining import Explanation, Word

_PAGE = 500


@dataclass
class Reading:
    _store: Store
    _clock: Clock
    _catalog: Catalog
    _vocabulary: Vocabulary
    _scoring: GetScoring
    _picks: Picks
    _revising: Revising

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
        self.catch_up()
        # Scores move on after an item has arrived, and a near miss may have ceased to be one.
        floors = (
            {each.id: NEAR_MISS * each.threshold for each in self._store.interests.all()}
            if near_misses
            else None
        )
        return self._store.decisions.entries(
            since=0 if everything else self._clock.ago(INBOX_DAYS * DAY),
            picked=not near_misses,
            interest=self._catalog.interest(interest).id if interest else None,
            open_only=not everything,
            newest_first=newest_first,
            limit=limit or -1,
            offset=offset,
            floors=floors,
        )

    def catch_up(self) -> None:
        """Refit what was judged or edited, and revise the waiting picks. It costs a few queries if nothing was."""
        if judged := self._store.interests.ahead_of_profiles():
            # The older scores will do. The daemon reports the trouble.
            with suppress(FitError):
                self._scoring().profiles.refresh(judged)
        self._revising.follow()

    def entries(self, numbers: Sequence[int]) -> list[Entry]:
        """Of these items, whatever has become of them."""
        return self._store.decisions.entries_of(numbers)

    def items(self, query: str = "", limit: int | None = None, before: int | None = None) -> Iterator[Stored]:
        """Newest first."""
        return self.find(self.search(query), limit, before=before)

    def search(
        self,
        query: str = "",
        *,
        interest: str | None = None,
        source: str | None = None,
        since: float | None = None,
        until: float | None = None,
        state: StateName | None = None,
    ) -> Search:
        """From what the user typed. `source` may also be a folder of feeds, or "feeds"."""
        if interest or state:
            self._revising.follow()
        return Search(
            query=self._catalog.query(query) if query.strip() else "",
            interest=self._catalog.interest(interest).id if interest else None,
            scope=[self._catalog.scope(source)] if source else (),
            since=since,
            until=until,
            state=state,
        )

    def find(
        self, search: Search, limit: int | None = None, *, before: int | None = None, offset: int = 0
    ) -> Iterator[Stored]:
        """Read a page at a time."""
        left = limit or float("inf")
        while left and (
            page := self._store.search.page(search, int(min(left, _PAGE)), before=before, offset=offset)
        ):
            yield from page
            left -= len(page)
            before, offset = (page[-1].id, 0) if search.order == "newest" else (before, offset + len(page))

    def saved(
        self, search: Search | None = None, limit: int | None = None, offset: int = 0
    ) -> Iterator[Stored]:
        """The last that was saved comes first."""
        return self.find(replace(search or Search(), order="saved"), limit, offset=offset)

    def history(
        self, search: Search | None = None, limit: int | None = None, offset: int = 0
    ) -> Iterator[Stored]:
        """What was opened, cleared, saved or judged, latest first."""
        return self.find(replace(search or Search(), order="changed"), limit, offset=offset)

    def states(self, numbers: Sequence[int]) -> dict[int, ReadingState]:
        return dict.fromkeys(numbers, ReadingState()) | self._store.states.of(numbers)

    def interests_of(self, numbers: Sequence[int]) -> dict[int, list[str]]:
        """The names of those that each item was judged relevant to or else, unless rejected, picked by."""
        return {number: [] for number in numbers} | self._store.decisions.interests_of(numbers)

    def item(self, number: int | str) -> Stored:
        """By its ID or its URL."""
        return self._catalog.item(number)

    def many(self, numbers: Sequence[int]) -> dict[int, Stored]:
        """Those that are not stored are left out."""
        return self._store.items.many(numbers)

    def same_story(self, stored: Stored) -> list[Stored]:
        return self._store.items.same_story(stored)

    def probabilities(self, interest: str, limit: int = 2000) -> dict[int, float]:
        """What the interest now makes of the newest items."""
        named, newest = self._catalog.interest(interest), dict(self._store.items.newest(limit))
        return self._scoring().profiles.scores([named], newest)[named.id]

    def why(
        self, number: int | str, interest: str | None = None, *, brief: bool = False
    ) -> list[Explanation]:
        interests = [self._catalog.interest(interest)] if interest else self._store.interests.all()
        self._revising.follow()
        return self._scoring().explainer.explain(self._catalog.item(number), interests, brief=brief)

    def reasons(self, stored: Stored, why: Explanation) -> list[Reason]:
        interest = self._catalog.interest(why.interest)
        return reasons_for(stored, interest, why, self._scoring().explainer.parts_met(stored, interest))

    def mutes_of(self, stored: Stored) -> list[str]:
        """The muted queries that it matches."""
        queries = (mute.query for mute in self._store.mutes.all() if mute.seconds != 0)
        return [query for query in queries if matches(query, stored.item, stored.source_names)]

    def standings(
        self, items: Sequence[Stored], *, judged_first: bool = False
    ) -> dict[int, dict[str, float]]:
        """Each item's probability by interest: those that picked it first, then the likeliest."""
        store, interests = self._store, self._store.interests.all()
        scores = self._scoring().profiles.scores(interests, [each.id for each in items]) if items else {}
        standings = {}
        for stored in items:
            verdicts = store.judgments.of_story(stored.story) if judged_first else []
            judged = {each.interest: 1 + each.relevant for each in verdicts}
            pickers = {each.interest for each in store.decisions.of_story(stored.story) if each.picked}
            ranks = [
                (judged.get(each.id, 0), each.id in pickers, scores[each.id].get(stored.id, 0), each.name)
                for each in interests
            ]
            standings[stored.id] = {
                name: probability for *_, probability, name in sorted(ranks, reverse=True)
            }
        return standings

    def word_forms(self, stored: Stored, words: Sequence[Word]) -> dict[str, float]:
        """The weights of the words, for each form that they take in the item."""
        weights = {each.word: each.weight for each in words}
        return {
            form: weights[word]
            for form, word in self._vocabulary.analyser.forms(stored.item, weights).items()
        }

    def openings(self, numbers: Sequence[int]) -> dict[int, str]:
        """A few lines of each for a preview: the passage that it was picked for, or else its opening."""
        words = self._store.decisions.words_of(numbers)
        texts = self._store.items.texts(numbers, passages.SEARCHED)
        return {number: passages.passage(text, words.get(number, "")) for number, text in texts.items()}

    def clippings(self, stored: Stored) -> list[Stored]:
        """The stories that a roundup was split into."""
        return self._store.items.clippings_of(stored.id)

    def public_picks(self, interest: Interest, limit: int) -> list[Pick]:
        """The newest that no daily limit holds back, without mail."""
        self._revising.follow()
        return [
            self._picks.make(self._catalog.item(each.item), [interest], each.probability)
            for each in self._store.decisions.public_picks(interest.id, limit)
        ]
