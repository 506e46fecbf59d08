"""Deleting items, with all that was derived from them. Their rows in `seen` stay."""

from collections.abc import Callable, Iterator, Sequence

from filterd.model import EXAMPLE_FILES
from filterd.store.database import EACH, Queries, listed
from filterd.store.index import Index

_MERGED_PAGES = 500


class Pruning(Queries):
    def in_use(self, picked_since: float) -> set[int]:
        """Items that were judged or saved, were picked lately, or are on their way to a sink."""
        return self._db.distinct(
            "SELECT item FROM judgments UNION SELECT item FROM decisions WHERE picked = 1 AND at >= ? "
            "UNION SELECT item FROM deliveries WHERE state IN ('pending', 'parked', 'reverting', 'retracting') "
            "UNION SELECT item FROM states WHERE saved IS NOT NULL",
            [picked_since],
        )

    def first_and_last_arrival(self) -> list[float]:
        return self._db.column(
            "SELECT arrived FROM items WHERE id IN ((SELECT min(id) FROM items), (SELECT max(id) FROM items))"
        )

    def feed_items_before(self, arrived: float) -> list[int]:
        return self._db.column("SELECT id FROM items WHERE NOT private AND arrived < ?", [arrived])

    def bytes_used(self, *, private: bool) -> int:
        return self._db.number("SELECT total(size) FROM items WHERE private = ?", [private])

    def oldest(self, *, private: bool) -> Iterator[tuple[int, int]]:
        """Numbers and sizes. A mailbox's backlog is read newest first, so there the date decides."""
        age = "published" if private else "id"
        rows = self._db.rows(f"SELECT id, size FROM items WHERE private = ? ORDER BY {age}", [private])
        return ((number, size) for number, size in rows)

    def delete(self, items: Sequence[int]) -> int:
        """Spares any that has been judged or saved meanwhile. Returns how many went."""
        with self._db.transaction(durable=False):
            unjudged = self._db.column(
                f"SELECT id FROM items WHERE id IN {EACH} "
                "AND NOT EXISTS (SELECT 1 FROM judgments WHERE item = items.id) "
                "AND NOT EXISTS (SELECT 1 FROM states WHERE item = items.id AND saved IS NOT NULL)",
                [listed(items)],
            )
            self._db.counts.subtract(unjudged)
            Index(self._db).remove(unjudged)
            self._db.run(f"DELETE FROM items WHERE id IN {EACH}", [listed(unjudged)])
        return len(unjudged)

    def drop_unused_example_files(self) -> None:
        unused = self._db.column(
            "SELECT i.id FROM items i JOIN endpoints e ON e.id = i.source WHERE e.kind = 'source' AND e.name = ? "
            "AND NOT EXISTS (SELECT 1 FROM judgments WHERE item = i.id)",
            [EXAMPLE_FILES],
        )
        if unused:
            self._db.run(f"DELETE FROM states WHERE item IN {EACH}", [listed(unused)])
            self.delete(unused)

    def compact_search(self, should_stop: Callable[[], bool]) -> None:
        """Deleting only adds to the index, until its segments are merged. In steps, so that writers get a turn."""
        # A negative number of pages starts a merge of all segments, and a positive one goes on with it.
        pages = -_MERGED_PAGES
        while not should_stop():
            with self._db.transaction(durable=False):
                before = self._db.number("SELECT total_changes()")
                self._db.run("INSERT INTO search (search, rank) VALUES ('merge', ?)", [pages])
                if self._db.number("SELECT total_changes()") - before < 2:
                    return
            pages = _MERGED_PAGES

    def drop_traces(self, before: float) -> None:
        """Near misses, and the keys that find duplicates, serve only for a short time."""
        # A thread that the user posted in stays, since a reply may yet come.
        self._db.run(
            "DELETE FROM threads WHERE NOT joined AND id NOT IN (SELECT thread FROM items WHERE thread NOT NULL)"
        )
        self._db.run("DELETE FROM decisions WHERE picked = 0 AND at < ?", [before])
        self._db.run(
            "DELETE FROM story_keys WHERE item < (SELECT min(id) FROM items WHERE arrived >= ?)", [before]
        )

    def judged_of_source(self, source: int) -> int:
        return self._db.number(
            "SELECT count(*) FROM verdicts v JOIN items i ON i.id = v.item WHERE source = ?", [source]
        )
