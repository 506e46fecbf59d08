"""Finding stored items by their words, their address, or what became of them."""

import re
from collections.abc import Iterable
from typing import Any

from filterd.kit.scripts import UNSPACED
from filterd.model import Search, StateName, Stored
from filterd.store.database import EACH, Database, listed
from filterd.store.items import Items

# The index cannot find words inside scripts that have no spaces.
_UNSPACED = f"[{UNSPACED}\uac00-\ud7af]"
# Noncharacters, which no text holds.
_OPENS, _CLOSES = "\ufdd0", "\ufdd1"
_PICKED = "SELECT item FROM decisions WHERE picked = 1 AND NOT withdrawn AND interest IN (SELECT id FROM interests WHERE {})"
_JUDGED = "SELECT item FROM verdicts WHERE interest IN (SELECT id FROM interests WHERE {})"
_STATES: dict[StateName, str] = {
    "picked": f"i.id IN ({_PICKED})",
    "unread": f"i.id IN ({_PICKED}) AND m.cleared IS NULL",
    "relevant": f"i.id IN ({_JUDGED} AND relevant)",
    "irrelevant": f"i.id IN ({_JUDGED} AND NOT relevant)",
    "shown": "m.shown IS NOT NULL",
    "opened": "m.opened IS NOT NULL",
    "cleared": "m.cleared IS NOT NULL",
    "saved": "m.saved IS NOT NULL",
}


class ItemSearch:
    def __init__(self, db: Database, items: Items) -> None:
        self._db = db
        self._items = items

    def page(self, search: Search, limit: int, *, before: int | None = None, offset: int = 0) -> list[Stored]:
        """The query's words and quoted phrases must all occur. `before` is an item's number."""
        terms, indexed = _terms(search.query)
        number = "search.rowid" if indexed else "i.id"
        conditions = [
            *_filters(search),
            (f"{number} < ?", before),
            ("search MATCH ?", " ".join(map(_quoted, indexed)) or None),
            *(
                ("instr(i.title || ' ' || (SELECT text FROM bodies WHERE item = i.id), ?)", term)
                for term in terms
                if term not in indexed
            ),
        ]
        given = [(sql, value) for sql, value in conditions if value is not None]
        clauses = [*(sql for sql, _ in given), *_belonging(search)]
        numbers = self._db.column(
            f"SELECT i.id FROM items i {'JOIN search ON search.rowid = i.id' if indexed else ''} "
            f"LEFT JOIN states m ON m.item = i.id WHERE {' AND '.join(clauses) or 'true'} "
            f"ORDER BY {number if search.order == 'newest' else f'm.{search.order} DESC, m.item'} DESC "
            "LIMIT ? OFFSET ?",
            [*(value for _, value in given), limit, offset],
        )
        return list(filter(None, map(self._items.many(numbers).get, numbers)))

    def matches(self, query: str, numbers: Iterable[int]) -> dict[int, set[str]]:
        """The words and phrases that the query found in each item, as the item spells them."""
        terms, indexed = _terms(query)
        found = {number: set(terms) - set(indexed) for number in numbers}
        marked = " || ".join(f"highlight(search, {column}, ?1, ?2)" for column in (0, 1))
        for number in found if indexed else ():
            for text in self._db.column(
                f"SELECT {marked} FROM search WHERE search MATCH ?3 AND rowid = ?4",
                [_OPENS, _CLOSES, " ".join(map(_quoted, indexed)), number],
            ):
                found[number].update(re.findall(f"{_OPENS}([^{_OPENS}{_CLOSES}]+){_CLOSES}", text or ""))
        return found

    def addresses_with(self, part: str) -> dict[int, str]:
        """The URLs that hold this text, by item. Those that were saved or picked come first, then the newest."""
        return self._db.mapping(
            "SELECT id, url FROM items WHERE instr(url, ?) ORDER BY "
            "EXISTS (SELECT 1 FROM states WHERE item = id AND saved IS NOT NULL) DESC, "
            "EXISTS (SELECT 1 FROM decisions WHERE item = id AND picked) DESC, id DESC",
            [part],
        )


def _terms(query: str) -> tuple[list[str], list[str]]:
    """All of its words and phrases, and those that the index can find."""
    terms = [phrase or word for phrase, word in re.findall(r'"([^"]+)"|(\S+)', query)]
    return terms, [term for term in terms if re.search(r"[^\W_]", term) and not re.search(_UNSPACED, term)]


def _filters(search: Search) -> list[tuple[str, Any]]:
    return [
        (f"i.source IN {EACH}", None if search.sources is None else listed(search.sources)),
        ("i.published >= ?", search.since),
        ("i.published < ?", search.until),
        ("i.private = ?", search.private),
    ]


def _belonging(search: Search) -> list[str]:
    """The conditions on interest, state and order, which take no parameters."""
    which = "true" if search.interest is None else f"id = {search.interest:d}"
    clauses = [_STATES[search.state].format(which)] if search.state else []
    if search.interest is not None:
        clauses.append(f"i.id IN ({_PICKED} UNION {_JUDGED})".format(which, which))
    return clauses + ([] if search.order == "newest" else [f"m.{search.order} IS NOT NULL"])


def _quoted(term: str) -> str:
    text = term.rstrip("*").replace('"', '""')
    return f'"{text}"{"*" if term.endswith("*") else ""}'
