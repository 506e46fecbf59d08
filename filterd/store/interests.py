"""Interests and their fitted profiles."""

import json
import sqlite3
from collections.abc import Iterable

from filterd.model import Interest, InterestOptions, Part
from filterd.store.database import Queries, listed


class Interests(Queries):
    def all(self) -> list[Interest]:
        return self._select("SELECT * FROM interests ORDER BY id")

    def active(self) -> list[Interest]:
        return [each for each in self.all() if not each.paused]

    def many(self, numbers: Iterable[int]) -> list[Interest]:
        """In that order. Those that are gone are left out."""
        return list(filter(None, map(self.get, numbers)))

    def names(self) -> dict[int, str]:
        return self._db.mapping("SELECT id, name FROM interests ORDER BY id")

    def get(self, number: int) -> Interest | None:
        return next(iter(self._select("SELECT * FROM interests WHERE id = ?", number)), None)

    def add(self, name: str, description: str, options: InterestOptions) -> int:
        return self._db.number(
            "INSERT INTO interests (name, description, options) VALUES (?, ?, ?) RETURNING id",
            [name, description, options.model_dump_json()],
        )

    def edit(
        self,
        number: int,
        description: str,
        options: InterestOptions,
        *,
        new_edition: bool = False,
        new_search: bool = False,
    ) -> None:
        """It is a new edition if the same judgments may now give other picks. A new search finds other neighbours."""
        self._db.run(
            "UPDATE interests SET reading = iif(description = ?1 AND NOT ?5, reading, NULL), description = ?1, "
            "options = ?2, revision = revision + 1, edition = edition + ?3 WHERE id = ?4",
            [description, options.model_dump_json(), new_edition, number, new_search],
        )

    def rename(self, number: int, name: str) -> None:
        self._db.run("UPDATE interests SET name = ? WHERE id = ?", [name, number])

    def pause(self, number: int, paused: bool) -> None:
        """A search of the backlog that gave no first picks because of the pause is owed again when that ends."""
        self._db.run(
            "UPDATE interests SET paused = ?1, welcomed = iif(deferred AND NOT ?1, 0, welcomed), "
            "deferred = deferred AND ?1 WHERE id = ?2",
            [paused, number],
        )

    def remove(self, number: int) -> None:
        self._db.run("DELETE FROM interests WHERE id = ?", [number])

    def set_findings(self, interest: Interest) -> None:
        """Store its reading and its neighbours, unless the description was edited meanwhile."""
        self._db.run(
            "UPDATE interests SET neighbours = ?1, reading = ?2, revision = revision + 1 "
            "WHERE id = ?3 AND description = ?4 AND (neighbours, reading) IS NOT (?1, ?2)",
            [listed(interest.neighbours), json.dumps(interest.reading), interest.id, interest.description],
        )

    def set_welcomed(self, interest: Interest, item: int) -> None:
        """Does nothing if the description was edited meanwhile, as that search is still owed."""
        self._db.run(
            "UPDATE interests SET welcomed = ?1, deferred = deferred OR paused AND ?1 = 0 "
            "WHERE id = ?2 AND description = ?3",
            [item, interest.id, interest.description],
        )

    def ahead_of_profiles(self) -> list[Interest]:
        """Those that were judged or edited since their profile was fitted."""
        return self._select(
            "SELECT i.* FROM interests i JOIN profiles p ON interest = id WHERE p.revision != i.revision"
        )

    def profile_stamp(self, number: int) -> str | None:
        return self._db.value("SELECT stamp FROM profiles WHERE interest = ?", [number])

    def profile(self, number: int, stamp: str) -> bytes | None:
        return self._db.value("SELECT data FROM profiles WHERE interest = ? AND stamp = ?", [number, stamp])

    def last_profile(self, number: int) -> bytes | None:
        return self._db.value("SELECT data FROM profiles WHERE interest = ?", [number])

    def save_profile(self, interest: Interest, stamp: str, data: bytes) -> bool:
        """False if the interest changed while its profile was being fitted."""
        return bool(
            self._db.run(
                "INSERT OR REPLACE INTO profiles SELECT id, revision, ?, ? FROM interests WHERE id = ? AND revision = ?",
                [stamp, data, interest.id, interest.revision],
            )
        )

    def _select(self, sql: str, *parameters: int) -> list[Interest]:
        mutes = tuple(self._db.column("SELECT query FROM mutes WHERE seconds IS NOT 0 ORDER BY id"))
        return [_interest(row, mutes) for row in self._db.rows(sql, parameters)]


def _interest(row: sqlite3.Row, mutes: tuple[str, ...]) -> Interest:
    return Interest(
        id=row["id"],
        name=row["name"],
        description=row["description"],
        options=InterestOptions.model_validate_json(row["options"]),
        paused=bool(row["paused"]),
        revision=row["revision"],
        neighbours=json.loads(row["neighbours"]),
        reading=row["reading"] and [Part(*part) for part in json.loads(row["reading"])],
        welcomed=row["welcomed"],
        mutes=mutes,
    )
