"""Who sends the user mail, and whom the user writes to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from filterd.api import Envelope, Item
from filterd.model import Stored
from filterd.store.database import EACH, Database, fields, listed

Tie = Literal["written to", "kept"]
MOVED_TO_LATER = (
    "SELECT 1 FROM deliveries WHERE item = i.id AND interests = '[]' AND state = 'done' "
    "AND json_extract(journal, '$.action') IS NOT NULL"
)
"""Finds a row if the item `i` is in Later."""


@dataclass(frozen=True, kw_only=True)
class BulkSender:
    sender: str
    """An address, or the ID of a list that several people write to."""
    name: str | None
    messages: int
    opened: int
    picks: int
    later: int
    """How many were moved out of the inbox unpicked."""
    kept: bool
    """The user took one of its messages back to the inbox, so they all stay there."""
    unsubscribe: str | None


class SenderRecords:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, number: int, item: Item, envelope: Envelope) -> None:
        sender, mailing_list = (next(iter(item.facets.get(name, ())), None) for name in ("sender", "list"))
        self._db.run(
            "INSERT OR REPLACE INTO envelopes VALUES (?, ?, ?, ?, ?, ?, ?)",
            [
                *(number, (sender or "").lower(), mailing_list, envelope.bulk),
                *(envelope.mailing_list, envelope.names_user, envelope.unsubscribe),
            ],
        )

    def envelope(self, item: int) -> tuple[str, Envelope] | None:
        """With its sender."""
        rows = self._db.rows(
            "SELECT sender, bulk, mailing_list, names_user FROM envelopes WHERE item = ?", [item]
        )
        for sender, bulk, mailing_list, names_user in rows:
            return sender, Envelope(
                bulk=bool(bulk), mailing_list=bool(mailing_list), names_user=bool(names_user)
            )
        return None

    def earlier_from(self, sender: str, stored: Stored, within: float, at_most: int) -> int:
        """How many of the sender's messages came in so many seconds before this one.

        A backlog is read newest first and beside new mail, so numbers alone do not give the order.
        """
        return int(
            self._db.value(
                "SELECT count(*) FROM (SELECT 1 FROM envelopes CROSS JOIN items i ON i.id = item, items own "
                "WHERE sender = ? AND own.id = ? AND i.published > own.published - ? "
                "AND iif(own.backlog, i.backlog AND i.published < own.published, i.backlog OR i.id < own.id) "
                "LIMIT ?)",
                [sender, stored.id, within, at_most],
            )
        )

    def tie(self, addresses: Iterable[str], tie: Tie, source: int) -> None:
        self._db.run_many(
            "INSERT OR IGNORE INTO correspondents VALUES (?, ?, ?)",
            [(address.lower(), tie, source) for address in addresses if address],
        )

    def keep_senders_of(self, items: Iterable[int]) -> None:
        self._db.run(
            "INSERT OR IGNORE INTO correspondents SELECT sender, 'kept', source FROM envelopes "
            f"JOIN items ON id = item WHERE item IN {EACH} AND sender != ''",
            [listed(items)],
        )

    def stop_keeping(self, address: str) -> bool:
        return bool(
            self._db.run("DELETE FROM correspondents WHERE address = ? AND tie = 'kept'", [address.lower()])
        )

    def ties(self, address: str) -> set[Tie]:
        return set(self._db.column("SELECT tie FROM correspondents WHERE address = ?", [address]))

    def undelivered(self, sink: int, items: Iterable[int]) -> list[tuple[int, int, bool]]:
        """Those that have a thread and no delivery: number, thread, and whether it is unpicked bulk mail."""
        rows = self._db.rows(
            "SELECT i.id, i.thread, e.bulk AND NOT EXISTS (SELECT 1 FROM decisions "
            "WHERE item = i.id AND picked AND NOT withdrawn) FROM items i JOIN envelopes e ON e.item = i.id "
            f"WHERE i.id IN {EACH} AND i.thread NOT NULL "
            "AND NOT EXISTS (SELECT 1 FROM deliveries WHERE item = i.id AND sink = ?) ORDER BY i.published, i.id",
            [listed(items), sink],
        )
        return [(number, thread, bool(is_rest)) for number, thread, is_rest in rows]

    def bulk(self, published_since: float) -> list[BulkSender]:
        """The busiest first."""
        return self._bulk("i.published >= ?", published_since)

    def moved(self, since: float, until: float, sources: Iterable[int]) -> list[BulkSender]:
        """Counting only what went to Later in that time."""
        return self._bulk(
            f"EXISTS ({MOVED_TO_LATER} AND finished BETWEEN ? AND ?) AND i.source IN {EACH}",
            since,
            until,
            listed(sources),
        )

    def _bulk(self, condition: str, *parameters: object) -> list[BulkSender]:
        rows = self._db.rows(
            f"""
            WITH recent AS MATERIALIZED (
                SELECT i.id, i.author, i.published, e.sender, e.list, e.unsubscribe, EXISTS ({MOVED_TO_LATER}) AS later
                FROM envelopes e CROSS JOIN items i ON i.id = e.item
                WHERE e.bulk AND {condition}
            ), shared AS (SELECT list FROM envelopes WHERE list NOT NULL GROUP BY list HAVING min(sender) < max(sender))
            SELECT iif(list IN shared, list, sender) AS sender, iif(list IN shared, NULL, author) AS name,
                count(*) AS messages, sum(later) AS later, unsubscribe,
                max(published + 1e12 * (unsubscribe NOT NULL)) AS chosen,
                sum(EXISTS (SELECT 1 FROM states WHERE item = recent.id AND opened NOT NULL)) AS opened,
                sum(EXISTS (SELECT 1 FROM decisions WHERE picked AND item IN (
                    SELECT recent.id UNION ALL SELECT id FROM items WHERE roundup = recent.id
                ))) AS picks,
                coalesce(list NOT IN shared, 1)
                    AND EXISTS (SELECT 1 FROM correspondents WHERE address = recent.sender AND tie = 'kept') AS kept
            FROM recent GROUP BY 1 ORDER BY messages DESC, 1
            """,
            parameters,
        )
        # Beside max(), SQLite takes the other columns from that row: the newest with an address to unsubscribe.
        return [BulkSender(**{k: v for k, v in fields(row, "kept").items() if k != "chosen"}) for row in rows]
