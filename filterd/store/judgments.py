"""The append-only log of judgments."""

from collections.abc import Sequence
from dataclasses import dataclass

from filterd.model import Judgment
from filterd.store.database import EACH, HEADLINE, Queries, listed
from filterd.store.decisions import Decisions
from filterd.store.states import ReadingStates
from filterd.store.threads import Threads


@dataclass(frozen=True)
class Verdict:
    """A judgment in force."""

    id: int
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


_VERDICTS = "SELECT id, act, item, story, interest, relevant, origin, at FROM verdicts"
_VERDICT = """(SELECT coalesce(
    (SELECT relevant FROM verdicts v WHERE v.interest = d.interest AND v.story = coalesce(i.story, i.id)),
    (SELECT relevant FROM items mate CROSS JOIN verdicts v ON v.item = mate.id
     WHERE mate.thread = i.thread AND v.interest = d.interest ORDER BY v.id DESC LIMIT 1)
) FROM items i WHERE i.id = d.item)"""
"""On decision `d`: its interest's on the story, or else the latest on the thread."""


class Judgments(Queries):
    def record(
        self, judgments: Sequence[tuple[int, int, bool | None]], origin: str, summary: str, at: float
    ) -> int:
        """Log one act of (item, interest, relevant), where None withdraws."""
        with self._db.transaction():
            act = self._db.number(
                "INSERT INTO acts (at, origin, summary) VALUES (?, ?, ?) RETURNING id", [at, origin, summary]
            )
            self._db.run_many(
                "INSERT INTO judgments (act, item, story, interest, relevant) "
                "SELECT ?1, id, coalesce(story, id), ?3, ?4 FROM items WHERE id = ?2",
                [(act, *judgment) for judgment in judgments],
            )
            self._changed("act = ?", act, at)
        return act

    def last_act(self, only: int | None = None) -> Act | None:
        return self._db.record(
            Act,
            "SELECT id, summary, origin FROM acts WHERE id = coalesce(?, id) "
            "AND EXISTS (SELECT 1 FROM judgments WHERE act = acts.id AND undone IS NULL) ORDER BY id DESC LIMIT 1",
            [only],
        )

    def undo(self, act: int, now: float) -> None:
        self._take_back("act = ?", act, now)

    def take_back(self, verdicts: Sequence[Verdict], now: float) -> None:
        """Whatever else their acts judged stays."""
        self._take_back(f"id IN {EACH}", listed(verdict.id for verdict in verdicts), now)

    def of_interest(self, interest: int) -> list[Verdict]:
        return self._select("interest = ? ORDER BY +item", interest)

    def of_story(self, story: int) -> list[Verdict]:
        return self._select("interest IN (SELECT id FROM interests) AND story = ?", story)

    def of_thread(self, thread: int) -> list[Verdict]:
        return self._select("item IN (SELECT id FROM items WHERE thread = ?)", thread)

    def votes(self, interest: int) -> list[Verdict]:
        """Those to learn from. A thread's messages are much alike, so only its latest judgment counts."""
        verdicts = self.of_interest(interest)
        threads = Threads(self._db).of(verdict.item for verdict in verdicts)
        latest = {threads.get(each.item): each for each in sorted(verdicts, key=lambda each: each.id)}
        return [each for each in verdicts if each.item not in threads or latest[threads[each.item]] is each]

    def in_force(self, interest: int | None = None) -> list[Judgment]:
        return self._db.records(
            Judgment,
            f"SELECT v.item, {HEADLINE} AS title, i.url, n.name AS interest, v.relevant, v.origin, v.at "
            "FROM verdicts v JOIN items i ON i.id = v.item JOIN interests n ON n.id = v.interest "
            "WHERE ?1 IS NULL OR n.id = ?1 ORDER BY v.id",
            [interest],
        )

    def tally(self) -> dict[tuple[int, bool], int]:
        """How many judgments are in force, by interest and verdict."""
        rows = self._db.rows("SELECT interest, relevant, count(*) FROM verdicts GROUP BY 1, 2")
        return {(interest, bool(relevant)): count for interest, relevant, count in rows}

    def _select(self, condition: str, parameter: int) -> list[Verdict]:
        return self._db.records(Verdict, f"{_VERDICTS} WHERE {condition}", [parameter])

    def _take_back(self, condition: str, parameter: object, now: float) -> None:
        with self._db.transaction():
            first = self._db.value(
                f"SELECT min(id) FROM judgments WHERE undone IS NULL AND {condition}", [parameter]
            )
            self._db.run("UPDATE pools SET undone = undone + 1 WHERE ? NOT NULL", [first])
            # Once a judgment has been pooled, every profile rests on it, and so does what they have decided since.
            if self._db.run("UPDATE pools SET data = NULL WHERE judged >= ?", [first]):
                self._db.run("UPDATE interests SET revision = revision + 1, followed = NULL")
                self._db.run(
                    "UPDATE decisions SET lessons = -1 WHERE picked IN (0, 1) AND at >= "
                    "(SELECT a.at FROM judgments j JOIN acts a ON a.id = j.act WHERE j.id = ?)",
                    [first],
                )
            self._db.run(
                f"UPDATE judgments SET undone = ? WHERE undone IS NULL AND {condition}", [now, parameter]
            )
            self._changed(condition, parameter, now)

    def _changed(self, condition: str, parameter: object, now: float) -> None:
        """Outdate the profiles that rest on those judgments, and bring their items' states and decisions in line."""
        rows = self._db.rows(f"SELECT interest, story, item FROM judgments WHERE {condition}", [parameter])
        interests, stories, items = (listed({row[place] for row in rows}) for place in range(3))
        self._db.run(
            "UPDATE interests SET revision = revision + 1, lessons = (SELECT coalesce(sum(j.id), 0) FROM judgments j "
            f"WHERE j.interest = interests.id AND j.undone IS NULL) WHERE id IN {EACH}",
            [interests],
        )
        ReadingStates(self._db).follow_judgments([row["story"] for row in rows], now)
        ReadingStates(self._db).touch([row["item"] for row in rows], now)
        changed = self._db.rows(
            f"UPDATE decisions AS d SET rejected = NOT rejected WHERE +interest IN {EACH} AND item IN (SELECT id "
            f"FROM items WHERE id IN {EACH} OR story IN {EACH} OR thread IN (SELECT thread FROM items WHERE id IN {EACH})) "
            f"AND rejected != ({_VERDICT} IS 0) RETURNING item, rejected",
            [interests, stories, stories, items],
        )
        Decisions(self._db).offer_again(item for item, rejected in changed if not rejected)
