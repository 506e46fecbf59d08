"""Whole rows, for an export and an import. Their records name the columns, so nothing here needs to."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from filterd.store.database import EACH, Queries, listed

Table = Literal["states", "decisions", "questions", "mutes"]
Row = dict[str, Any]


class Transfer(Queries):
    def picked(self) -> set[int]:
        return self._db.distinct("SELECT item FROM decisions WHERE picked = 1")

    def mutes(self) -> list[Row]:
        return list(map(dict, self._db.rows("SELECT * FROM mutes WHERE seconds IS NOT 0 ORDER BY id")))

    def rows(self, table: Table, items: Iterable[int]) -> dict[int, list[Row]]:
        found = defaultdict(list)
        for row in self._db.rows(f"SELECT * FROM {table} WHERE item IN {EACH}", [listed(items)]):
            found[row["item"]].append(dict(row))
        return found

    def put(self, table: Table, values: Mapping[str, Any], *, replace: bool = False) -> bool:
        """Of the values, those that the table has a column for. False if it keeps a row that it had."""
        names = [
            name
            for name in self._db.column("SELECT name FROM pragma_table_info(?)", [table])
            if name in values
        ]
        verb, places = "REPLACE" if replace else "IGNORE", ", ".join(f":{name}" for name in names)
        return bool(
            self._db.run(f"INSERT OR {verb} INTO {table} ({', '.join(names)}) VALUES ({places})", values)
        )

    def date_picks(self, picks: Iterable[Row]) -> None:
        """Each store counts lessons and editions for itself, so an export only says whether a pick is behind."""
        self._db.run_many(
            "UPDATE decisions AS d SET lessons = iif(:taught, -1, n.lessons), edition = iif(:edited, -1, n.edition), "
            "risen = iif(:risen, n.lessons, NULL) FROM interests n "
            "WHERE n.id = :interest AND d.interest = :interest AND d.item = :item",
            picks,
        )

    def update_item(self, number: int, **values: Any) -> None:
        self._db.update("items", {"id": number}, **values)
