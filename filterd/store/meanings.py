"""Embeddings of items and descriptions."""

from collections.abc import Iterable, Mapping

from filterd.store.database import EACH, Queries, listed


class Meanings(Queries):
    def add(self, model: str, embeddings: Mapping[int, bytes]) -> None:
        self._db.run_many(
            "INSERT OR REPLACE INTO meanings SELECT id, ?, ? FROM items WHERE id = ?",
            [(model, data, item) for item, data in embeddings.items()],
        )

    def missing(self, model: str, items: Iterable[int]) -> list[int]:
        return self._db.column(
            f"SELECT id FROM items WHERE id IN {EACH} "
            "AND NOT EXISTS (SELECT 1 FROM meanings WHERE item = id AND model = ?)",
            [listed(items), model],
        )

    def of_description(self, model: str, text: str) -> bytes | None:
        return self._db.value(
            "SELECT data FROM description_meanings WHERE model = ? AND text = ?", [model, text]
        )

    def add_description(self, model: str, text: str, data: bytes) -> None:
        """Only an interest's own is kept, and not each draft of a preview."""
        self._db.run(
            "INSERT OR IGNORE INTO description_meanings SELECT ?, description, ? FROM interests WHERE description = ?",
            [model, data, text],
        )
