"""The hashed passages of each source's latest items, from which its boilerplate is learned."""

import struct
from collections.abc import Collection

from filterd.store.database import Queries


class RecentPassages(Queries):
    """A `voice` is the list or sender within a mailbox, and empty for other sources."""

    def of(self, source: int, voice: str) -> dict[int, tuple[int, ...]]:
        """By item."""
        rows = self._db.rows(
            "SELECT item, keys FROM passages WHERE source = ? AND voice = ?", [source, voice]
        )
        return {item: struct.unpack(f"<{len(keys) // 4}I", keys) for item, keys in rows}

    def add(self, source: int, voice: str, items: dict[int, Collection[int]], keep: int) -> None:
        self._db.run_many(
            "INSERT OR IGNORE INTO passages SELECT id, ?2, ?3, ?4 FROM items WHERE id = ?1",
            [(item, source, voice, struct.pack(f"<{len(keys)}I", *keys)) for item, keys in items.items()],
        )
        self._db.run(
            "DELETE FROM passages WHERE item IN (SELECT item FROM passages WHERE source = ? AND voice = ? "
            "ORDER BY item DESC LIMIT -1 OFFSET ?)",
            [source, voice, keep],
        )
