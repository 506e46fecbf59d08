"""Items, their text, and the record of what each source has yielded."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from filterd.api import Enclosure, Item, Roundup
from filterd.model import EXAMPLE_FILES, IMPORTED, Stored, names_of_source
from filterd.store.database import EACH, Queries, listed
from filterd.store.index import Index
from filterd.store.marks import digest
from filterd.store.rows import Encoded

_SELECT = """
SELECT i.*, b.text, b.topic_text, b.html, b.boilerplate, b.enclosures, b.image, b.discussion,
    e.name AS source_name, coalesce(e.title, e.name) AS source_title, e.folder, e.type
FROM items i JOIN bodies b ON b.item = i.id JOIN endpoints e ON e.id = i.source
"""
_STORY_CANDIDATES = 8
FORGOTTEN = -1
"""The number under which an item is seen once the user has erased it."""


class Items(Queries):
    def add(self, source: int, items: Sequence[tuple[Item, Encoded]], now: float) -> range:
        """Within a transaction. Returns their numbers."""
        first = self._db.number("SELECT seq FROM sqlite_sequence WHERE name = 'items'") + 1
        numbers = range(first, first + len(items))
        numbered = [(number, *each) for number, each in zip(numbers, items, strict=True)]
        self._db.insert(
            "INSERT INTO items (id, source, key, title, author, url, published, arrived, facets, private,"
            " backlog, location, size)",
            [
                (
                    *(number, source, item.id, item.title, item.author, item.url),
                    *(item.published.timestamp() if item.published else now, now),
                    *(encoded.facets, item.private, bool(item.backlog), encoded.location, encoded.size),
                )
                for number, item, encoded in numbered
            ],
        )
        self._db.insert(
            "INSERT INTO bodies (item, text, topic_text, html, boilerplate, enclosures, image, discussion)",
            [
                (
                    *(number, item.text, item.topic_text, encoded.html),
                    *(item.boilerplate, encoded.enclosures, item.image, item.discussion),
                )
                for number, item, encoded in numbered
            ],
        )
        self.note_seen(source, {item.id: number for number, item, _ in numbered})
        Index(self._db).add(source, [(number, item, encoded.tokens) for number, item, encoded in numbered])
        return numbers

    def seen(self, source: int, keys: Iterable[str]) -> dict[str, int]:
        """The numbers of those keys that the source has yielded before, pruned items included."""
        return {key: item for key, item in self.sightings(source, keys).items() if item}

    def sightings(self, source: int, keys: Iterable[str]) -> dict[str, int]:
        """Like `seen`, with 0 for an item that was dealt with before a restore took it away."""
        by_hash = {digest(key): key for key in keys}
        rows = self._db.rows(
            f"SELECT key_hash, item FROM seen WHERE source = ? AND key_hash IN {EACH}",
            [source, listed(by_hash)],
        )
        return {by_hash[key_hash]: item for key_hash, item in rows}

    def note_seen(self, source: int, numbers: Mapping[str, int]) -> None:
        """Let a source's keys stand for items that another source brought."""
        self._db.insert(
            "INSERT OR REPLACE INTO seen",
            [(source, digest(key), number) for key, number in numbers.items()],
        )

    def addresses(self) -> dict[int, str]:
        """The URLs of all items that are not mail."""
        return self._db.mapping("SELECT id, url FROM items WHERE url IS NOT NULL AND NOT private")

    def readmit(self, source: int, keys: Iterable[str], *, forgotten_too: bool = True) -> None:
        """Let pruned items be stored again, as backlog, because the user is teaching with them."""
        self._db.run(
            f"UPDATE seen SET item = 0 WHERE source = ? AND key_hash IN {EACH} "
            f"AND NOT EXISTS (SELECT 1 FROM items WHERE id = seen.item) AND (? OR item != {FORGOTTEN})",
            [source, listed(map(digest, keys)), forgotten_too],
        )

    def texts(self, numbers: Iterable[int], length: int) -> dict[int, str]:
        """The start of what is learned from each."""
        return self._db.mapping(
            f"SELECT item, substr(coalesce(topic_text, text), 1, ?) FROM bodies WHERE item IN {EACH}",
            [length, listed(numbers)],
        )

    def set_roundup(self, clippings: Iterable[int], title: str, roundup: int | None = None) -> None:
        self._db.run(
            f"UPDATE items SET roundup = ?, roundup_title = ? WHERE id IN {EACH}",
            [roundup, title, listed(clippings)],
        )
        self._db.run("UPDATE items SET is_split = 1 WHERE id = ?", [roundup])

    def clippings_of(self, roundup: int) -> list[Stored]:
        rows = self._db.rows(f"{_SELECT} WHERE i.roundup = ? ORDER BY i.id", [roundup])
        return [_stored(row) for row in rows]

    def set_topic(self, number: int, item: Item) -> None:
        self._db.update("bodies", {"item": number}, topic_text=item.topic_text, boilerplate=item.boilerplate)

    def relocate(self, number: int, location: Mapping[str, Any]) -> None:
        self._db.run("UPDATE items SET location = ? WHERE id = ?", [json.dumps(location), number])

    def get(self, number: int) -> Stored | None:
        return self.many([number]).get(number)

    def key_of(self, number: int) -> str | None:
        return self._db.value("SELECT key FROM items WHERE id = ?", [number])

    def many(self, numbers: Iterable[int]) -> dict[int, Stored]:
        rows = self._db.rows(f"{_SELECT} WHERE i.id IN {EACH}", [listed(numbers)])
        return {row["id"]: _stored(row) for row in rows}

    def same_story(self, stored: Stored) -> list[Stored]:
        rows = self._db.rows(
            f"{_SELECT} WHERE (i.id = ?1 OR i.story = ?1) AND i.id != ?2 ORDER BY i.id LIMIT 50",
            [stored.story, stored.id],
        )
        return [_stored(row) for row in rows]

    def of_stories(self, numbers: Iterable[int]) -> list[int]:
        """Those items and their duplicates."""
        stories = f"(SELECT coalesce(story, id) FROM items WHERE id IN {EACH.replace('?', '?1')})"
        return self._db.column(
            f"SELECT id FROM items WHERE id IN {stories} OR story IN {stories}", [listed(numbers)]
        )

    def set_story(self, number: int, story: int) -> None:
        self._db.run("UPDATE items SET story = ? WHERE id = ?", [story, number])

    def earlier_copies(self, after: int) -> list[tuple[int, int, str]]:
        """The untouched stories of public backlog that have an earlier copy than their first, with its number and key."""
        return self._db.tuples(
            "SELECT story, id, key FROM (SELECT DISTINCT story AS first FROM items WHERE story > ?) "
            "JOIN items ON id != first AND id = ("
            "  SELECT c.id FROM items c JOIN endpoints e ON e.id = c.source WHERE c.id = first OR c.story = first "
            "  ORDER BY nullif(c.published, c.arrived) NULLS LAST, e.name, c.id"
            ") WHERE EXISTS (SELECT 1 FROM counts WHERE item = first AND ordinal NOT NULL) AND NOT EXISTS ("
            "  SELECT 1 FROM items c WHERE (c.id = first OR c.story = first) AND (c.private OR NOT c.backlog "
            "  OR c.id IN (SELECT item FROM judgments) OR EXISTS (SELECT 1 FROM decisions WHERE item = c.id)))",
            [after],
        )

    def lead_story(self, story: int, number: int) -> None:
        self._db.run("UPDATE items SET story = nullif(?2, id) WHERE id = ?1 OR story = ?1", [story, number])

    def add_story_keys(self, keys_and_items: Sequence[tuple[int, int]]) -> None:
        self._db.insert("INSERT OR IGNORE INTO story_keys", keys_and_items)

    def known_story_keys(self, keys: Iterable[int]) -> set[int]:
        sql = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM story_keys s WHERE s.key = value)"
        return self._db.distinct(sql, [listed(keys)])

    def sharing_story_keys(self, keys: Sequence[int]) -> list[int]:
        """The newest few items under each key, once per key: a bounded look-up, however large the store."""
        one = f"SELECT * FROM (SELECT item FROM story_keys WHERE key = ? ORDER BY item DESC LIMIT {_STORY_CANDIDATES})"
        return self._db.column(" UNION ALL ".join([one] * len(keys)), keys) if keys else []

    def last(self) -> int:
        return self._db.number("SELECT coalesce(max(id), 0) FROM items")

    def total(self) -> int:
        return self._db.number("SELECT count(*) FROM items")

    def newest(
        self, limit: int, *, after: int = 0, backlog_only: bool = False, roundups: bool = False
    ) -> list[tuple[int, int]]:
        """Numbers and sources, without duplicates, imported stars or example files. Split `roundups` are optional."""
        return self._db.tuples(
            "SELECT id, source FROM items WHERE id > ? AND backlog >= ? AND story IS NULL AND is_split <= ? "
            "AND source NOT IN (SELECT id FROM endpoints WHERE name IN (?, ?)) ORDER BY id DESC LIMIT ?",
            [after, backlog_only, roundups, IMPORTED, EXAMPLE_FILES, limit],
        )

    def sources_of(self, numbers: Iterable[int]) -> list[tuple[int, int]]:
        return self._db.tuples(f"SELECT id, source FROM items WHERE id IN {EACH}", [listed(numbers)])

    def dates_of(self, numbers: Iterable[int]) -> list[tuple[int, int, float]]:
        """Number, source and time of publication."""
        return self._db.tuples(
            f"SELECT id, source, published FROM items WHERE id IN {EACH}", [listed(numbers)]
        )

    def published_since(self, source: int, since: float) -> list[int]:
        return self._db.column(
            "SELECT id FROM items WHERE source = ? AND published >= ? ORDER BY id", [source, since]
        )

    def volume(self, since: float) -> dict[int, int]:
        """Items per source. Backlog goes by its date of publication."""
        return self._db.mapping(
            "SELECT e.id, (SELECT count(*) FROM items WHERE source = e.id AND NOT is_split"
            " AND CASE WHEN backlog THEN published ELSE arrived END >= ?) FROM endpoints e",
            [since],
        )


def _stored(row: sqlite3.Row) -> Stored:
    item = Item(
        id=row["key"],
        title=row["title"],
        text=row["text"],
        topic_text=row["topic_text"],
        html=zlib.decompress(row["html"]).decode() if row["html"] else None,
        url=row["url"],
        author=row["author"],
        published=datetime.fromtimestamp(row["published"], UTC),
        facets=json.loads(row["facets"]),
        private=bool(row["private"]),
        backlog=bool(row["backlog"]),
        location=json.loads(row["location"]),
        enclosures=tuple(Enclosure(**each) for each in json.loads(row["enclosures"] or "[]")),
        image=row["image"],
        discussion=row["discussion"],
        boilerplate=row["boilerplate"],
    )
    return Stored(
        id=row["id"],
        item=item,
        source=row["source"],
        source_name=row["source_name"],
        source_title=next(iter(item.facets.get("feed", ())), row["source_title"]),
        source_names=names_of_source(row["source_name"], row["source_title"], row["folder"], row["type"]),
        arrived=row["arrived"],
        story=row["story"] or row["id"],
        thread=row["thread"],
        roundup=Roundup(number=row["roundup"], title=title) if (title := row["roundup_title"]) else None,
        is_split=bool(row["is_split"]),
    )
