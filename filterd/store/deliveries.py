"""The outbox, which is also the journal of what the sinks did."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from filterd.model import Delivery, DeliveryState
from filterd.store.database import EACH, Queries, listed


class Deliveries(Queries):
    def add(self, sink: int, item: int, interests: Sequence[int], probability: float, now: float) -> None:
        """A sink has one delivery for each item. The interests that pick it later join that one."""
        earlier = next(iter(self._select("item = ? AND sink = ?", item, sink)), None)
        if earlier is None:
            self._db.run(
                "INSERT INTO deliveries (sink, item, interests, probability, created) VALUES (?, ?, ?, ?, ?)",
                [sink, item, listed(interests), probability, now],
            )
        elif joining := [interest for interest in interests if interest not in earlier.interests]:
            self._db.update(
                "deliveries", {"id": earlier.id}, interests=[*earlier.interests, *joining], widened=1
            )

    def reopen_widened(self, sink: int, *, done_too: bool) -> None:
        """Those that more interests have joined are owed again, if they were dropped before they began."""
        if self._db.value("SELECT 1 FROM deliveries WHERE widened AND sink = ?", [sink]):
            self._db.run(
                "UPDATE deliveries SET widened = 0, state = "
                "iif(state = 'obsolete' AND journal = '{}' OR state IN ('done', 'retracted') AND ?, 'pending', state) "
                "WHERE widened AND sink = ?",
                [done_too, sink],
            )

    def owed_sinks(self) -> set[int]:
        return self._db.distinct(
            "SELECT sink FROM deliveries WHERE state IN ('pending', 'reverting', 'retracting') "
            "UNION SELECT sink FROM deliveries WHERE widened"
        )

    def exists(self, sink: int, item: int) -> bool:
        return self._db.exists("SELECT 1 FROM deliveries WHERE item = ? AND sink = ?", [item, sink])

    def get(self, number: int) -> Delivery:
        return self._select("id = ?", number)[0]

    def of_item(self, item: int) -> list[Delivery]:
        return self._select("item = ?", item)

    def of_thread(self, sink: int, thread: int) -> list[Delivery]:
        return self._select("+sink = ? AND item IN (SELECT id FROM items WHERE thread = ?)", sink, thread)

    def redirect(self, delivery: Delivery) -> None:
        """Store where it is now bound for, with its state and journal."""
        changed = {name: getattr(delivery, name) for name in ("interests", "probability", "state", "journal")}
        self._db.update("deliveries", {"id": delivery.id}, **changed)

    def in_state(self, sink: int, state: DeliveryState, limit: int = -1) -> list[Delivery]:
        return self._select("state = ? AND sink = ? ORDER BY id LIMIT ?", state, sink, limit)

    def pending(self, sink: int, limit: int, *, retried: bool, after: int = 0) -> list[Delivery]:
        """Either those that have been parked before, or the others."""
        condition = "state = 'pending' AND sink = ? AND (attempts > 0) = ? AND id > ? ORDER BY id LIMIT ?"
        return self._select(condition, sink, retried, after, limit)

    def with_action(self, finished: Sequence[tuple[float, float]]) -> list[Delivery]:
        """Those that did something to the user's mail in one of those ranges of dates, newest first."""
        return self._select(
            "state IN ('done', 'reverting', 'reverted', 'retracting', 'retracted') AND EXISTS (SELECT 1 FROM "
            "json_each(?) WHERE finished BETWEEN json_extract(value, '$[0]') AND json_extract(value, '$[1]')) "
            "AND json_extract(journal, '$.action') IS NOT NULL ORDER BY id DESC",
            listed(finished),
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

    def outlive(self, items: Iterable[int]) -> None:
        """Before those items are pruned: what was done to them can still be undone afterwards.

        Not so a reader's entries that were marked read, of which there are a thousand a day.
        """
        self._db.run(
            "UPDATE deliveries SET pruned = (SELECT json_object('source', source, 'key', key, 'title', title) "
            f"FROM items WHERE id = item) WHERE item IN {EACH} AND state = 'done' "
            "AND json_extract(journal, '$.action') IS NOT NULL "
            "AND (interests != '[]' OR (SELECT private FROM items WHERE id = item))",
            [listed(items)],
        )

    def hand_over(self, number: int, sink: int) -> None:
        self._db.run("UPDATE deliveries SET sink = ? WHERE id = ?", [sink, number])

    def orphans(self, source: int) -> list[Delivery]:
        """Those that are to be undone in the source's mailbox, and whose sink has left the config."""
        return self._select(
            "state = 'reverting' AND sink IN (SELECT id FROM endpoints WHERE kind = 'sink' AND NOT active) AND "
            "coalesce((SELECT source FROM items WHERE id = item), json_extract(pruned, '$.source')) = ? ORDER BY id",
            source,
        )

    def unpark(self, sink: int) -> None:
        self._db.run("UPDATE deliveries SET state = 'pending' WHERE state = 'parked' AND sink = ?", [sink])

    def _select(self, condition: str, *parameters: Any) -> list[Delivery]:
        return self._db.records(Delivery, f"SELECT * FROM deliveries WHERE {condition}", parameters)
