"""Picks that stand in for a private copy of their story, wherever that copy may not go.

Their `picked` is 2. So the inbox, the daily limits and the learner, which ask for 1, count the story once.
"""

from collections.abc import Sequence

from filterd.model import Decision
from filterd.store.database import Queries
from filterd.store.decisions import Decisions

_STORY = "SELECT c.id FROM items i, items c WHERE i.id = d.item AND (c.id = i.story OR c.story = i.story)"
_ORIGINAL = (
    f"SELECT 1 FROM decisions o WHERE o.item IN ({_STORY}) AND o.interest = d.interest AND o.picked = 1"
)


class Substitutes(Queries):
    def add(self, picks: Sequence[Decision], now: float) -> None:
        if not picks:
            return
        Decisions(self._db).add(picks, now)
        self._db.run_many(
            "UPDATE decisions SET picked = 2 WHERE item = ? AND interest = ?",
            [(pick.item, pick.interest) for pick in picks],
        )

    def release(self, now: float) -> list[Decision]:
        """Those whose original no daily limit is holding back. They take no place of their own."""
        return self._db.records(
            Decision,
            "UPDATE decisions AS d SET released = ? WHERE picked = 2 AND released IS NULL AND NOT from_backlog "
            f"AND NOT withdrawn AND NOT EXISTS ({_ORIGINAL} "
            "AND o.released IS NULL AND NOT o.from_backlog AND NOT o.withdrawn) "
            "RETURNING item, interest, probability, picked",
            [now],
        )

    def originals(self, item: int) -> list[tuple[int, int]]:
        """Item and interest, of the earlier picks and verdicts that this item stands in for."""
        earlier = f"d.item = ?1 AND d.picked = 2 AND o.interest = d.interest AND o.item IN ({_STORY}) AND o.item < ?1"
        return self._db.tuples(
            f"SELECT o.item, o.interest FROM decisions d, decisions o WHERE {earlier} AND o.picked "
            f"UNION SELECT o.item, o.interest FROM decisions d, verdicts o WHERE {earlier}",
            [item],
        )

    def drop_orphans(self, interest: int) -> None:
        """Those whose pick from the backlog has lost its place."""
        self._db.run(
            "DELETE FROM decisions AS d WHERE interest = ? AND picked = 2 AND from_backlog "
            f"AND NOT EXISTS ({_ORIGINAL})",
            [interest],
        )

    def take_over(self) -> None:
        """After items were erased, the first substitute of each lost pick is the pick."""
        rows = self._db.rows("SELECT item, interest FROM decisions WHERE picked = 2 ORDER BY item")
        self._db.run_many(
            f"UPDATE decisions AS d SET picked = 1 WHERE item = ? AND interest = ? AND NOT EXISTS ({_ORIGINAL})",
            map(tuple, rows),
        )
