"""The outbox, which is also the journal of what the sinks did."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

from filterd.model import Delivery, DeliveryState
from filterd.store.database import Database, listed


class Deliveries:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, sink: int, item: int, interests: Sequence[int], probability: float, now: float) -> bool:
        """False if the sink has had this item before."""
        return bool(
            self._db.run(
                "INSERT OR IGNORE INTO deliveries (sink, item, interests, probability, created) "
                "VALUES (?, ?, ?, ?, ?)",
                [sink, item, listed(interests), probability, now],
            )
        )

    def exists(self, sink: int, item: int) -> bool:
        return bool(self._db.value("SELECT 1 FROM deliveries WHERE item = ? AND sink = ?", [item, sink]))

    def get(self, number: int) -> Delivery:
        return self._select("id = ?", number)[0]

    def of_item(self, item: int) -> list[Delivery]:
        return self._select("item = ?", item)

    def in_state(self, sink: int, state: DeliveryState, limit: int = -1) -> list[Delivery]:
        return self._select("state = ? AND sink = ? ORDER BY id LIMIT ?", state, sink, limit)

    def with_action(self, since: float) -> list[Delivery]:
        """Those that did something to the user's mail, newest first."""
        return self._select(
            "finished >= ? AND state IN ('done', 'reverting', 'reverted') "
            "AND json_extract(journal, '$.action') IS NOT NULL ORDER BY id DESC",
            since,
        )

    def queues(self) -> dict[tuple[int, DeliveryState], int]:
        """How many unfinished deliveries there are, by sink and state."""
        rows = self._db.rows(
            "SELECT sink, state, count(*) FROM deliveries WHERE state IN ('pending', 'parked', 'reverting') "
            "GROUP BY state, sink"
        )
        return {(sink, state): count for sink, state, count in rows}

    def set_journal(self, number: int, journal: Mapping[str, Any]) -> None:
        self._db.run("UPDATE deliveries SET journal = ? WHERE id = ?", [json.dumps(journal), number])

    def set_state(self, number: int, state: DeliveryState, now: float, error: str | None = None) -> None:
        self._db.run(
            "UPDATE deliveries SET state = ?1, finished = ?2, error = ?3, attempts = attempts + (?3 IS NOT NULL)"
            " WHERE id = ?4",
            [state, now, error, number],
        )

    def unpark(self, sink: int) -> None:
        self._db.run("UPDATE deliveries SET state = 'pending' WHERE state = 'parked' AND sink = ?", [sink])

    def _select(self, condition: str, *parameters: Any) -> list[Delivery]:
        return [
            _delivery(row) for row in self._db.rows(f"SELECT * FROM deliveries WHERE {condition}", parameters)
        ]


def _delivery(row: sqlite3.Row) -> Delivery:
    return Delivery(**dict(row) | {name: json.loads(row[name]) for name in ("interests", "journal")})
