"""Threads of mail. Messages that share a key are one thread, in whatever order they were read."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from filterd.store.database import EACH, Database, listed


@dataclass(frozen=True)
class Standing:
    """What the user has made of a thread."""

    joined: bool
    """They have posted in it."""
    followed: list[int]
    """The interests that pick its replies, the last one chosen first."""
    rejected: set[int]
    muted: bool
    """One of its picks was rejected and no interest follows it, so none picks its replies."""

    def refuses(self, interest: int) -> bool:
        return self.muted or interest in self.rejected


class Threads:
    def __init__(self, db: Database) -> None:
        self._db = db

    def link(self, keys: Iterable[str]) -> int:
        """The thread that has any of these keys, or a new one. Threads that they connect become one."""
        hashes = [
            int.from_bytes(hashlib.blake2b(key.encode(errors="replace"), digest_size=8).digest(), signed=True)
            for key in keys
        ]
        known = self._db.column(
            f"SELECT DISTINCT thread FROM thread_keys WHERE key IN {EACH} ORDER BY 1", [listed(hashes)]
        )
        thread: int = known[0] if known else self._db.value("INSERT INTO threads DEFAULT VALUES RETURNING id")
        for other in known[1:]:
            self._db.run(
                "UPDATE threads SET joined = threads.joined OR o.joined, interest = coalesce(threads.interest, o.interest) "
                "FROM threads o WHERE threads.id = ? AND o.id = ?",
                [thread, other],
            )
            for table in ("items", "thread_keys"):
                self._db.run(f"UPDATE {table} SET thread = ? WHERE thread = ?", [thread, other])
            self._db.run("DELETE FROM threads WHERE id = ?", [other])
        self._db.run_many(
            "INSERT OR IGNORE INTO thread_keys VALUES (?, ?)", [(key, thread) for key in hashes]
        )
        return thread

    def put(self, item: int, thread: int) -> None:
        self._db.run("UPDATE items SET thread = ? WHERE id = ?", [thread, item])

    def join(self, thread: int) -> None:
        self._db.run("UPDATE threads SET joined = 1 WHERE id = ?", [thread])

    def follow_for(self, thread: int, interest: int) -> None:
        """The interest of a thread that the user posted in. Their judgments come before it."""
        self._db.run(
            "UPDATE threads SET interest = (SELECT id FROM interests WHERE id = ?) WHERE id = ?",
            [interest, thread],
        )

    def of(self, items: Iterable[int]) -> dict[int, int]:
        """By item. One that is no message is left out."""
        return self._db.mapping(
            f"SELECT id, thread FROM items WHERE id IN {EACH} AND thread NOT NULL", [listed(items)]
        )

    def members(self, thread: int) -> dict[int, bool]:
        """Its messages, oldest first, and whether each is backlog."""
        return self._db.mapping(
            "SELECT id, backlog FROM items WHERE thread = ? ORDER BY published, id", [thread]
        )

    def with_members(self, items: Iterable[int]) -> list[int]:
        """Those items, and the other messages of their threads."""
        return self._db.column(
            f"SELECT value FROM json_each(?) UNION SELECT id FROM items "
            f"WHERE thread IN (SELECT thread FROM items WHERE id IN {EACH})",
            [listed(items)] * 2,
        )

    def standing(self, thread: int) -> Standing:
        joined, own = self._db.rows("SELECT joined, interest FROM threads WHERE id = ?", [thread])[0]
        rows = self._db.rows(
            "SELECT v.interest, v.relevant, "
            "EXISTS (SELECT 1 FROM decisions WHERE item = v.item AND interest = v.interest AND picked) "
            "FROM verdicts v WHERE v.item IN (SELECT id FROM items WHERE thread = ?) ORDER BY v.id DESC",
            [thread],
        )
        latest: dict[int, tuple[bool, bool]] = {}
        for interest, relevant, picked in rows:
            latest.setdefault(interest, (relevant, picked))
        followed = [interest for interest, (relevant, _) in latest.items() if relevant]
        # Answering no to a question about an item that was not picked says nothing of other interests.
        muted = not followed and any(picked for _, picked in latest.values())
        if joined and own and not (followed or muted or own in latest):
            followed = [own]
        rejected = {interest for interest, (relevant, _) in latest.items() if not relevant}
        return Standing(bool(joined), followed, rejected, muted)

    def pickers(self, thread: int) -> list[int]:
        """The interests that picked any of its messages as they arrived, likeliest first."""
        return self._db.column(
            "SELECT d.interest FROM items i CROSS JOIN decisions d ON d.item = i.id WHERE i.thread = ? AND d.picked "
            "AND NOT d.withdrawn AND (NOT d.from_backlog OR d.released IS NOT NULL) "
            "GROUP BY d.interest ORDER BY max(d.probability) DESC",
            [thread],
        )
