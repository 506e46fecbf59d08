"""What the user did in their mailboxes, by a hash of a Message-ID, an item's key or an address.

A mark needs no stored item, so it holds for mail that filterd has never read, has pruned or has yet to get.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from filterd.store.database import Queries

Mark = Literal["wrote", "starred", "returned", "dragged", "written to", "kept", "own"]


def digest(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(errors="replace"), digest_size=8).digest(), signed=True)


class Marks(Queries):
    def add(self, mark: Mark, names: Iterable[str], source: int, place: str = "") -> None:
        self._db.run_many(
            "INSERT OR IGNORE INTO marks VALUES (?, ?, ?, ?)",
            [(digest(name), mark, source, place) for name in names],
        )

    def remove(self, mark: Mark, name: str) -> int:
        return self._db.run("DELETE FROM marks WHERE key = ? AND mark = ?", [digest(name), mark])

    def set_stars(self, source: int, stars: Mapping[str, Sequence[str]]) -> None:
        for place, ids in stars.items():
            self._db.run("DELETE FROM marks WHERE source = ? AND place = ? AND place != ''", [source, place])
            self.add("starred", ids, source, place)

    def of(self, name: str) -> set[Mark]:
        return self._db.distinct("SELECT mark FROM marks WHERE key = ?", [digest(name)])

    def of_thread(self, thread: int) -> set[Mark]:
        """Those on its messages, and on any message that they refer to, whatever its subject."""
        return self._db.distinct(
            "SELECT DISTINCT mark FROM items i CROSS JOIN envelopes e ON e.item = i.id "
            "CROSS JOIN json_each(e.ids) j CROSS JOIN marks m ON m.key = j.value WHERE i.thread = ?",
            [thread],
        )

    def unseen(self, source: int) -> str | None:
        """See `Survey.unseen`."""
        noted = self._db.meta(f"unseen {source}")
        return json.loads(noted)[0] if noted else None

    def set_unseen(self, source: int, unseen: str | None) -> None:
        """Once more is known, the messages that stayed in the meantime are looked at again."""
        key = f"unseen {source}"
        before, first = json.loads(self._db.meta(key) or "[null, null]")
        if before == unseen:
            return
        if before is None:
            first = self._db.value(
                "SELECT coalesce((SELECT min(id) FROM deliveries WHERE state IN ('pending', 'parked')), "
                "(SELECT max(id) FROM deliveries), 0)"
            )
        elif unseen != "much":
            self._db.run(
                "UPDATE deliveries SET state = 'pending' WHERE id >= ? AND state = 'obsolete' AND journal = '{}' "
                "AND EXISTS (SELECT 1 FROM items WHERE id = item AND source = ?)",
                [first, source],
            )
        self._db.set_meta(key, json.dumps([unseen, first]))
