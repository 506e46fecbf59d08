"""Finding stored items by their words, their address, or what became of them."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from filterd.model import Endpoint, Interest, Search, StateName, Stored
from filterd.query import parse
from filterd.query.tree import AllOf, AnyOf, Source
from filterd.store.database import Queries
from filterd.store.endpoints import Endpoints
from filterd.store.index import expression
from filterd.store.items import Items

_PICKED = "SELECT item FROM decisions WHERE picked = 1 AND NOT withdrawn AND interest IN (SELECT id FROM interests WHERE {})"
_JUDGED = "SELECT item FROM verdicts WHERE interest IN (SELECT id FROM interests WHERE {})"
_STATES: dict[StateName, str] = {
    "picked": f"i.id IN ({_PICKED})",
    "unread": f"i.id IN ({_PICKED} AND NOT rejected) AND m.cleared IS NULL",
    "relevant": f"i.id IN ({_JUDGED} AND relevant)",
    "irrelevant": f"i.id IN ({_JUDGED} AND NOT relevant)",
    "shown": "m.shown IS NOT NULL",
    "opened": "m.opened IS NOT NULL",
    "cleared": f"(m.cleared IS NOT NULL OR i.id IN ({_JUDGED} EXCEPT {_PICKED} AND NOT rejected))",
    "saved": "m.saved IS NOT NULL",
}


class ItemSearch(Queries):
    def page(self, search: Search, limit: int, *, before: int | None = None, offset: int = 0) -> list[Stored]:
        """`before` is an item's number."""
        numbers = self.numbers(search, limit, before=before, offset=offset)
        return list(filter(None, map(Items(self._db).many(numbers).get, numbers)))

    def numbers(
        self,
        search: Search,
        limit: int = -1,
        *,
        before: int | None = None,
        after: int | None = None,
        offset: int = 0,
    ) -> list[int]:
        parts = [parse(search.query)] if search.query else []
        parts += [AnyOf(tuple(map(Source, search.scope)))] if search.scope else []
        indexed = expression(AllOf(tuple(parts)), Endpoints(self._db).every("source")) if parts else None
        number = "search.rowid" if indexed else "i.id"
        conditions = [
            *_filters(search),
            (f"{number} < ?", before),
            (f"{number} > ?", after),
            ("search MATCH ?", indexed),
        ]
        given = [(sql, value) for sql, value in conditions if value is not None]
        clauses = [*(sql for sql, _ in given), *_belonging(search)]
        # CROSS JOIN has the index asked once, and not once for each item.
        return self._db.column(
            f"SELECT i.id FROM {'search CROSS JOIN items i ON i.id = search.rowid' if indexed else 'items i'} "
            f"LEFT JOIN states m ON m.item = i.id WHERE {' AND '.join(clauses) or 'true'} "
            f"ORDER BY {number if search.order == 'newest' else f'm.{search.order} DESC, m.item'} DESC "
            "LIMIT ? OFFSET ?",
            [*(value for _, value in given), limit, offset],
        )

    def matching(self, queries: Iterable[str], among: Collection[int]) -> set[int]:
        """Those of these items that match any of the queries."""
        after = min(among, default=0) - 1
        found = (self.numbers(Search(query=query), after=after) for query in (queries if among else ()))
        return set().union(*found).intersection(among)

    def watched(self, interest: Interest, among: Collection[int]) -> set[int]:
        """Those of these items that are in the interest's sources."""
        if not (scope := interest.options.sources) or not among:
            return set(among)
        return set(self.numbers(Search(scope=scope), after=min(among) - 1)).intersection(among)

    def reached(self, scope: Sequence[str], sources: Iterable[Endpoint]) -> list[Endpoint]:
        """Those that the scope takes in: whole or, as with a reader, by a feed or folder that their items name."""
        newest = "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid DESC LIMIT 1"
        carriers = {
            self._db.value(f"SELECT source FROM items WHERE id = ({newest})", [expression(Source(name), [])])
            for name in scope
        }
        return [each for each in sources if each.is_among(scope) or each.id in carriers]

    def within_must(self, interest: Interest, among: Collection[int]) -> set[int]:
        return self.matching([interest.options.must], among) if interest.options.must else set(among)

    def in_play(self, interest: Interest, among: Collection[int]) -> set[int]:
        """Those of these items that neither `must` nor a mute keeps from the interest's model."""
        return self.within_must(interest, among) - self.matching(interest.mutes, among)

    def addresses_with(self, part: str) -> dict[int, str]:
        """The URLs that hold this text, by item. Those that were saved or picked come first, then the newest."""
        return self._db.mapping(
            "SELECT id, url FROM items WHERE instr(url, ?) ORDER BY "
            "EXISTS (SELECT 1 FROM states WHERE item = id AND saved IS NOT NULL) DESC, "
            "EXISTS (SELECT 1 FROM decisions WHERE item = id AND picked) DESC, id DESC",
            [part],
        )


def _filters(search: Search) -> list[tuple[str, Any]]:
    return [
        ("i.published >= ?", search.since),
        ("i.published < ?", search.until),
        ("i.private = ?", search.private),
    ]


def _belonging(search: Search) -> list[str]:
    """The conditions on interest, state and order, which take no parameters."""
    which = "true" if search.interest is None else f"id = {search.interest:d}"
    clauses = [_STATES[search.state].format(which, which)] if search.state else []
    if search.interest is not None:
        clauses.append(f"i.id IN ({_PICKED} UNION {_JUDGED})".format(which, which))
    return clauses + ([] if search.order == "newest" else [f"m.{search.order} IS NOT NULL"])
