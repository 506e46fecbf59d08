"""Who sends the user mail, and whom the user writes to."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from filterd.api import Envelope, Item
from filterd.model import Stored
from filterd.store.database import EACH, Queries, listed
from filterd.store.marks import Marks, digest
from filterd.text.kinds import READ, Shape, shape_of

_FLAGS = ("bulk", "mailing_list", "names_user", "to_user", "is_reply", "transactional", "seen")
MOVED_TO_LATER = (
    "SELECT 1 FROM deliveries WHERE item = i.id AND interests = '[]' AND state = 'done' "
    "AND json_extract(journal, '$.action') IS NOT NULL"
)
"""Finds a row if the item `i` is in Later."""
POSTED, STARRED, FOLLOWED, MUTED = 1, 2, 4, 8
"""The bits of a thread's `joined`."""
WANTED = POSTED | STARRED | FOLLOWED
_SERIAL = re.compile(r"\d[a-z]+\d|[-+=]\d{5}")
"""Digits among letters, or a long number as a tag. A person only adds a number to their name."""
_DRAGGED = (
    "SELECT 1 FROM choices WHERE source = i.source AND sender IN (e.sender, e.list) AND place = 'later'"
)


class Header(NamedTuple):
    sender: str
    """As `sender_of` gives it."""
    list: str | None
    envelope: Envelope
    """Without its IDs."""


class Earlier(NamedTuple):
    item: int
    form: int | None
    has_left: bool
    """filterd has taken it out of the inbox."""


@dataclass(frozen=True, kw_only=True)
class Volume:
    """What one sender has sent to one account."""

    source: int
    sender: str
    """An address, or the ID of a list that several people write to."""
    name: str | None = None
    bulk: bool = False
    messages: int = 0
    opened: int = 0
    picks: int = 0
    later: int = 0
    """How many filterd moved to Later."""
    answered: bool = False
    """The user has written to the sender, posted in or starred one of its threads, or had a personal reply."""
    unsubscribe: str | None = None
    item: int = 0
    """One of the messages."""


def address_of(item: Item) -> str:
    return next(iter(item.facets.get("sender", ())), "").lower()


def sender_of(item: Item) -> str:
    """Its address. Some mailers make one up for each issue, and then only the name and the domain last."""
    local, _, domain = (address := address_of(item)).rpartition("@")
    name = " ".join(re.findall(r"\w+", (item.author or "").rpartition("<")[0].lower()))
    digits = sum(map(str.isdigit, local))
    is_made_up = digits >= 3 and (_SERIAL.search(local) or (digits >= 5 and len(local) >= 16))
    return f"{name} *@{domain}" if name and is_made_up else address


