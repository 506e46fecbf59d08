"""The items that feed apps see: each released pick once, and what is saved.

Apps store an item once, under the subscription that it came with. So a pick stays under the first interest that
released it (the likeliest, of several at once) for as long as that pick stands. If none stands, it is read.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from filterd.store.database import EACH, Database, listed

NO_INTEREST = 0
"""Stands for the interest of a saved item that is no pick."""

# Some apps keep what they have fetched until it is listed as read, so a withdrawn pick that was shown stays listed.
_RELEASED = """{0}.picked AND ({0}.released IS NOT NULL OR {0}.from_backlog)
    AND (NOT {0}.withdrawn OR EXISTS (SELECT 1 FROM states WHERE item = {0}.item AND shown IS NOT NULL))"""
_RANK = "({0}.rejected OR {0}.withdrawn, coalesce({0}.released, {0}.at), -{0}.probability, {0}.interest)"
_HAS = "EXISTS (SELECT 1 FROM states WHERE item = d.item AND {} IS NOT NULL)"
_PICKS = f"""
SELECT d.item, d.interest, coalesce(d.released, d.at) AS entered, 1 AS picked,
    d.rejected OR d.withdrawn OR {_HAS.format("cleared")} AS read,
    {_HAS.format("saved")} AS starred, {_HAS.format("shown")} AS shown,
    NOT EXISTS (
        SELECT 1 FROM decisions o WHERE o.item = d.item AND {_RANK.format("o")} < {_RANK.format("d")} AND {{o}}
    ) AS foremost
FROM decisions d WHERE {{d}}
"""
_OTHERS = f"""
SELECT m.item, coalesce(
        (SELECT max(interest) FROM verdicts v WHERE v.item = m.item AND v.relevant), {NO_INTEREST}
    ) AS interest,
    m.saved AS entered, 0 AS picked, 1 AS read, 1 AS starred, 1 AS shown, 1 AS foremost
