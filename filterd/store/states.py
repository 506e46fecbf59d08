"""What the reader did with each item: whether it was shown, opened, cleared and saved, and when."""

from collections.abc import Iterable
from typing import Literal

from filterd.model import ReadingState
from filterd.store.database import EACH, Queries, listed

Flag = Literal["shown", "opened", "cleared", "saved"]
Flags = dict[tuple[Flag, int], tuple[float | None, bool]]
"""By flag and item: when it was set, and whether by a judgment."""

_LIKED = "SELECT 1 FROM verdicts v WHERE v.relevant AND"
_STORY = "v.interest IN (SELECT id FROM interests) AND v.story = coalesce(i.story, i.id)"
_CAUSE = {
    "cleared": f"{_LIKED} {_STORY} UNION ALL {_LIKED} v.item IN (SELECT id FROM items WHERE thread = i.thread)",
    "saved": f"{_LIKED} {_STORY} AND v.item = i.id",
}
"""The judgments that give item `i` each flag."""
_FOLLOWING: tuple[Literal["cleared", "saved"], ...] = "cleared", "saved"


class ReadingStates(Queries):
    def of(self, items: Iterable[int]) -> dict[int, ReadingState]:
        """Items without any are left out."""
        rows = self._db.rows(
            f"SELECT item, shown, opened, cleared, saved, changed FROM states WHERE item IN {EACH}",
            [listed(items)],
        )
        return {row["item"]: ReadingState(**{key: row[key] for key in row.keys()[1:]}) for row in rows}

    def done_among(self, items: Iterable[int]) -> set[int]:
        """Those that are cleared, and not just by a judgment."""
        done = "cleared IS NOT NULL AND NOT cleared_by_judgment"
        return self._db.distinct(f"SELECT item FROM states WHERE item IN {EACH} AND {done}", [listed(items)])

    def flags(self, items: Iterable[int]) -> Flags:
        """Whether each is cleared and saved, in full."""
        rows = self._db.rows(
            "SELECT id, cleared, cleared_by_judgment, saved, saved_by_judgment "
            f"FROM items LEFT JOIN states ON item = id WHERE id IN {EACH}",
            [listed(items)],
        )
        return {
            (flag, row["id"]): (row[flag], bool(row[f"{flag}_by_judgment"]))
            for row in rows
            for flag in _FOLLOWING
        }

    def put_back(self, flags: Flags, at: float) -> None:
        for (flag, item), (time, by_judgment) in flags.items():
            self._db.update(
                "states", {"item": item}, changed=at, **{flag: time, f"{flag}_by_judgment": by_judgment}
            )

    def saved_items(self) -> frozenset[int]:
        return frozenset(self._db.column("SELECT item FROM states WHERE saved IS NOT NULL"))

    def set(self, flag: Flag, items: Iterable[int], at: float, *, by_judgment: bool = False) -> None:
        """An item that has the flag keeps its first time."""
        numbers = listed(items)
        changed = "changed" if flag == "shown" else "?2"
        with self._db.transaction():
            self._db.run(
                f"INSERT OR IGNORE INTO states (item) SELECT id FROM items WHERE id IN {EACH}", [numbers]
            )
            if flag in _CAUSE:
                # What the reader asked for outright outlasts any judgment.
                self._db.run(
                    f"UPDATE states SET {flag}_by_judgment = ? AND ({flag} IS NULL OR {flag}_by_judgment) "
                    f"WHERE item IN {EACH}",
                    [by_judgment, numbers],
                )
            self._db.run(
                f"UPDATE states SET {flag} = ?2, changed = {changed} "
                f"WHERE {flag} IS NULL AND item IN (SELECT value FROM json_each(?1))",
                [numbers, at],
            )

    def touch(self, items: Iterable[int], at: float) -> None:
        """They belong in the history, though no flag may have changed."""
        self._db.run(
            f"INSERT INTO states (item, changed) SELECT id, ? FROM items WHERE id IN {EACH} "
            "ON CONFLICT DO UPDATE SET changed = excluded.changed",
            [at, listed(items)],
        )

    def unset(self, flag: Literal["cleared", "saved"], items: Iterable[int], at: float) -> None:
        self._db.run(
            f"UPDATE states SET {flag} = NULL, {flag}_by_judgment = 0, changed = ? "
            f"WHERE {flag} IS NOT NULL AND item IN {EACH}",
            [at, listed(items)],
        )

    def follow_judgments(self, stories: Iterable[int], at: float) -> None:
        """While it stands, a relevant judgment saves its item and clears its story and its thread so far.

        An irrelevant one is for its interest alone, so it marks that interest's decisions and not the item.
        """
        numbers = listed(stories)
        for flag in _FOLLOWING:
            rows = self._db.rows(
                f"SELECT i.id, EXISTS ({_CAUSE[flag]}), m.{flag}_by_judgment "
                f"FROM items i LEFT JOIN states m ON m.item = i.id WHERE i.id IN {EACH} OR i.story IN {EACH} "
                f"OR i.thread IN (SELECT thread FROM items WHERE id IN {EACH})",
                [numbers] * 3,
            )
            self.set(flag, [item for item, judged, _ in rows if judged], at, by_judgment=True)
            self.unset(flag, [item for item, judged, followed in rows if followed and not judged], at)
