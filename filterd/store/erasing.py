"""Erasing all that came from a source, in a database of any format."""

from typing import Any

from filterd.kit.urls import without_secrets
from filterd.store.database import Database, StoreError
from filterd.store.index import Index
from filterd.store.items import FORGOTTEN
from filterd.store.marks import Marks
from filterd.store.migrations import STEPS
from filterd.store.senders import FOLLOWED, MUTED

_PART = 500
_ITEMS = "(SELECT id FROM items WHERE source = :source)"
# A sink's errors may quote the messages that it handled. What still fails says so again at the next try.
_QUOTING = "(SELECT id FROM endpoints WHERE id = :source OR kind = 'sink')"
_READ_AGAIN = "key GLOB 'sent:*' OR key GLOB 'stars:*' OR key = 'own addresses'"
"""How far an account's sent and starred mail was read. The guards rest on those, so they are read again."""

_FILINGS = (
    f"(item IN {_ITEMS} OR json_extract(pruned, '$.source') = :source) AND json_extract(journal, '$.origin.uid') "
    "AND json_extract(journal, '$.action') NOT NULL AND state NOT IN ('reverted', 'retracted', 'obsolete')"
)
"""The deliveries that have moved, copied or tagged a message, or have begun to."""

_TRACES = (
    (
        "acts",
        "UPDATE acts SET summary = 'a judgment' WHERE id NOT IN (SELECT act FROM judgments) "
        f"OR id IN (SELECT act FROM judgments WHERE item IN {_ITEMS})",
    ),
    ("judgments", f"DELETE FROM judgments WHERE item IN {_ITEMS}"),
    # Only format 3 has marks, and moves that outlive their items. To undo one takes folders, UIDs and a hash.
    (
        "marks",
        "DELETE FROM deliveries WHERE json_extract(pruned, '$.source') = :source "
        f"AND (:nameless OR NOT coalesce({_FILINGS}, 0))",
    ),
    (
        "marks",
        "UPDATE deliveries SET pruned = json_object('source', :source, 'title', '(forgotten)', 'key', "
        "coalesce((SELECT key FROM items WHERE id = item), json_extract(pruned, '$.key'))), "
        "journal = json_set(json_remove(journal, '$.earlier'), '$.origin.hint', NULL), error = NULL, widened = 0, "
        "state = iif(state = 'reverting', state, 'done'), finished = coalesce(finished, created) "
        f"WHERE {_FILINGS} AND NOT :nameless",
    ),
    ("deliveries", f"DELETE FROM deliveries WHERE item IN {_ITEMS} AND NOT :outliving"),
    (
        "choices",
        f"UPDATE threads SET joined = joined & ~{FOLLOWED | MUTED} "
        "WHERE id IN (SELECT thread FROM items WHERE source = :source)",
    ),
    ("choices", "DELETE FROM choices WHERE source = :source"),
    ("items", "DELETE FROM items WHERE source = :source"),
    ("correspondents", "DELETE FROM correspondents WHERE source = :source"),
    ("marks", "DELETE FROM marks WHERE source = :source AND (:removed OR mark = 'starred')"),
    ("plugin_state", f"DELETE FROM plugin_state WHERE endpoint = :source AND (:removed OR {_READ_AGAIN})"),
    ("notices", f"DELETE FROM notices WHERE endpoint IN {_QUOTING}"),
    ("endpoints", f"UPDATE endpoints SET error = NULL WHERE id IN {_QUOTING} AND NOT gone"),
    # The error of a digest is on each of its picks.
    (
        "deliveries",
        "UPDATE deliveries SET error = 'It will be tried again.' WHERE error NOT NULL AND :private",
    ),
    # Unlike what was pruned, or taken away by a restore, these do not come again.
    (
        "seen",
        f"UPDATE seen SET item = {FORGOTTEN} WHERE source = :source AND item NOT IN (SELECT id FROM items)",
    ),
    (
        "endpoints",
        "UPDATE endpoints SET active = 0, title = NULL, error = NULL, cursor = '{}', backlog_read = 0, "
        "options = iif(options IS NULL, NULL, json_object('url', name)) WHERE id = :source AND :removed",
    ),
    ("seen", "DELETE FROM seen WHERE source = :source AND :nameless"),
    ("endpoints", "DELETE FROM endpoints WHERE id = :source AND :nameless"),
)
"""In order, each with the table that it needs: older formats lack some."""


class Copy(Database):
    """A copy that was set aside. It keeps its format, so that the release that wrote it can still open it."""

    def _prepare(self) -> None:
        if self.number("PRAGMA user_version") > len(STEPS):
            raise StoreError(f"{self.path} was written by a newer filterd.")
        self.run("PRAGMA foreign_keys = ON")


def erase(db: Database, name: str, *, removed: bool) -> int:
    """Returns how many items went. Of a `removed` source, the state and the options go too. Call `scrub` next."""
    source: Any = db.value("SELECT id FROM endpoints WHERE kind = 'source' AND name = ?", [name])
    tables = db.distinct("SELECT name FROM sqlite_master")
    with db.transaction():
        items = db.mapping("SELECT id, private FROM items WHERE source = ?", [source])
        numbers = list(items)
        for start in range(0, len(numbers), _PART):
            db.counts.subtract(numbers[start : start + _PART])
        facts = {"source": source, "removed": removed, "private": any(items.values())}
        # An address that holds a key cannot stay, even as a name for the marks.
        facts["nameless"] = removed and without_secrets(name) != name
        # There a trigger deletes the other deliveries with their items.
        facts["outliving"] = "marks" in tables
        if "marks" in tables:
            # The hashes of the addresses go on guarding the account's mail.
            for address, tie, _ in db.rows("SELECT * FROM correspondents WHERE source = ?", [source]):
                Marks(db).add(tie, [address], source)
            kept = db.column("SELECT sender FROM choices WHERE source = ? AND place = 'inbox'", [source])
            Marks(db).add("kept", kept, source)
        for table, statement in _TRACES:
            if table in tables:
                db.run(statement, facts)
        _rebuild_index(db)
    return len(items)


def _rebuild_index(db: Database) -> None:
    # Before format 3, the index read the items through a view.
    if db.value("SELECT 1 FROM sqlite_master WHERE name = 'searchable'"):
        db.run("INSERT INTO search (search) VALUES ('rebuild')")
    else:
        Index(db).rebuild()


def scrub(db: Database) -> None:
    """Leave no deleted text in the free pages or the log, and give the space back."""
    db.run("DELETE FROM story_keys WHERE item NOT IN (SELECT id FROM items)")
    db.run("DELETE FROM profiles")
    db.run("VACUUM")
    db.rows("PRAGMA wal_checkpoint(TRUNCATE)")
