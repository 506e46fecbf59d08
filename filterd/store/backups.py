"""Replacing a backup, and bringing one back."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from filterd.api import UsageError
from filterd.kit.files import move_aside, move_with_log
from filterd.store.database import Database, PassingStoreError, StoreError, is_ours, read_only
from filterd.store.migrations import STEPS

_NUMBERED = ("items", "deliveries", "interests", "acts", "notices")
_UNKNOWN_GROWTH = 100_000
_USERS_WORK = (
    "SELECT value FROM {}.meta WHERE key = 'identity'",
    "SELECT name FROM {}.endpoints WHERE active AND options IS NOT NULL",
    "SELECT id, description, options FROM {}.interests",
    "SELECT item, interest, relevant FROM {}.verdicts",
    "SELECT item FROM {}.states WHERE saved IS NOT NULL",
)


def is_outdated(earlier: Path, later: Path) -> bool:
    """Whether the later backup has all the feeds, interests, judgments and saved items of the earlier."""
    try:
        with closing(sqlite3.connect(":memory:", uri=True)) as both:
            for name, path in (("earlier", earlier), ("later", later)):
                both.execute(f"ATTACH ? AS {name}", [read_only(path)])
            return not any(
                both.execute(f"{work.format('earlier')} EXCEPT {work.format('later')}").fetchone()
                for work in _USERS_WORK
            )
    except sqlite3.DatabaseError:
        return False


class Staged:
    """A checked and migrated copy of a backup. The backup itself is only read."""

    def __init__(self, backup: Path, folder: Path) -> None:
        if not is_ours(backup):
            raise UsageError(f"{backup} is not a filterd backup. Nothing was changed.")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder = tempfile.TemporaryDirectory(prefix="restore-", dir=folder)
        path = Path(self._folder.name, "filterd.db")
        try:
            with (
                closing(sqlite3.connect(read_only(backup), uri=True)) as source,
                closing(sqlite3.connect(path)) as copy,
            ):
                if source.execute("PRAGMA user_version").fetchone()[0] > len(STEPS):
                    raise UsageError(
                        f"{backup} was written by a newer filterd. Upgrade filterd to restore it."
                    )
                if (verdict := source.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                    raise sqlite3.DatabaseError(verdict)
                source.backup(copy)
            self.database = Database(path)
        except BaseException as error:
            self._folder.cleanup()
            if isinstance(error, sqlite3.DatabaseError):
                raise StoreError(f"{backup} cannot be restored ({error}). Nothing was changed.") from None
            raise

    def close(self) -> None:
        self.database.close()
        self._folder.cleanup()

    def replace(self, path: Path) -> Path | None:
        """Returns where the database that was there is kept."""
        aside = path.with_name(f"{path.name}.before-restore") if path.exists() else None
        readable = aside is not None and _set_aside(path, aside)
        self._carry_on_from(aside if readable else None)
        # Writing through SQLite is one transaction, and safe while other processes have the file open.
        with closing(Database(path)) as live:
            self.database.copy_into(live)
        return aside

    def _carry_on_from(self, later: Path | None) -> None:
        """Mailboxes and sinks have moved on since the backup, and must not be acted on twice."""
        db = self.database
        if later:
            db.run("ATTACH ? AS later", [str(later)])
        known = bool(
            later and db.value("SELECT value FROM later.meta WHERE key = 'identity'") == db.meta("identity")
        )
        with db.transaction():
            # Delivered messages and links name items and interests by number, so none is given out again.
            reached = db.mapping("SELECT name, seq FROM main.sqlite_sequence")
            if known:
                for name, number in db.rows("SELECT name, seq FROM later.sqlite_sequence"):
                    reached[name] = max(number, reached.get(name, 0))
            else:
                reached |= {name: reached.get(name, 0) + _UNKNOWN_GROWTH for name in _NUMBERED}
            db.run("DELETE FROM main.sqlite_sequence")
            db.run_many("INSERT INTO main.sqlite_sequence VALUES (?, ?)", reached.items())
            epoch = db.number("SELECT value FROM later.meta WHERE key = 'epoch'") if later else 0
            db.set_meta("epoch", max(epoch, db.meta("epoch")) + 1)
            db.run(
                "UPDATE deliveries SET state = 'obsolete' WHERE state IN ('pending', 'parked') AND journal = '{}'"
            )
            if known:
                db.run(
                    "INSERT OR IGNORE INTO main.seen SELECT e.id, s.key_hash, "
                    # What was pruned or forgotten since then does not come again.
                    "iif(s.item IN (SELECT id FROM later.items), 0, s.item) FROM later.seen s "
                    "JOIN later.endpoints l ON l.id = s.source "
                    "JOIN main.endpoints e ON e.kind = l.kind AND e.name = l.name"
                )
        if later:
            db.run("DETACH later")


def _set_aside(path: Path, aside: Path) -> bool:
    """False if it is damaged or too new to read. It is then moved as it is."""
    try:
        with closing(Database(path)) as current:
            if current.integrity() == "ok":
                current.copy_to(aside)
                return True
    except PassingStoreError:
        raise
    except StoreError:
        pass
    if aside.exists():
        move_aside(aside)
    move_with_log(path, aside)
    return False
