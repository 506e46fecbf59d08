"""Where the user wants each sender's mail: in Later, or in the inbox."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from filterd.store.database import EACH, Queries, listed
from filterd.text.kinds import Shape

Place = Literal["later", "inbox"]
Origin = Literal["move", "command", "web", "link"]
_MOST_EXAMPLES = 20


@dataclass(frozen=True, kw_only=True)
class Choice:
    source: int
    sender: str
    """An address, or the ID of a list that several people write to."""
    place: Place
    origin: Origin
    at: float | None
    """None if an earlier format did not note it."""
    example: Shape | None = None
    """The message that was moved. With none, the choice is for all kinds of mail."""
    id: int = 0


class Choices(Queries):
    def add(self, choice: Choice) -> None:
        form, words = (
            (choice.example.form, listed(sorted(choice.example.words))) if choice.example else (None, None)
        )
        own = [choice.source, choice.sender, choice.place]
        self._db.run(
            "INSERT INTO choices (source, sender, place, origin, at, form, words) VALUES (?, ?, ?, ?, ?, ?, ?)",
            [*own, choice.origin, choice.at, form, words],
        )
        self._db.run(
            "DELETE FROM choices WHERE id IN (SELECT id FROM choices WHERE source = ? AND sender = ? AND place = ? "
            "ORDER BY words IS NULL DESC, id DESC LIMIT -1 OFFSET ?)",
            [*own, _MOST_EXAMPLES],
        )

    def remove(self, choices: Iterable[Choice]) -> None:
        self._db.run(f"DELETE FROM choices WHERE id IN {EACH}", [listed(each.id for each in choices)])

    def of(self, source: int, sender: str | None) -> list[Choice]:
        return self._select("source = ? AND sender = ?", source, sender)

    def all(self) -> list[Choice]:
        return self._select("true")

    def _select(self, condition: str, *parameters: object) -> list[Choice]:
        """Oldest first."""
        rows = self._db.rows(f"SELECT * FROM choices WHERE {condition} ORDER BY at, id", parameters)
        return [
            Choice(
                **{name: row[name] for name in ("id", "source", "sender", "place", "origin", "at")},
                example=row["words"] and Shape(row["form"], frozenset(json.loads(row["words"]))),
            )
            for row in rows
        ]
