"""Adding, listing and removing mutes. While one lasts, `rules.ruling` applies it."""

from contextlib import suppress
from dataclasses import dataclass

from filterd.api import UsageError
from filterd.engine.catalog import Catalog
from filterd.engine.scoring.revising import Revising
from filterd.engine.scoring.unmuting import Unmuting
from filterd.model import Clock, Mute, Search
from filterd.query import QueryError, parse
from filterd.store.store import Store


@dataclass(frozen=True)
class Tally:
    mute: Mute
    hidden: int
    until: float | None
    """As nearly as can be told: see `Clock.ago`."""


@dataclass
class Mutes:
    _store: Store
    _clock: Clock
    _catalog: Catalog
    _revising: Revising
    _unmuting: Unmuting

    def all(self) -> list[Tally]:
        self._revising.follow()
        return [self._tally(mute) for mute in self._store.mutes.all() if mute.seconds != 0]

    def add(self, query: str, seconds: float | None = None) -> Tally:
        query = self._catalog.query(query)
        self._unmuting.expire()
        self._clock.note(used=True)
        same = next(
            (each.query for each in self._store.mutes.all() if parse(each.query) == parse(query)), query
        )
        number = self._store.mutes.add(same, self._clock(), seconds)
        self._revising.follow()
        return next(self._tally(each) for each in self._store.mutes.all() if each.id == number)

    def remove(self, name: str) -> Tally:
        """By its query, however that is spelled, or else by its ID."""
        mutes = self._store.mutes.all()
        found = [each for each in mutes if str(each.id) == name.strip()]
        with suppress(QueryError):
            found = [each for each in mutes if parse(each.query) == parse(name)] or found
        if not found:
            raise UsageError(f"There is no mute {name.strip()}. `filterd mute list` lists them.")
        tally = self._tally(found[0])
        self._store.mutes.end(found[0].id)
        self._revising.follow()
        return tally

    def _tally(self, mute: Mute) -> Tally:
        hidden = self._store.mutes.hidden(mute, self._store.search.numbers(Search(query=mute.query)))
        left = self._unmuting.left(mute)
        return Tally(mute, hidden, None if left is None else self._clock() + left)
