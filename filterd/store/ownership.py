"""Which account an item belongs to, and whose mail a source or sink has handled."""

from collections.abc import Iterable

from filterd.store.database import EACH, Queries, listed


class Ownership(Queries):
    def handled_by(self, endpoint: int) -> set[str]:
        """The names of the accounts. A delivery that was dropped never came before its sink."""
        return self._db.distinct(
            "SELECT name FROM endpoints e WHERE id = ?1 "
            "AND EXISTS (SELECT 1 FROM items WHERE source = e.id AND private) "
            "UNION SELECT e.name FROM deliveries d LEFT JOIN items i ON i.id = d.item "
            "CROSS JOIN endpoints e ON e.id = coalesce(i.source, json_extract(d.pruned, '$.source')) "
            "WHERE d.sink = ?1 AND d.state != 'obsolete' AND coalesce(i.private, 1)",
            [endpoint],
        )

    def of_others(self, items: Iterable[int], source: int) -> set[int]:
        """Those that belong to another account than this source."""
        sql = f"SELECT id FROM items WHERE id IN {EACH} AND private AND source != ?"
        return self._db.distinct(sql, [listed(items), source])

    def delivered(self, sink: int, source: int) -> list[int]:
        """The source's items that the sink may have."""
        sql = "SELECT item FROM deliveries JOIN items i ON i.id = item WHERE sink = ? AND i.source = ?"
        return self._db.column(sql, [sink, source])

    def has_items(self, source: int) -> bool:
        return self._db.exists("SELECT 1 FROM items WHERE source = ? LIMIT 1", [source])
