"""Muted queries. One with 0 `seconds` has ended, and stays only until what it hid has been decided on."""

from collections.abc import Iterable

from filterd.model import Mute
from filterd.store.database import EACH, Queries, listed


class Mutes(Queries):
    def all(self) -> list[Mute]:
        return self._db.records(Mute, "SELECT * FROM mutes ORDER BY id")

    def add(self, query: str, now: float, seconds: float | None) -> int:
        """Muting a query again sets how long it lasts from now on."""
        return self._db.number(
            "INSERT INTO mutes (query, added, seconds, after) SELECT ?1, ?2, ?3, coalesce(max(id), 0) "
            "FROM items WHERE true ON CONFLICT DO UPDATE SET added = ?2, seconds = ?3 RETURNING id",
            [query, now, seconds],
        )

    def end(self, number: int) -> None:
        self._db.run("UPDATE mutes SET seconds = 0 WHERE id = ?", [number])

    def drop(self, number: int) -> None:
        self._db.run("DELETE FROM mutes WHERE id = ? AND seconds = 0", [number])

    def hidden(self, mute: Mute, matching: Iterable[int]) -> int:
        """How many of the items that it matches have arrived since, or are picks that were withdrawn."""
        return self._db.number(
            f"SELECT count(*) FROM items i WHERE id IN {EACH} AND (id > ? AND NOT backlog AND NOT is_split "
            "OR EXISTS (SELECT 1 FROM decisions WHERE item = i.id AND picked = 1 AND withdrawn))",
            [listed(matching), mute.after],
        )

    def arrived_since(self, matching: Iterable[int], since: float) -> list[int]:
        return self._db.column(
            f"SELECT id FROM items WHERE id IN {EACH} AND arrived >= ? AND NOT backlog ORDER BY id",
            [listed(matching), since],
        )
