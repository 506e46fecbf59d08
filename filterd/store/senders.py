"""Who sends the user mail, and whom the user writes to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from filterd.api import Envelope, Item
from filterd.model import Stored
from filterd.store.database import EACH, Database, fields, listed
from filterd.store.marks import Mark, Marks, digest

Tie = Literal["written to", "kept"]
_FLAGS = ("bulk", "mailing_list", "names_user", "to_user", "is_reply", "transactional")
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
    def __init__(self, db: Database, marks: Marks) -> None:
        self._db = db
        self._marks = marks

    def add(self, number: int, item: Item, envelope: Envelope) -> None:
        sender, mailing_list = (next(iter(item.facets.get(name, ())), None) for name in ("sender", "list"))
        values = {name: getattr(envelope, name) for name in (*_FLAGS, "form", "unsubscribe")}
        values |= {"item": number, "sender": (sender or "").lower(), "list": mailing_list}
        values |= {"ids": listed(map(digest, envelope.thread_ids))}
        self._db.run(
            f"INSERT OR REPLACE INTO envelopes ({', '.join(values)}) VALUES (:{', :'.join(values)})", values
        )

    def envelope(self, item: int) -> tuple[str, Envelope] | None:
        """With its sender, and without its IDs. None if an earlier format stored only a part of it."""
        for row in self._db.rows("SELECT * FROM envelopes WHERE item = ? AND ids NOT NULL", [item]):
            flags: dict[str, Any] = {name: bool(row[name]) for name in _FLAGS}
            return row["sender"], Envelope(form=row["form"], **flags)
        return None

    def earlier_from(self, sender: str, stored: Stored, within: float, at_most: int) -> dict[int, int | None]:
        """The `Envelope.form` of the sender's messages that came in so many seconds before this one, by item.

        A backlog is read newest first and beside new mail, so numbers alone do not give the order.
        """
        return self._db.mapping(
            "SELECT item, form FROM envelopes CROSS JOIN items i ON i.id = item, items own "
            "WHERE sender = ? AND own.id = ? AND i.published > own.published - ? "
            "AND iif(own.backlog, i.backlog AND i.published < own.published, i.backlog OR i.id < own.id) "
            "ORDER BY item DESC LIMIT ?",
            [sender, stored.id, within, at_most],
        )

    def whole_texts(self, items: Iterable[int], length: int) -> dict[int, str]:
        """The start of each, with the boilerplate by which a sender's mail is known."""
        return self._db.mapping(
            f"SELECT item, substr(text, 1, ?) FROM bodies WHERE item IN {EACH}", [length, listed(items)]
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
        plain = self._db.run(
            "DELETE FROM correspondents WHERE address = ? AND tie = 'kept'", [address.lower()]
        )
        return bool(self._marks.remove("kept", address.lower()) or plain)

    def ties(self, address: str) -> set[Mark]:
        """After `forget`, only a hash of the address is left."""
        plain = self._db.column("SELECT tie FROM correspondents WHERE address = ?", [address])
        return {*plain, *self._marks.of(address)}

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
