"""Sources and sinks: their schedules, health, cursors and own state."""

from collections.abc import Callable, Mapping
from typing import Any

from filterd.model import Endpoint
from filterd.store.database import EACH, Queries, listed
from filterd.store.index import Index


class Endpoints(Queries):
    def get(self, number: int) -> Endpoint:
        return self._select("id = ?", number)[0]

    def of_item(self, item: int) -> Endpoint:
        return self._select("id = (SELECT source FROM items WHERE id = ?)", item)[0]

    def named(self, kind: str, name: str) -> Endpoint | None:
        return next(iter(self._select("kind = ? AND name = ?", kind, name)), None)

    def active(self, kind: str) -> list[Endpoint]:
        return self._select("active AND kind = ?", kind)

    def configured(self, kind: str) -> list[Endpoint]:
        return self._select("active AND options IS NULL AND kind = ?", kind)

    def feeds(self) -> list[Endpoint]:
        return self._select("active AND kind = 'source' AND type = 'feed'")

    def every(self, kind: str) -> list[Endpoint]:
        return self._select("kind = ?", kind)

    def due_sources(self, now: float) -> list[Endpoint]:
        # A try in the future means that the clock was set back.
        return self._select(
            "(due <= ?1 OR tried > ?1 + 60) AND +kind = 'source' AND active AND NOT gone",
            now,
        )

    def ensure(self, kind: str, name: str, plugin: str) -> Endpoint:
        """Create or revive. A revived source keeps its rows in `seen`, so that its old items do not return."""
        number = self._db.number(
            "INSERT INTO endpoints (kind, name, type) VALUES (?, ?, ?) "
            "ON CONFLICT DO UPDATE SET active = 1, type = excluded.type RETURNING id",
            [kind, name, plugin],
        )
        return self.get(number)

    def absorb(self, number: int, other: int) -> Callable[[], None]:
        """One feed takes over another's items, and what it knew of its entries. Gives the way back."""
        db, items = self._db, self._db.column("SELECT id FROM items WHERE source = ?", [other])
        self._hand_over(items, number)
        db.run("DELETE FROM notices WHERE endpoint = ?", [other])
        earlier = {}
        for table, column in (("seen", "source"), ("plugin_state", "endpoint"), ("endpoints", "id")):
            earlier[table] = db.rows(f"SELECT * FROM {table} WHERE {column} = ?", [other])
            db.run(f"UPDATE OR IGNORE {table} SET {column} = ? WHERE {column} = ?", [number, other])
            db.run(f"DELETE FROM {table} WHERE {column} = ?", [other])

        def part() -> None:
            with db.transaction():
                # Unless its address has been added again meanwhile.
                if not self.named("source", earlier["endpoints"][0]["name"]):
                    for table, rows in reversed(earlier.items()):
                        db.insert(f"INSERT INTO {table}", [tuple(row) for row in rows])
                    self._hand_over(items, other)

        return part

    def _hand_over(self, items: list[int], source: int) -> None:
        index = Index(self._db)
        items = self._db.column(f"SELECT id FROM items WHERE id IN {EACH}", [listed(items)])
        index.remove(items)
        for table, key in (("items", "id"), ("passages", "item")):
            self._db.run(f"UPDATE {table} SET source = ? WHERE {key} IN {EACH}", [source, listed(items)])
        index.add_stored(items)

    def discard_if_unused(self, number: int) -> None:
        self._db.run(
            "DELETE FROM endpoints WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM seen WHERE source = ?1) "
            "AND NOT EXISTS (SELECT 1 FROM plugin_state WHERE endpoint = ?1)",
            [number],
        )

    def reset(self, number: int) -> None:
        self.update(number, cursor={}, moved_to=None, backlog_read=False, progress=None, due=0, gone=False)
        self._db.set_meta(f"reset {number}", True)

    def was_reset(self, number: int) -> bool:
        return bool(self._db.meta(f"reset {number}"))

    def wake_configured(self) -> None:
        """After a start or reload the user may have mended something, so do not sit out a back-off."""
        self._db.run("UPDATE endpoints SET due = held_until, gone = 0 WHERE options IS NULL")

    def update(self, number: int, **values: Any) -> None:
        self._db.update("endpoints", {"id": number}, **values)

    def state(self, number: int, key: str) -> str | None:
        return self._db.value("SELECT value FROM plugin_state WHERE endpoint = ? AND key = ?", [number, key])

    def has_state(self, number: int) -> bool:
        return self._db.exists("SELECT 1 FROM plugin_state WHERE endpoint = ? LIMIT 1", [number])

    def set_state(self, number: int, values: Mapping[str, str | None]) -> None:
        with self._db.transaction():
            self._db.insert(
                "INSERT OR REPLACE INTO plugin_state",
                [(number, key, value) for key, value in values.items() if value is not None],
            )
            self._db.run_many(
                "DELETE FROM plugin_state WHERE endpoint = ? AND key = ?",
                [(number, key) for key, value in values.items() if value is None],
            )

    def _select(self, condition: str, *parameters: Any) -> list[Endpoint]:
        return self._db.records(
            Endpoint, f"SELECT * FROM endpoints WHERE {condition} ORDER BY +id", parameters
        )
