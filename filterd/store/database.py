"""The connection: opening, migrating, transactions and copies."""

import filecmp
import json
import os
import sqlite3
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cache, cached_property
from pathlib import Path
from types import UnionType
from typing import TYPE_CHECKING, Any, TypeVar, cast, get_args, get_origin, get_type_hints

from filterd.api import FilterdError, Item
from filterd.kit.files import move_aside
from filterd.store import migrations

if TYPE_CHECKING:
    from filterd.store.statistics import TermCounts

Parameters = Sequence[Any] | Mapping[str, Any]
Record = TypeVar("Record")

EACH = "(SELECT value FROM json_each(?))"
"""Stands for a list in `IN`, whatever its length. Pass it through `listed`."""
HEADLINE = "coalesce(nullif(i.title, ''), (SELECT first_words(coalesce(topic_text, text)) FROM bodies WHERE item = i.id))"
"""`Item.headline`, for a query that calls the items `i`."""
_ROWS_AT_ONCE = 50
_FAILURES = sqlite3.DatabaseError, OSError


def listed(values: Iterable[Any]) -> str:
    return json.dumps(list(values))


def read_only(path: Path) -> str:
    return f"{path.absolute().as_uri()}?mode=ro"


@cache
def _decoders(kind: type) -> dict[str, Callable[[Any], Any] | None]:
    """For each field, what makes its value of a column's."""
    known: dict[object, Callable[[Any], Any]] = {bool: bool, dict: json.loads, list: json.loads}
    hints = get_type_hints(kind)
    hints |= {name: get_args(hint)[0] for name, hint in hints.items() if isinstance(hint, UnionType)}
    return {name: known.get(get_origin(hint) or hint) for name, hint in hints.items()}


class StoreError(FilterdError):
    """The database itself failed, so no source, sink or item is to blame."""


class PassingStoreError(StoreError):
    """The disk is full or the database busy: nothing is wrong with what it holds."""


def is_ours(path: Path) -> bool:
    """Whether a file is a filterd database, going by its header."""
    if not path.is_file():
        return False
    try:
        with closing(sqlite3.connect(f"{read_only(path)}&immutable=1", uri=True)) as connection:
            # This lets the header of a truncated file be read.
            connection.execute("PRAGMA writable_schema = ON")
            return migrations.APPLICATION_ID in connection.execute("PRAGMA application_id").fetchone()
    except sqlite3.DatabaseError:
        return False


def _same(one: Path, other: Path) -> bool:
    return filecmp.cmp(one, other, shallow=False)