class SenderRecords(Queries):
    def add(self, number: int, item: Item, envelope: Envelope) -> None:
        mailing_list = next(iter(item.facets.get("list", ())), None)
        values = {name: getattr(envelope, name) for name in (*_FLAGS, "form", "unsubscribe")}
        values |= {"item": number, "sender": sender_of(item), "list": mailing_list}
        values |= {
            "ids": listed(map(digest, envelope.thread_ids)),
            "recipients": listed(map(digest, envelope.recipients)),
        }
        self._db.run(
            f"INSERT OR REPLACE INTO envelopes ({', '.join(values)}) VALUES (:{', :'.join(values)})", values
        )

    def header(self, item: int) -> Header | None:
        """None if an earlier format stored only a part of it."""
        for row in self._db.rows(
            "SELECT *, json_array_length(recipients) > 1 AS several, EXISTS (SELECT 1 FROM json_each(recipients) j "
            "CROSS JOIN marks m ON m.key = j.value AND mark = 'own') AS to_own "
            "FROM envelopes WHERE item = ? AND ids NOT NULL",
            [item],
        ):
            flags: dict[str, Any] = {name: bool(row[name]) for name in _FLAGS}
            # The user's address may have become known only after the message was read.
            if row["to_own"] and not row["to_user"]:
                flags |= {"to_user": True, "names_user": bool(row["several"] or row["is_reply"])}
            return Header(row["sender"], row["list"], Envelope(form=row["form"], **flags))
        return None

    def earlier_from(self, sender: str, stored: Stored, within: float, at_most: int) -> list[Earlier]:
        """The sender's messages of so many seconds before this one: the last that left the inbox, then the first.

        A backlog is read newest first and beside new mail, so numbers alone do not give the order.
        """
        return self._db.records(
            Earlier,
            "SELECT item, form, EXISTS (SELECT 1 FROM deliveries WHERE item = i.id AND state = 'done' "
            "AND json_extract(journal, '$.action') = 'move') AS has_left "
            "FROM envelopes CROSS JOIN items i ON i.id = item, items own "
            "WHERE sender = ? AND own.id = ? AND i.published > own.published - ? "
            "AND iif(own.backlog, i.backlog AND i.published < own.published, i.backlog OR i.id < own.id) "
            "ORDER BY iif(has_left, -i.published, i.published), iif(has_left, -item, item) LIMIT ?",
            [sender, stored.id, within, at_most],
        )

    def newest_from(self, sender: str, at_most: int) -> list[int]:
        return self._db.column(
            "SELECT item FROM envelopes WHERE sender = ? ORDER BY item DESC LIMIT ?", [sender, at_most]
        )

    def same_subject(self, sender: str, stored: Stored, among: int) -> list[int]:
        """The others that have this one's subject, among the sender's newest."""
        return self._db.column(
            f"SELECT id FROM items WHERE id IN {EACH} AND id != ? AND title = ?",
            [listed(self.newest_from(sender, among)), stored.id, stored.item.title],
        )

    def shapes(self, items: Iterable[int]) -> dict[int, Shape]:
        """From their whole texts, with the boilerplate by which a sender's mail is known."""
        rows = self._db.rows(
            f"SELECT item, form, substr(text, 1, ?) FROM envelopes JOIN bodies USING (item) WHERE item IN {EACH}",
            [READ, listed(items)],
        )
        return {item: shape_of(form, text) for item, form, text in rows}

    def is_shared(self, mailing_list: str | None) -> bool:
        """Whether several people write to it."""
        return bool(
            self._db.value("SELECT min(sender) < max(sender) FROM envelopes WHERE list = ?", [mailing_list])
        )

    def note_written(self, addresses: Iterable[str], source: int) -> None:
        self._db.run_many(
            "INSERT OR IGNORE INTO correspondents VALUES (?, 'written to', ?)",
            [(address.lower(), source) for address in addresses if address],
        )

    def was_written_to(self, address: str) -> bool:
        """After `forget`, only a hash of the address is left."""
        plain = self._db.value("SELECT 1 FROM correspondents WHERE address = ?", [address])
        return bool(plain) or "written to" in Marks(self._db).of(address)

    def sources_of(self, sender: str) -> list[int]:
        """The accounts that have mail of that address or list, or a choice for it."""
        return self._db.column(
            "SELECT source FROM envelopes JOIN items ON id = item WHERE sender = ?1 OR list = ?1 "
            "UNION SELECT source FROM choices WHERE sender = ?1",
            [sender],
        )

    def undelivered(self, sink: int, items: Iterable[int]) -> list[tuple[int, int, bool]]:
        """Those that have a thread and no delivery: number, thread, and whether it may be for Later.

        That is unpicked mail that is bulk, or whose sender the user has sent there. The guards decide the rest.
        """
        rows = self._db.rows(
            f"SELECT i.id, i.thread, (e.bulk OR EXISTS ({_DRAGGED})) AND NOT EXISTS (SELECT 1 FROM decisions "
            "WHERE item = i.id AND picked AND NOT withdrawn) FROM items i JOIN envelopes e ON e.item = i.id "
            f"WHERE i.id IN {EACH} AND i.thread NOT NULL "
            "AND NOT EXISTS (SELECT 1 FROM deliveries WHERE item = i.id AND sink = ?) ORDER BY i.published, i.id",
            [listed(items), sink],
        )
        return [(number, thread, bool(is_rest)) for number, thread, is_rest in rows]

    def volumes(self, published_since: float) -> list[Volume]:
        """The busiest first."""
        return self._volumes("i.published >= ?", published_since)

    def moved(self, since: float, until: float, sources: Iterable[int]) -> list[Volume]:
        """Counting only what went to Later in that time."""
        return self._volumes(
            "i.id IN (SELECT item FROM deliveries WHERE state = 'done' AND finished BETWEEN ? AND ?) "
            f"AND EXISTS ({MOVED_TO_LATER}) AND i.source IN {EACH}",
            since,
            until,
            listed(sources),
        )

    def _volumes(self, condition: str, *parameters: object) -> list[Volume]:
        # Beside max(), SQLite takes the other columns from that row: the newest with an address to unsubscribe.
        return self._db.records(
            Volume,
            f"""
            WITH recent AS MATERIALIZED (
                SELECT i.id, i.source, i.author, i.published, i.thread, e.*, EXISTS ({MOVED_TO_LATER}) AS later
                FROM envelopes e CROSS JOIN items i ON i.id = e.item WHERE {condition}
            ), shared AS (SELECT list FROM envelopes WHERE list NOT NULL GROUP BY list HAVING min(sender) < max(sender))
            SELECT source, iif(list IN shared, list, sender) AS sender, iif(list IN shared, NULL, author) AS name,
                count(*) AS messages, sum(later) AS later, sum(bulk) > 0 AS bulk, unsubscribe, item,
                max(published + 1e12 * (unsubscribe NOT NULL)) AS chosen,
                sum(seen OR EXISTS (SELECT 1 FROM states WHERE item = recent.id AND opened NOT NULL)) AS opened,
                sum(EXISTS (SELECT 1 FROM decisions WHERE picked AND item IN (
                    SELECT recent.id UNION ALL SELECT id FROM items WHERE roundup = recent.id
                ))) AS picks,
                sum(is_reply AND NOT bulk
                    OR EXISTS (SELECT 1 FROM threads WHERE id = recent.thread AND joined & {WANTED})
                    OR EXISTS (SELECT 1 FROM states WHERE item = recent.id AND saved NOT NULL)
                    OR coalesce(list NOT IN shared, 1)
                        AND EXISTS (SELECT 1 FROM correspondents WHERE address = recent.sender)) > 0 AS answered
            FROM recent GROUP BY 1, 2 ORDER BY messages DESC, 2
            """,
            parameters,
        )
