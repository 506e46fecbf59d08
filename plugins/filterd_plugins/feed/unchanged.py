"""The entries that are written exactly as at the last poll, and so need not be read again."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime

from filterd.api import Item, State
from filterd_plugins.feed.document import Document
from filterd_plugins.feed.identity import Traits

_KEY = "entries"


class Unchanged:
    """Keeps, by each entry's digest, what it takes to weigh other entries against it and to pace the feed."""

    def __init__(self, state: State, listed: Iterable[str]) -> None:
        self._state = state
        stored = set(listed)
        kept = (stored and state.get(_KEY)) or {}
        self._rows = {digest: row for digest, row in kept.items() if (row[1] or row[0]) in stored}
        self.digests = set(self._rows)

    @property
    def ids(self) -> dict[Traits, str]:
        return {Traits.parse(row[0]): row[1] or row[0] for row in self._rows.values()}

    def filled_in(self, document: Document) -> Document:
        """The entries that were passed over get their traits, GUID, link and date back."""
        entries, traits = list(document.entries), list(document.traits)
        for place, digest in enumerate(document.digests):
            if row := self._rows.get(digest):
                its_traits, _, guid, url, date = row
                traits[place] = Traits.parse(its_traits)
                entries[place] = Item(id=guid, url=url, published=date and datetime.fromisoformat(date))
        return replace(document, entries=entries, traits=traits)

    def keep(self, document: Document, ids: Mapping[Traits, str]) -> None:
        rows = {}
        for digest, traits, entry in zip(document.digests, document.traits, document.entries, strict=False):
            if digest and traits in ids:
                edited = "" if ids[traits] == traits.id else ids[traits]
                date = entry.published and entry.published.isoformat()
                rows[digest] = [traits.id, edited, entry.id, entry.url, date]
        if rows != self._rows:
            self._state.set(_KEY, rows)
