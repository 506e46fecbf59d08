"""The append-only log of judgments."""

from collections.abc import Sequence
from dataclasses import dataclass

from filterd.model import Judgment
from filterd.store.database import Database, fields


@dataclass(frozen=True)
class Verdict:
    """A judgment in force."""

    act: int
    item: int
    story: int
    interest: int
    relevant: bool
    origin: str
    at: float


@dataclass(frozen=True)
class Act:
    id: int
    summary: str
    origin: str


_VERDICTS = "SELECT act, item, story, interest, relevant, origin, at FROM verdicts"


class Judgments:
    def __init__(self, db: Database) -> None:
        self._db = db

    def record(
        self, judgments: Sequence[tuple[int, int, bool | None]], origin: str, summary: str, at: float
    ) -> int:
        """Log one act of (item, interest, relevant), where None withdraws."""
        with self._db.transaction():
            act: int = self._db.value(
                "INSERT INTO acts (at, origin, summary) VALUES (?, ?, ?) RETURNING id", [at, origin, summary]
            )
            self._db.run_many(
                "INSERT INTO judgments (act, item, story, interest, relevant) "
                "SELECT ?1, id, coalesce(story, id), ?3, ?4 FROM items WHERE id = ?2",
                [(act, *judgment) for judgment in judgments],
            )
            self._touch(act)
        return act

    def last_act(self, only: int | None = None) -> Act | None:
        rows = self._db.rows(
            "SELECT id, summary, origin FROM acts WHERE undone IS NULL AND id = coalesce(?, id) "
            "AND EXISTS (SELECT 1 FROM judgments WHERE act = acts.id) ORDER BY id DESC LIMIT 1",
            [only],
        )
        return Act(*rows[0]) if rows else None

    def undo(self, act: int, now: float) -> None:
        with self._db.transaction():
            self._db.run("UPDATE acts SET undone = ? WHERE id = ? AND undone IS NULL", [now, act])
            self._touch(act)

    def of_interest(self, interest: int) -> list[Verdict]:
        return self._select("interest = ? ORDER BY +item", interest)

    def of_story(self, story: int) -> list[Verdict]:
        return self._select("interest IN (SELECT id FROM interests) AND story = ?", story)

    def in_force(self, interest: int | None = None) -> list[Judgment]:
        rows = self._db.rows(
            "SELECT v.item, i.title, n.name AS interest, v.relevant, v.origin, v.at "
            "FROM verdicts v JOIN items i ON i.id = v.item JOIN interests n ON n.id = v.interest "
            "WHERE ?1 IS NULL OR n.id = ?1 ORDER BY v.id",
            [interest],
        )
        return [Judgment(**fields(row, "relevant")) for row in rows]

    def tally(self) -> dict[tuple[int, bool], int]:
        """How many judgments are in force, by interest and verdict."""
        rows = self._db.rows("SELECT interest, relevant, count(*) FROM verdicts GROUP BY 1, 2")
        return {(interest, bool(relevant)): count for interest, relevant, count in rows}

    def _select(self, condition: str, parameter: int) -> list[Verdict]:
        rows = self._db.rows(f"{_VERDICTS} WHERE {condition}", [parameter])
        return [Verdict(**fields(row, "relevant")) for row in rows]

    def _touch(self, act: int) -> None:
        self._db.run(
            "UPDATE interests SET revision = revision + 1 "
            "WHERE id IN (SELECT interest FROM judgments WHERE act = ?)",
            [act],
        )
