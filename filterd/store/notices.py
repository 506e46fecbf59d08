"""Standing warnings, each announced at most once."""

from dataclasses import dataclass

from filterd.store.database import EACH, Queries, listed

CORE = 0
"""The endpoint number of warnings about filterd itself."""


@dataclass(frozen=True)
class Warned:
    id: int
    endpoint: int
    key: str
    text: str
    at: float
    announced: bool
    about: str


class Notices(Queries):
    def set(self, endpoint: int, key: str, text: str | None, now: float) -> None:
        """None clears the warning."""
        where = "endpoint = ? AND key = ?"
        if text == self._db.value(f"SELECT text FROM notices WHERE {where}", [endpoint, key]):
            return
        if text is None:
            self._db.run(f"DELETE FROM notices WHERE {where}", [endpoint, key])
        else:
            self._db.run(
                "INSERT INTO notices (endpoint, key, text, at) VALUES (?, ?, ?, ?) "
                "ON CONFLICT DO UPDATE SET text = excluded.text",
                [endpoint, key, text, now],
            )

    def standing(self) -> list[Warned]:
        return self._db.records(
            Warned,
            "SELECT n.*, coalesce(e.title, e.name, 'filterd') AS about "
            "FROM notices n LEFT JOIN endpoints e ON e.id = n.endpoint "
            "WHERE e.active IS NOT 0 ORDER BY n.id",
        )

    def mark_announced(self, numbers: list[int]) -> None:
        self._db.run(f"UPDATE notices SET announced = 1 WHERE id IN {EACH}", [listed(numbers)])

    def newest_unannounced(self) -> int:
        return self._db.number("SELECT max(id) FROM notices WHERE NOT announced")

    def expire(self, before: float) -> None:
        """Drop old warnings. Those whose cause remains are raised again, except for failing sources."""
        self._db.run("DELETE FROM notices WHERE at < ? AND key != 'failing'", [before])
