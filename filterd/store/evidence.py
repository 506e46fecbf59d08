"""What profiles learn from besides judgments: the fate of picks, questions, and what the interests share."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from filterd.model import ANSWER
from filterd.store.database import EACH, Queries, listed

_UNJUDGED = "NOT EXISTS (SELECT 1 FROM verdicts v WHERE v.interest = d.interest AND v.story = coalesce(i.story, i.id))"
_SHOWN = """(SELECT min(at) FROM (SELECT m.shown AS at UNION ALL SELECT m.cleared UNION ALL
    SELECT finished FROM deliveries WHERE item = d.item AND state = 'done'))"""
_SPEAKS_FOR_THREAD = """(i.thread IS NULL OR NOT EXISTS (SELECT 1 FROM items mate WHERE mate.thread = i.thread AND (
    EXISTS (SELECT 1 FROM verdicts WHERE item = mate.id AND interest = d.interest) OR mate.id < d.item AND
    EXISTS (SELECT 1 FROM decisions WHERE item = mate.id AND interest = d.interest AND picked))))"""
"""It is the first pick of a thread that has no judgment."""
_OPENED = """coalesce(m.opened, (SELECT min(opened) FROM items mate CROSS JOIN states ON states.item = mate.id
    WHERE mate.thread = i.thread))"""


class Circumstances(NamedTuple):
    """How a judged item came before the reader."""

    probability: float | None = None
    """When the model picked it."""
    standard_score: float | None = None
    asked: bool = False


class Asked(NamedTuple):
    item: int
    interest: int
    probability: float
    standard_score: float | None


class Pool(NamedTuple):
    """What a learner made of the reader over all interests as a period began, and how far their record went then."""

    id: int
    stamp: str
    checkpoint: int
    judged: int
    """The last judgment."""
    opened: float
    """When anything had last been opened."""
    data: bytes | None
    """None while it has to be estimated again, without a judgment that was taken back."""
    undone: int
    """How often judgments have been taken back since."""


class Evidence(Queries):
    def unjudged_picks(
        self, interest: int, limit: int
    ) -> list[tuple[int, float, float | None, float | None, float | None]]:
        """The model's latest that could have reached the reader, in order of arrival.

        Item, probability, standard score, and when it was shown and opened. One that was saved was not passed over,
        so it has no time of showing. A thread counts once, and as opened if any of its messages was.
        """
        rows = self._db.rows(
            f"SELECT d.item, d.probability, d.standard_score, iif(m.saved IS NULL, {_SHOWN}, NULL), {_OPENED} "
            "FROM decisions d CROSS JOIN items i ON i.id = d.item LEFT JOIN states m ON m.item = d.item "
            f"WHERE d.interest = ? AND d.picked = 1 AND d.rule IS NULL AND {_UNJUDGED} AND {_SPEAKS_FOR_THREAD} "
            "AND (d.released IS NOT NULL AND NOT d.from_backlog OR coalesce(m.shown, m.cleared, m.opened)) "
            "ORDER BY d.item DESC LIMIT ?",
            [interest, limit],
        )
        return [tuple(row) for row in reversed(rows)]

    def fates(self, items: Iterable[int]) -> dict[tuple[int, int], dict[str, Any]]:
        """Of the model's picks, by item and interest: when each was `shown`, and whether it is `done`."""
        rows = self._db.rows(
            f"SELECT d.item, d.interest, {_SHOWN}, m.cleared IS NOT NULL AND NOT m.cleared_by_judgment "
            "FROM decisions d LEFT JOIN states m ON m.item = d.item "
            f"WHERE d.item IN {EACH} AND d.picked = 1 AND d.rule IS NULL AND NOT d.withdrawn",
            [listed(items)],
        )
        return {(item, interest): {"shown": shown, "done": done} for item, interest, shown, done in rows}

    def circumstances(self, interest: int, items: Iterable[int]) -> dict[int, Circumstances]:
        """Of those that the model picked or asked about."""
        parameters = [interest, listed(items)]
        picks = self._db.rows(
            "SELECT item, probability, standard_score FROM decisions "
            f"WHERE interest = ? AND item IN {EACH} AND picked AND rule IS NULL",
            parameters,
        )
        found = {item: Circumstances(probability, score) for item, probability, score in picks}
        for item, score in self._db.rows(
            f"SELECT item, standard_score FROM questions WHERE interest = ? AND item IN {EACH}", parameters
        ):
            found[item] = Circumstances(found.get(item, Circumstances()).probability, score, asked=True)
        return found

    def outdate_pickers(self, items: Iterable[int]) -> None:
        """Call it before the items are first opened."""
        self._db.run(
            "UPDATE interests SET revision = revision + 1 WHERE id IN (SELECT d.interest FROM decisions d "
            "CROSS JOIN items i ON i.id = d.item LEFT JOIN states m ON m.item = d.item "
            f"WHERE d.item IN {EACH} AND d.picked AND d.rule IS NULL AND m.opened IS NULL AND {_UNJUDGED})",
            [listed(items)],
        )

    def last_active(self, pool: Pool) -> float:
        """When the reader had last judged anything, or opened it."""
        judged = self._db.value(
            "SELECT at FROM verdicts WHERE id <= ? ORDER BY id DESC LIMIT 1", [pool.judged]
        )
        return float(max(judged or 0, pool.opened))

    def is_guessing(self, interest: int) -> bool:
        return not self._db.value("SELECT 1 FROM verdicts WHERE interest = ? LIMIT 1", [interest])

    def ask(self, question: Asked, now: float, *, of_the_day: bool = False) -> None:
        """A judgment that follows is an answer, wherever it is given."""
        with self._db.transaction(durable=False):
            self._db.run(
                "INSERT OR REPLACE INTO questions SELECT i.id, n.id, ?3, ?4, ?5, ?6 FROM items i, interests n "
                "WHERE i.id = ?1 AND n.id = ?2",
                [*question, now, of_the_day],
            )

    def question_of_the_day(self, since: float, until: float) -> Asked | None:
        return self._db.record(
            Asked,
            "SELECT item, interest, probability, standard_score FROM questions "
            "WHERE of_the_day AND at BETWEEN ? AND ? ORDER BY at DESC LIMIT 1",
            [since, until],
        )

    def answers_between(self, since: float, until: float) -> dict[int, int]:
        """How many, by interest."""
        return self._db.mapping(
            "SELECT interest, count(*) FROM verdicts v WHERE at BETWEEN ? AND ? AND (origin = ? OR EXISTS "
            "(SELECT 1 FROM questions q WHERE q.item = v.item AND q.interest = v.interest)) GROUP BY 1",
            [since, until, ANSWER],
        )

    def most_doubtful(self, interest: int, since: float, picked_before: float) -> Asked | None:
        """Of its picks and near misses that were never judged or asked about."""
        return self._db.record(
            Asked,
            "SELECT d.item, d.interest, d.current AS probability, d.standard_score "
            "FROM decisions d INDEXED BY decisions_by_time "
            "CROSS JOIN items i ON i.id = d.item WHERE d.picked IN (0, 1) AND d.at >= ? AND d.interest = ? "
            f"AND (NOT d.picked OR d.at < ?) AND d.rule IS NULL AND NOT d.withdrawn AND {_UNJUDGED} "
            "AND NOT EXISTS (SELECT 1 FROM questions q WHERE q.item = d.item AND q.interest = d.interest) "
            "ORDER BY abs(d.current - 0.5), d.item DESC LIMIT 1",
            [since, interest, picked_before],
        )

    def pools(self, learner: str) -> list[Pool]:
        """The latest, and the one before it."""
        return self._db.records(Pool, "SELECT * FROM pools WHERE learner = ? ORDER BY id DESC", [learner])

    def add_pool(self, learner: str, stamp: str, checkpoint: int, data: bytes, *, opens: bool) -> list[Pool]:
        """The first under a stamp stands, so that all processes use the same. Returns `pools`."""
        with self._db.transaction(durable=False):
            last = next(iter(self.pools(learner)), None)
            if not last or last.stamp != stamp:
                self._db.run("DELETE FROM pools WHERE learner = ? AND id < ?", [learner, last and last.id])
                self._db.run(
                    "INSERT INTO pools (learner, stamp, checkpoint, judged, opened, data) VALUES (?, ?, ?, "
                    "(SELECT coalesce(max(id), 0) FROM judgments), "
                    "(SELECT coalesce(max(opened), 0) FROM states WHERE ?), ?)",
                    [learner, stamp, checkpoint, opens, None if last and last.undone else data],
                )
            return self.pools(learner)

    def mend_pool(self, pool: Pool, data: bytes) -> None:
        with self._db.transaction(durable=False):
            self._db.run(
                "UPDATE pools SET data = ? WHERE id = ? AND undone = ? AND data IS NULL",
                [data, pool.id, pool.undone],
            )