class Database:
    """One connection, which threads take in turns."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._explained():
            _create_private(path)
            self._connection = sqlite3.connect(
                path, timeout=30, isolation_level=None, check_same_thread=False
            )
            self._connection.row_factory = sqlite3.Row
            self._connection.create_function("first_words", 1, lambda text: Item(id="", text=text).headline)
            try:
                self._prepare()
            except BaseException:
                self._connection.close()
                raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def rows(self, sql: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        try:
            with self._lock:
                return self._connection.execute(sql, parameters).fetchall()
        except _FAILURES as error:
            raise self._explanation(error) from error

    def records(self, kind: type[Record], sql: str, parameters: Parameters = ()) -> list[Record]:
        """Each field is the column of its name, read as a boolean or as JSON where its type asks for that."""
        rows, decoders = self.rows(sql, parameters), _decoders(cast(type, kind))
        names = rows[0].keys() if rows else []
        wanted = [(at, name, decoders[name]) for at, name in enumerate(names) if name in decoders]
        return [
            kind(
                **{
                    name: row[at] if row[at] is None or not read else read(row[at])
                    for at, name, read in wanted
                }
            )
            for row in rows
        ]

    def record(self, kind: type[Record], sql: str, parameters: Parameters = ()) -> Record | None:
        return next(iter(self.records(kind, sql, parameters)), None)

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, parameters)]

    def mapping(self, sql: str, parameters: Parameters = ()) -> dict[Any, Any]:
        """The second column by the first."""
        return {row[0]: row[1] for row in self.rows(sql, parameters)}

    def value(self, sql: str, parameters: Parameters = ()) -> Any | None:
        return next(iter(self.column(sql, parameters)), None)

    def number(self, sql: str, parameters: Parameters = ()) -> int:
        """0 for NULL, or if there is no row."""
        return int(self.value(sql, parameters) or 0)

    def exists(self, sql: str, parameters: Parameters = ()) -> bool:
        return bool(self.rows(sql, parameters))

    def distinct(self, sql: str, parameters: Parameters = ()) -> set[Any]:
        return set(self.column(sql, parameters))

    def tuples(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return list(map(tuple, self.rows(sql, parameters)))

    def run(self, sql: str, parameters: Parameters = ()) -> int:
        """Returns the number of rows changed."""
        try:
            with self._lock:
                return self._connection.execute(sql, parameters).rowcount
        except _FAILURES as error:
            raise self._explanation(error) from error

    def run_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        with self._lock, self._explained():
            self._connection.executemany(sql, rows)

    def insert(self, into: str, rows: Sequence[Sequence[Any]]) -> None:
        """Many rows to a statement. Between statements, a thread has to wait for the interpreter again."""
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            marks = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
            self.run(f"{into} VALUES {marks}", [value for row in some for value in row])

    def update(self, table: str, where: Mapping[str, Any], /, **values: Any) -> None:
        """Lists and dictionaries are stored as JSON."""
        given = [json.dumps(each) if isinstance(each, list | dict) else each for each in values.values()]
        assignments, conditions = ([f"{name} = ?" for name in names] for names in (values, where))
        self.run(
            f"UPDATE {table} SET {', '.join(assignments)} WHERE {' AND '.join(conditions)}",
            [*given, *where.values()],
        )

    def meta(self, key: str) -> Any:
        return self.value("SELECT value FROM meta WHERE key = ?", [key])

    def set_meta(self, key: str, value: str | float) -> None:
        self.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", [key, value])

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[None]:
        """Write all or nothing. Work that a power cut would only make us repeat need not be `durable`."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            if not durable:
                self.run("PRAGMA synchronous = NORMAL")
            try:
                # A deferred BEGIN fails at once, with no waiting, if another process writes first.
                yield from self._between("BEGIN IMMEDIATE")
            finally:
                if not durable:
                    self.run("PRAGMA synchronous = FULL")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several reads that see one state."""
        with self._lock:
            if self._connection.in_transaction:
                yield
            else:
                yield from self._between("BEGIN")

    def drop_cache(self) -> None:
        self.run("PRAGMA shrink_memory")

    def integrity(self) -> str:
        """The word ok, or the first fault."""
        return str(self.value("PRAGMA integrity_check(1)"))

    def require_sound(self) -> None:
        if (verdict := str(self.value("PRAGMA quick_check(1)"))) != "ok":
            raise StoreError(self._damage(verdict.splitlines()[-1]))

    def copy_into(self, other: "Database") -> None:
        with self._lock, other._lock, other._explained():
            self._connection.backup(other._connection)

    def copy_to(self, target: Path, *, outdated: Callable[[Path, Path], bool] = _same) -> Path | None:
        """A consistent copy, safe to take while another process writes.

        Unless a file that is there already is `outdated` by the copy, it is moved aside. Returns where to.
        """
        with self._lock, self._explained(target):
            descriptor, name = tempfile.mkstemp(prefix=f"{target.name}.partial-", dir=target.parent)
            os.close(descriptor)
            partial = Path(name)
            try:
                with closing(sqlite3.connect(partial)) as copy:
                    self._connection.backup(copy)
                    copy.execute("PRAGMA journal_mode = DELETE")
                keep = target.exists() and target.stat().st_size and not outdated(target, partial)
                aside = move_aside(target) if keep else None
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)
        return aside

    def _between(self, begin: str) -> Iterator[None]:
        self.run(begin)
        try:
            yield
            self.run("COMMIT")
        except BaseException:
            self._connection.rollback()
            raise

    def _prepare(self) -> None:
        with self.reading():
            version = self.number("PRAGMA user_version")
            ours = self.value("PRAGMA application_id") == migrations.APPLICATION_ID
            if not ours and self.value("SELECT count(*) FROM sqlite_master"):
                raise StoreError(f"{self.path} is not a filterd database. Move it away or use another home.")
        if version > len(migrations.STEPS):
            raise StoreError(f"{self.path} was written by a newer filterd. Upgrade filterd to open it.")
        for pragma in (
            "journal_mode = WAL",
            "foreign_keys = ON",
            "synchronous = FULL",
            "journal_size_limit = 16000000",
            "wal_autocheckpoint = 4000",
            "cache_size = -8000",
        ):
            self.rows(f"PRAGMA {pragma}")
        if version < len(migrations.STEPS):
            with self.reading():
                # Another process may have migrated it meanwhile.
                if version and version == self.value("PRAGMA user_version"):
                    self.copy_to(self.path.with_name(f"{self.path.name}.v{version}.backup"))
            self._migrate()

    @cached_property
    def counts(self) -> "TermCounts":
        # Imported late: it needs numpy, which most commands can do without.
        from filterd.store.statistics import TermCounts

        return TermCounts(self)

    def _migrate(self) -> None:
        # Imported late: it brings numpy, and would take a third of a short command's time.
        import sqlite_utils

        schema = sqlite_utils.Database(self._connection, execute_plugins=False, recursive_triggers=False)
        with self.transaction():
            for step in migrations.STEPS[self.number("PRAGMA user_version") :]:
                schema.executescript(step)
            self.run(f"PRAGMA application_id = {migrations.APPLICATION_ID}")
            self.run(f"PRAGMA user_version = {len(migrations.STEPS)}")

    @contextmanager
    def _explained(self, written: Path | None = None) -> Iterator[None]:
        try:
            yield
        except _FAILURES as error:
            raise self._explanation(error, written) from error

    def _explanation(self, error: Exception, written: Path | None = None) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return StoreError(self._damage(error))
        return PassingStoreError(_hindrance(code, written or self.path, error))

    def _damage(self, finding: object) -> str:
        return f"{self.path} is damaged ({finding}). Bring back a backup with `filterd restore`."


class Queries:
    """Those on one subject."""

    def __init__(self, db: Database) -> None:
        self._db = db


def _hindrance(code: int, path: Path, error: Exception) -> str:
    match code:
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return f"Cannot write {path} ({error}). Is the disk full? Nothing stored is lost."
        case sqlite3.SQLITE_BUSY:
            return f"Another program has kept {path} locked for 30 seconds. Try again."
    return f"Cannot use {path}: {error}."


def _create_private(path: Path) -> None:
    # Closing a descriptor drops this process's SQLite locks on the file, so never open an existing one.
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
