"""Threads of mail. Messages that share a key are one thread, in whatever order they were read."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from filterd.store.database import EACH, Queries, listed
from filterd.store.marks import digest
from filterd.store.senders import FOLLOWED, MOVED_TO_LATER, MUTED, POSTED, STARRED, WANTED

Wish = Literal["follow", "mute"]
"""What the user has said outright of a thread. It comes before their judgments."""


@dataclass(frozen=True)
class Standing:
    """What the user has made of a thread."""

    joined: bool
    """They have posted in it."""
    starred: bool
    """They have starred a message of it while none was picked."""
    followed: list[int]
    """The interests that pick its replies, the last one chosen first."""
    rejected: set[int]
    wish: Wish | None


class Threads(Queries):
    def link(self, keys: Iterable[str]) -> int:
        """The thread that has any of these keys, or a new one. Threads that they connect become one."""
        return self.link_hashes(list(map(digest, keys)))

    def link_hashes(self, hashes: list[int]) -> int:
        known = self._db.column(
            f"SELECT DISTINCT thread FROM thread_keys WHERE key IN {EACH} ORDER BY 1", [listed(hashes)]
        )
        thread = known[0] if known else self._db.number("INSERT INTO threads DEFAULT VALUES RETURNING id")
        for other in known[1:]:
            self._db.run(
                "UPDATE threads SET joined = threads.joined | o.joined, interest = coalesce(threads.interest, o.interest) "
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
        self._db.run("UPDATE threads SET joined = joined | ? WHERE id = ?", [POSTED, thread])

    def star(self, thread: int, starred: bool) -> None:
        self._db.run(
            "UPDATE threads SET joined = iif(?1, joined | ?2, joined & ~?2) WHERE id = ?3",
            [starred, STARRED, thread],
        )

    def wish(self, thread: int, wish: Wish | None) -> None:
        bit = {"follow": FOLLOWED, "mute": MUTED, None: 0}[wish]
        self._db.run(
            "UPDATE threads SET joined = joined & ~? | ? WHERE id = ?", [FOLLOWED | MUTED, bit, thread]
        )
        # The waiting picks are brought in line with it.
        self._db.run("UPDATE interests SET followed = NULL")

    def wishes(self) -> dict[int, Wish]:
        rows = self._db.rows("SELECT id, joined FROM threads WHERE joined & ?", [FOLLOWED | MUTED])
        return {thread: wish for thread, joined in rows if (wish := _wish(joined))}

    def hashes(self, thread: int) -> list[int]:
        return self._db.column("SELECT key FROM thread_keys WHERE thread = ? ORDER BY key", [thread])

    def follow_for(self, thread: int, interest: int) -> None:
        """The interest of a thread that the user posted in or starred. Their judgments come before it."""
        self._db.run(
            "UPDATE threads SET interest = (SELECT id FROM interests WHERE id = ?) WHERE id = ?",
            [interest, thread],
        )

    def of(self, items: Iterable[int]) -> dict[int, int]:
        """By item. One that is no message is left out."""
        return self._db.mapping(
            f"SELECT id, thread FROM items WHERE id IN {EACH} AND thread NOT NULL", [listed(items)]
        )

    def judged_in(self, act: int) -> list[int]:
        return self._db.column(
            "SELECT DISTINCT thread FROM judgments JOIN items i ON i.id = item WHERE act = ? AND thread NOT NULL",
            [act],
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

    def missing(self) -> list[int]:
        """The picked or judged messages that format 1 stored, and that have no thread yet."""
        last = self._db.meta("unchecked items")
        return self._db.column(
            "SELECT id FROM items WHERE private AND thread IS NULL AND id IN ("
            "SELECT item FROM decisions WHERE picked AND item <= ?1 UNION SELECT item FROM judgments WHERE item <= ?1"
            ") AND json_extract(location, '$.hint[0]') = 'message-id'",
            [last],
        )

    def lacking(self, source: int, published_since: float) -> bool:
        """Whether the source has such mail of an earlier format, which kept too little of its header."""
        return self._db.exists(
            "SELECT 1 FROM items i WHERE source = ? AND private AND published >= ? AND roundup_title IS NULL "
            "AND NOT EXISTS (SELECT 1 FROM envelopes WHERE item = i.id AND ids NOT NULL) LIMIT 1",
            [source, published_since],
        )

    def standing(self, thread: int) -> Standing:
        joined, own = self._db.rows("SELECT joined, interest FROM threads WHERE id = ?", [thread])[0]
        rows = self._db.rows(
            "SELECT interest, relevant FROM verdicts WHERE item IN (SELECT id FROM items WHERE thread = ?) "
            "ORDER BY id DESC",
            [thread],
        )
        latest: dict[int, bool] = {}
        for interest, relevant in rows:
            latest.setdefault(interest, relevant)
        followed = [interest for interest, relevant in latest.items() if relevant]
        if joined & WANTED and own and not (followed or own in latest):
            followed = [own]
        rejected = {interest for interest, relevant in latest.items() if not relevant}
        if (wish := _wish(joined)) == "mute":
            followed, rejected = [], self._db.distinct("SELECT id FROM interests")
        elif wish and own:
            followed, rejected = list(dict.fromkeys([own, *followed])), rejected - {own}
        return Standing(bool(joined & POSTED), bool(joined & STARRED), followed, rejected, wish)

    def pickers(self, thread: int) -> list[int]:
        """The interests that picked any of its messages, likeliest first.

        A new interest's first picks move nothing, so one that is already in Later does not count.
        """
        return self._db.column(
            "SELECT d.interest FROM items i CROSS JOIN decisions d ON d.item = i.id WHERE i.thread = ? AND d.picked "
            f"AND NOT d.withdrawn AND (NOT d.from_backlog OR d.released NOT NULL OR NOT EXISTS ({MOVED_TO_LATER})) "
            "GROUP BY d.interest ORDER BY max(d.probability) DESC",
            [thread],
        )

    def has_rule(self, thread: int) -> bool:
        """Whether a pick of it stands by a rule, or because it is followed."""
        return self._db.exists(
            "SELECT 1 FROM items i CROSS JOIN decisions d ON d.item = i.id WHERE i.thread = ? AND d.picked "
            "AND d.rule NOT NULL AND NOT (d.withdrawn OR d.rejected)",
            [thread],
        )


def _wish(joined: int) -> Wish | None:
    """Of two threads that turn out to be one, the one that is followed has its way."""
    return "follow" if joined & FOLLOWED else "mute" if joined & MUTED else None