FROM states m
WHERE m.saved IS NOT NULL AND NOT EXISTS (SELECT 1 FROM decisions o WHERE o.item = m.item AND {{o}})
"""
_SAVED = "SELECT item, saved AS entered, 1 AS starred FROM states INDEXED BY states_by_saved WHERE saved IS NOT NULL"
_ENTRY = "item, interest, entered, picked, read, starred, shown"
_NOT_MAIL = "NOT EXISTS (SELECT 1 FROM items INDEXED BY items_private WHERE id = e.item AND private)"

Place = tuple[float, int]
"""Where an entry stands in a stream: when it entered, and its item."""


@dataclass(frozen=True, kw_only=True)
class Stream:
    """Which entries to list. Every condition that is given must hold."""

    interest: int | None = None
    read: bool | None = None
    starred: bool | None = None
    since: float | None = None
    until: float | None = None
    """These two go by when the item entered the stream, so that one that is picked late is not missed."""


@dataclass(frozen=True, kw_only=True)
class StreamEntry:
    item: int
    interest: int
    entered: float
    picked: bool
    read: bool
    starred: bool
    shown: bool


class Streams:
    def __init__(self, db: Database, *, mail: bool) -> None:
        self._db = db
        self._visible = "true" if mail else _NOT_MAIL
        # SQLite runs subqueries in the order written. These rule out the fewest rows, so they come last.
        self._listed = f"foremost AND {self._visible}"
        # With mail, an app sees the picks themselves and needs none that stand in for them.
        released = _RELEASED + (" AND {0}.picked = 1" if mail else "")
        self._picks, self._others = (
            sql.format(d=released.format("d"), o=released.format("o")) for sql in (_PICKS, _OTHERS)
        )

    def places(
        self, stream: Stream, limit: int = -1, *, after: Place | None = None, oldest_first: bool = False
    ) -> list[Place]:
        """In order of entry, since some apps stop at the first item that they know. `after` ended the page before."""
        conditions = [
            ("interest = ?", stream.interest),
            ("read = ?", stream.read),
            ("starred = ?", stream.starred),
            ("entered >= ?", stream.since),
            ("entered < ?", stream.until),
        ]
        given = [(sql, value) for sql, value in conditions if value is not None]
        values = [value for _, value in given]
        clauses = [sql for sql, _ in given]
        if after:
            beyond = ">" if oldest_first else "<"
            clauses += [f"entered {beyond}= ?", f"(entered, item) {beyond} (?, ?)"]
            values += [after[0], *after]
        if stream == Stream(starred=True):
            # Apps ask for this at every sync. It is all that is saved, whether picked or not.
            parts, clauses = [_SAVED], [*clauses, self._visible]
        else:
            # This lets the few saved items drive the query, and not the many picks.
            shortcut = [f"item IN (SELECT item FROM ({_SAVED}))"] if stream.starred else []
            clauses = [*shortcut, *clauses, self._listed]
            # What is saved but was never picked is no news, so it comes only when it is asked for.
            asked = stream.starred or stream.interest == NO_INTEREST
            parts = [self._picks, self._others] if asked else [self._picks]
        selects = (f"SELECT entered, item FROM ({part}) e WHERE {' AND '.join(clauses)}" for part in parts)
        order = "entered, item" if oldest_first else "entered DESC, item DESC"
        return self._db.tuples(
            f"{' UNION ALL '.join(selects)} ORDER BY {order} LIMIT ?", [*values * len(parts), limit]
        )

    def entries(self, items: Iterable[int]) -> dict[int, StreamEntry]:
        """Items that are in no stream are left out."""
        where = f"item IN {EACH} AND {self._listed}"
        entries = self._db.records(
            StreamEntry,
            " UNION ALL ".join(
                f"SELECT {_ENTRY} FROM ({part}) e WHERE {where}" for part in (self._picks, self._others)
            ),
            [listed(items)] * 2,
        )
        return {entry.item: entry for entry in entries}

    def unread(self) -> dict[int, tuple[int, float]]:
        """By interest, how many picks are unread and when the latest entered."""
        rows = self._db.rows(
            f"SELECT interest, count(*), max(entered) FROM ({self._picks}) e WHERE NOT read AND {self._listed} GROUP BY 1"
        )
        return {interest: (count, latest) for interest, count, latest in rows}

    def any_without_interest(self) -> bool:
        return self._db.exists(
            f"SELECT 1 FROM ({self._others}) e WHERE interest = ? AND {self._visible} LIMIT 1",
            [NO_INTEREST],
        )

    def visible(self, items: Iterable[int]) -> list[int]:
        """Those that are stored, and that the app may know of."""
        return self._db.column(
            f"SELECT item FROM (SELECT id AS item FROM items) e WHERE item IN {EACH} AND {self._visible}",
            [listed(items)],
        )

    def overturned(self, items: Iterable[int]) -> set[int]:
        """Those that were judged relevant and then irrelevant, and that no interest still wants."""
        return self._db.distinct(
            "SELECT i.id FROM items i JOIN verdicts v ON v.story = coalesce(i.story, i.id) "
            f"WHERE i.id IN {EACH} AND v.interest IN (SELECT id FROM interests) GROUP BY i.id "
            "HAVING NOT max(v.relevant) AND max(EXISTS (SELECT 1 FROM judgments j WHERE j.item = i.id "
            "AND j.interest = v.interest AND j.relevant))",
            [listed(items)],
        )

    def repeated(self, stories: Iterable[int]) -> set[int]:
        """Those that have duplicates."""
        return self._db.distinct(f"SELECT story FROM items WHERE story IN {EACH}", [listed(stories)])

    def last_issued(self) -> int:
        """The highest number that any item has had, pruned ones included."""
        return self._db.number("SELECT seq FROM sqlite_sequence WHERE name = 'items'")
