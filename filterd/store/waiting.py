"""The decisions that the user has not dealt with, as `scoring.revising` reads and changes them.

An interest's `lessons` is the sum of its judgments' numbers, so it is the same again after an undo. Its `edition`
counts the edits that changed its profile or threshold. A decision keeps both as they were when it was made.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from filterd.store.database import EACH, Queries, listed
from filterd.store.decisions import UNDECIDED, Decisions

_RULED_OUT, _DOUBTED = 1, 2
"""The bits of a decision's `withdrawn`."""


class Progress(NamedTuple):
    lessons: int
    edition: int
    followed: str | None
    """What its decisions were last brought in line with."""


class Waiting(NamedTuple):
    item: int
    source: int
    thread: int | None
    picked: bool
    """When it was decided. Otherwise it was a near miss."""
    taught: bool
    """The interest has been judged or edited since."""
    edited: bool
    seen: bool
    """The user has seen it as a pick, or it has been filed in their mailbox."""
    rule: str | None
    current: float
    believed: bool
    """It is a pick, unless it is ruled out."""
    ruled_out: bool


class WaitingDecisions(Queries):
    def progress(self) -> dict[int, Progress]:
        """By interest."""
        rows = self._db.rows("SELECT id, lessons, edition, followed FROM interests")
        return {number: Progress(*rest) for number, *rest in rows}

    def of(self, interest: int, since: float) -> list[Waiting]:
        # Having seen a near miss that rose does not keep it once the judgment that raised it is undone.
        rows = self._db.rows(
            f"""
            SELECT d.item, i.source, i.thread, d.picked AND d.risen IS NULL,
                (d.lessons, d.edition) != (n.lessons, n.edition), d.edition != n.edition,
                d.picked AND coalesce(d.risen, 0) <= n.lessons AND (
                    EXISTS (SELECT 1 FROM states WHERE item = d.item AND coalesce(shown, opened, saved)) OR
                    EXISTS (SELECT 1 FROM deliveries WHERE item = d.item AND interests != '[]'
                        AND json_extract(journal, '$.action') NOT NULL)
                ),
                d.rule, d.current, d.picked AND NOT d.withdrawn & {_DOUBTED}, d.withdrawn & {_RULED_OUT}
            FROM decisions d INDEXED BY decisions_by_time CROSS JOIN items i ON i.id = d.item
                CROSS JOIN interests n ON n.id = d.interest
            WHERE d.picked IN (0, 1, 2) AND d.at >= ? AND d.interest = ? AND {UNDECIDED}
            """,
            [since, interest],
        )
        return [Waiting(*row) for row in rows]

    def revise(
        self,
        interest: int,
        read_at: Progress,
        followed: str,
        changes: Sequence[tuple[Waiting, Waiting]],
        now: float,
    ) -> None:
        """Each change is from and to. It does nothing if the interest has moved on since they were read."""
        with self._db.transaction(durable=False):
            if self.progress().get(interest) != read_at:
                return
            self._db.run("UPDATE interests SET followed = ? WHERE id = ?", [followed, interest])
            for before, after in changes:
                key = {"item": after.item, "interest": interest}
                self._db.update("decisions", key, **_columns(before, after, read_at, now))
            Decisions(self._db).offer_again(
                after.item
                for before, after in changes
                if after.picked and _stands(after) and not _stands(before)
            )

    def remember(self, interest: int, since: float) -> Callable[[], None]:
        """Gives the way back to its decisions as they are, for when its edits have been taken back.

        With `followed` as it was, whatever else has changed by then is followed anew.
        """
        db = self._db
        recent = "SELECT * FROM decisions WHERE picked IN (0, 1, 2) AND at >= ? AND interest = ?"
        with db.transaction(durable=False):
            then, last = self.progress()[interest], db.number("SELECT max(id) FROM items")
            earlier = {row["item"]: row for row in db.rows(recent, [since, interest])}

        def restore() -> None:
            with db.transaction():
                if (now := self.progress()[interest]).lessons != then.lessons:
                    return
                db.update("decisions", {"interest": interest, "edition": now.edition}, edition=then.edition)
                db.update("interests", {"id": interest}, edition=then.edition, followed=then.followed)
                present = {row["item"]: row for row in db.rows(recent, [since, interest])}
                # What has gone to a sink since must not go there again.
                sent = {item: row["released"] for item, row in present.items() if row["released"]}
                db.run_many(
                    "DELETE FROM decisions WHERE item = ? AND interest = ?",
                    [
                        (item, interest)
                        for item, row in present.items()
                        if item <= last and row["from_backlog"] and item not in sent
                    ],
                )
                stored = db.column(f"SELECT id FROM items WHERE id IN {EACH}", [listed(earlier)])
                rows = [
                    [*(dict(earlier[item]) | {"released": sent.get(item)}).values()]
                    for item in stored
                    if earlier[item]["picked"] or item not in sent
                ]
                db.insert("INSERT OR REPLACE INTO decisions", rows)
                Decisions(self._db).offer_again(
                    item for item in stored if item in sent and present[item]["withdrawn"]
                )

        return restore


def _stands(decision: Waiting) -> bool:
    return decision.believed and not decision.ruled_out


def _columns(before: Waiting, after: Waiting, progress: Progress, now: float) -> dict[str, object]:
    withdrawn = _RULED_OUT * after.ruled_out + _DOUBTED * (after.picked and not after.believed)
    columns: dict[str, object] = {"rule": after.rule, "current": after.current, "withdrawn": withdrawn}
    if before.rule and not after.rule:
        columns["probability"] = after.current
    if after.edited:
        # A pick that the edit upholds is as if it had been made now. The rest always go by their scores.
        upheld = after.picked and after.believed
        columns |= {"lessons": progress.lessons, "edition": progress.edition if upheld else -1}
    if not after.picked and after.believed != before.believed:
        # Like a first pick it goes to no sink, so it moves no mail and can be taken back.
        columns |= {"picked": after.believed, "from_backlog": after.believed, "probability": after.current}
        columns |= {"risen": progress.lessons, "at": now} if after.believed else {"risen": None, "words": ""}
    return columns
