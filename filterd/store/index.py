"""The search index: an FTS5 table that is fed the tokens of `filterd.query`, and does no tokenising of its own."""

import json
from collections.abc import Sequence

from filterd.api import Item
from filterd.model import Endpoint, names_of_feed, scope_name
from filterd.query import tokens
from filterd.query.tree import AllOf, AnyOf, Not, Query, Run, Source
from filterd.store.database import EACH, Queries, listed

_PART = 500
_WRITE = "INSERT INTO search (search, rowid, title, text, author, keys)"
# FTS5 can only subtract one set from another, so every item has a token for "not" to start from.
_EVERY, _SOURCE = "every§", "source§"


class Index(Queries):
    def add(self, source: int, items: Sequence[tuple[int, Item, list[str]]]) -> None:
        """Each with its number and its `tokens.columns`."""
        self._db.insert(
            _WRITE, [(None, number, *_row(source, item, columns)) for number, item, columns in items]
        )

    def add_stored(self, numbers: Sequence[int]) -> None:
        self._write(None, numbers)

    def remove(self, numbers: Sequence[int]) -> None:
        """While the items are still there: the index keeps no text, so it must be told their tokens again."""
        self._write("delete", numbers)

    def bring_up_to_date(self) -> None:
        if self._db.meta("tokens") != tokens.VERSION:
            with self._db.transaction():
                # Another process may have done it meanwhile.
                if self._db.meta("tokens") != tokens.VERSION:
                    self.rebuild()

    def rebuild(self) -> None:
        with self._db.transaction():
            self._db.run("INSERT INTO search (search) VALUES ('delete-all')")
            self.add_stored(self._db.column("SELECT id FROM items ORDER BY id"))
            self._db.set_meta("tokens", tokens.VERSION)

    def _write(self, command: str | None, numbers: Sequence[int]) -> None:
        for start in range(0, len(numbers), _PART):
            rows = self._db.rows(
                "SELECT id, source, title, text, author, facets FROM items JOIN bodies ON item = id "
                f"WHERE id IN {EACH} ORDER BY id",
                [listed(numbers[start : start + _PART])],
            )
            self._db.insert(_WRITE, [(command, number, *_stored_row(*rest)) for number, *rest in rows])


def expression(query: Query, sources: Sequence[Endpoint]) -> str:
    """The query in FTS5's syntax. A token holds no ASCII but letters and digits, so none needs escaping."""

    def written(part: Query) -> str:
        match part:
            case Run():
                return f'{{{" ".join(part.columns)}}}: "{" ".join(part.tokens)}"{"*" * part.prefix}'
            case Source():
                whole = [f"{_SOURCE}{each.id}" for each in sources if each.is_among([part.name])]
                return any_of([*whole, _feed_token(scope_name(part.name))])
            case AnyOf():
                return any_of(list(map(written, part.parts)))
            case Not():
                return written(AllOf((part,)))
            case AllOf():
                wanted = " AND ".join(written(each) for each in part.parts if not isinstance(each, Not))
                unwanted = [written(each.part) for each in part.parts if isinstance(each, Not)]
                # NOT binds more tightly than AND, which comes to the same.
                return f"({wanted or _EVERY}{f' NOT {any_of(unwanted)}' if unwanted else ''})"

    def any_of(parts: list[str]) -> str:
        return parts[0] if len(parts) == 1 else f"({' OR '.join(parts)})"

    return written(query)


def _stored_row(source: int, title: str, text: str, author: str | None, facets: str) -> list[str]:
    item = Item(id="", title=title, text=text, author=author, facets=json.loads(facets))
    return _row(source, item, tokens.columns(item))


def _row(source: int, item: Item, columns: list[str]) -> list[str]:
    *texts, keys = columns
    feeds = " ".join(map(_feed_token, sorted(names_of_feed(item))))
    return [*texts, f"{keys}{_EVERY} {_SOURCE}{source} {feeds}"]


def _feed_token(name: str) -> str:
    return f"feed§{name.encode(errors='replace').hex()}"
