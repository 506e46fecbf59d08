"""Picks and near misses. A `picked` of 2 marks a substitute: see `substitutes`."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from filterd.model import DAY, INBOX_DAYS, Decision, Entry
from filterd.store.database import EACH, HEADLINE, Queries, listed

_VERDICT = (
    "(SELECT relevant FROM verdicts v WHERE v.interest = d.interest AND v.story = coalesce(i.story, i.id))"
)
_JOINED = "decisions d CROSS JOIN items i ON i.id = d.item"
_CLEARED = "SELECT 1 FROM states m WHERE m.item = d.item AND m.cleared IS NOT NULL"
_DONE = f"EXISTS ({_CLEARED} AND NOT m.cleared_by_judgment)"
UNDECIDED = f"NOT d.rejected AND NOT EXISTS ({_CLEARED}) AND {_VERDICT} IS NULL"
"""The user has not dealt with decision `d`, on item `i`."""
_OPEN = f"NOT d.withdrawn AND {UNDECIDED}"
_IN_THREAD = (
    "FROM items mate CROSS JOIN decisions o ON o.item = mate.id AND o.interest = d.interest "
    "WHERE mate.thread = i.thread AND o.picked = d.picked"
)
"""The decisions `o` of the same kind on the thread of item `i`."""
_OPEN_IN_THREAD = (
    f"{_IN_THREAD} AND NOT (o.withdrawn OR o.rejected) AND o.at >= d.at - {INBOX_DAYS * DAY} "
    "AND NOT EXISTS (SELECT 1 FROM states WHERE item = o.item AND cleared IS NOT NULL)"
)

_LEADS = "NOT EXISTS (SELECT 1 {} AND o.at >= ?2 AND (o.current, -o.item) > (d.current, -d.item))"
"""A thread has one line, that of its likeliest message since the time `?2`."""
_LISTED = f"{_OPEN} AND {_LEADS.format(_OPEN_IN_THREAD)}"
"""Both the inbox and its counts go by this."""

_ENTRY = f"""i.id, {HEADLINE} AS title, i.url, n.name AS interest, d.current AS probability, i.published,
    coalesce(e.title, e.name) AS source, d.at AS picked, d.rule, {_VERDICT} AS relevant, {_DONE} AS done,
    d.picked AND d.released IS NULL AND NOT d.from_backlog AS waiting,
    (SELECT count(*) FROM items WHERE story = coalesce(i.story, i.id)) AS duplicates,
    d.rule IS NULL AND NOT EXISTS (SELECT 1 FROM verdicts v WHERE v.interest = d.interest) AS guess,
    max((SELECT count(*) {_OPEN_IN_THREAD}), 1) AS messages"""
_ENTRY_JOINS = """CROSS JOIN items i ON i.id = d.item
    CROSS JOIN interests n ON n.id = d.interest CROSS JOIN endpoints e ON e.id = i.source"""


class Decisions(Queries):
    def add(self, decisions: Iterable[Decision], now: float) -> None:
        """A pick replaces a near miss, but never another pick."""
        self._db.run_many(
            "INSERT INTO decisions (item, interest, probability, current, picked, rule, from_backlog, at, words, "
            "standard_score, lessons, edition, rejected) "
            "SELECT i.id, n.id, :probability, :probability, :picked, :rule, :from_backlog, :now, :words, "
            ":standard_score, lessons, edition, EXISTS (SELECT 1 FROM verdicts v "
            "WHERE v.interest = n.id AND v.story = coalesce(i.story, i.id) AND NOT v.relevant) "
            "FROM interests n, items i WHERE n.id = :interest AND i.id = :item "
            "ON CONFLICT DO UPDATE SET probability = :probability, current = :probability, picked = :picked, "
            "rule = :rule, from_backlog = :from_backlog, at = :now, words = :words, standard_score = :standard_score, "
            "withdrawn = 0, lessons = excluded.lessons, edition = excluded.edition WHERE NOT picked",
            [vars(decision) | {"now": now} for decision in decisions],
        )

    def words_of(self, items: Iterable[int]) -> dict[int, str]:
        """Those of each item's likeliest pick."""
        return self._db.mapping(
            f"SELECT item, words FROM decisions WHERE item IN {EACH} AND words != '' ORDER BY probability",
            [listed(items)],
        )

    def of_story(self, story: int) -> list[Decision]:
        """For any item of the story, likeliest first."""
        return self._select(
            "d.item IN (SELECT id FROM items WHERE id = ?1 OR story = ?1) ORDER BY d.probability DESC", story
        )

    def of_items(self, items: Iterable[int]) -> list[Decision]:
        return self._select(f"d.item IN {EACH}", listed(items))

    def entries(
        self,
        *,
        since: float,
        picked: bool = True,
        interest: int | None = None,
        open_only: bool = True,
        newest_first: bool = False,
        limit: int = -1,
        offset: int = 0,
        floors: Mapping[int, float] | None = None,
    ) -> list[Entry]:
        """`floors` are each interest's lowest probability."""
        order = "d.item DESC" if newest_first else "d.current DESC, d.item DESC"
        # Sorting first lets the costly columns stop at the limit.
        return self._db.records(
            Entry,
            f"""
            SELECT {_ENTRY}
            FROM (SELECT * FROM decisions d INDEXED BY decisions_by_time
                  WHERE picked = ?1 AND at >= ?2 AND (?3 IS NULL OR interest = ?3)
                    AND (?6 IS NULL OR current >= json_extract(?6, '$."' || interest || '"'))
                  ORDER BY {order} LIMIT -1) d
            {_ENTRY_JOINS}
            WHERE {_LISTED if open_only else f"NOT d.withdrawn AND {_LEADS.format(_IN_THREAD)}"}
            ORDER BY {order} LIMIT ?4 OFFSET ?5
            """,
            [picked, since, interest, limit, offset, None if floors is None else json.dumps(floors)],
        )

    def entries_of(self, items: Iterable[int]) -> list[Entry]:
        """Their picks and near misses, whatever has become of them, likeliest first."""
        return self._db.records(
            Entry,
            f"SELECT {_ENTRY} FROM decisions d {_ENTRY_JOINS} WHERE d.item IN {EACH} ORDER BY d.current DESC",
            [listed(items)],
        )

    def offer_again(self, items: Iterable[int]) -> None:
        """Their picks stand again, so a sink that dropped or retracted one takes another look."""
        self._db.run(
            f"UPDATE deliveries SET widened = 1 WHERE item IN {EACH} AND interests != '[]' AND "
            "(state IN ('obsolete', 'retracted') OR state = 'done' AND json_array_length(interests) > 1)",
            [listed(items)],
        )

    def open_counts(self, since: float) -> dict[int, int]:
        return self._db.mapping(
            f"SELECT d.interest, count(*) FROM {_JOINED} WHERE d.picked = ?1 AND d.at >= ?2 AND {_LISTED} "
            "GROUP BY +d.interest",
            [True, since],
        )

    def scored_since(self, interest: int, since: float, limit: int) -> list[int]:
        """The items whose score should follow the profile: picks first, then the newest near misses."""
        return self._db.column(
            "SELECT item FROM decisions INDEXED BY decisions_by_time "
            "WHERE picked IN (0, 1) AND at >= ? AND interest = ? AND rule IS NULL "
            "ORDER BY picked DESC, item DESC LIMIT ?",
            [since, interest, limit],
        )

    def set_words(self, decisions: Iterable[Decision]) -> None:
        with self._db.transaction(durable=False):
            self._db.run_many(
                "UPDATE decisions SET words = :words WHERE item = :item AND interest = :interest",
                map(vars, decisions),
            )

    def rescore(self, interest: int, probabilities: Mapping[int, float]) -> None:
        self._db.run_many(
            "UPDATE decisions SET current = ? WHERE item = ? AND interest = ?",
            [(probability, item, interest) for item, probability in probabilities.items()],
        )

    def delivered_probabilities(self, interest: int, items: Iterable[int]) -> dict[int, float]:
        return self._db.mapping(
            f"SELECT item, probability FROM decisions WHERE interest = ? AND item IN {EACH} "
            "AND picked AND rule IS NULL AND NOT from_backlog",
            [interest, listed(items)],
        )

    def clear_backlog_picks(self, interest: int, since: float) -> list[int]:
        """Drop those that the user has not dealt with, and return them."""
        items = self._db.column(
            f"SELECT d.item FROM {_JOINED} WHERE d.interest = ? AND d.picked = 1 AND d.from_backlog"
            f" AND d.released IS NULL AND d.risen IS NULL AND d.at >= ? AND {UNDECIDED}",
            [interest, since],
        )
        self._db.run(
            f"DELETE FROM decisions WHERE interest = ? AND item IN {EACH}", [interest, listed(items)]
        )
        return items

    def backlog_picks(self, interest: int) -> list[Decision]:
        return self._select(
            "d.interest = ? AND d.picked = 1 AND d.from_backlog AND d.risen IS NULL", interest
        )

    def public_picks(self, interest: int, limit: int) -> list[Decision]:
        return self._select(
            "d.interest = ? AND d.picked IN (1, 2) AND NOT (i.private OR d.withdrawn OR d.rejected) "
            "AND (d.released IS NOT NULL OR d.from_backlog) ORDER BY d.item DESC LIMIT ?",
            interest,
            limit,
        )

    def picked_among(self, interest: int, items: Iterable[int]) -> set[int]:
        """The stories of those items that the interest has picked."""
        return self._db.distinct(
            f"SELECT coalesce(i.story, i.id) FROM items i CROSS JOIN decisions d ON d.item = i.id "
            f"WHERE d.interest = ?2 AND d.picked AND (i.id IN {EACH.replace('?', '?1')}"
            f" OR i.story IN {EACH.replace('?', '?1')})",
            [listed(items), interest],
        )

    def interests_of(self, items: Iterable[int]) -> dict[int, list[str]]:
        """Those that each item was judged relevant to or else, unless rejected, picked by."""
        rows = self._db.rows(
            f"SELECT v.item, n.name, 1 FROM verdicts v JOIN interests n ON n.id = v.interest "
            f"WHERE v.item IN {EACH} AND v.relevant UNION ALL "
            f"SELECT d.item, n.name, 0 FROM {_JOINED} CROSS JOIN interests n ON n.id = d.interest "
            f"WHERE d.item IN {EACH} AND d.picked AND NOT d.withdrawn AND {_VERDICT} IS NULL",
            [listed(items)] * 2,
        )
        liked = {item for item, _, judged in rows if judged}
        names: dict[int, list[str]] = {}
        for item, name, judged in rows:
            if judged or item not in liked:
                names.setdefault(item, []).append(name)
        return names

    def waiting(self, since: float) -> list[Decision]:
        """Picks that a daily limit has held back, best first."""
        return self._select(
            f"d.picked = 1 AND d.at >= ? AND d.released IS NULL AND NOT d.from_backlog AND {_OPEN} "
            "ORDER BY d.current DESC, d.item DESC",
            since,
            probability="d.current",
        )

    def released_between(self, since: float, until: float, picked_since: float) -> list[Decision]:
        return self._select(
            "d.picked = 1 AND d.at >= ? AND d.released BETWEEN ? AND ? AND NOT d.from_backlog",
            picked_since,
            since,
            until,
        )

    def with_released_thread(self, decisions: Iterable[Decision]) -> set[tuple[int, int]]:
        """Item and interest, where that interest has already released a pick of the item's thread."""
        rows = self._db.rows(
            f"SELECT d.item, d.interest FROM {_JOINED} WHERE d.item IN {EACH} "
            f"AND EXISTS (SELECT 1 {_IN_THREAD} AND o.released IS NOT NULL)",
            [listed(decision.item for decision in decisions)],
        )
        return {(item, interest) for item, interest in rows}

    def release(self, decisions: Iterable[Decision], now: float) -> None:
        self._db.run_many(
            "UPDATE decisions SET released = ?, risen = NULL WHERE item = ? AND interest = ? AND released IS NULL",
            [(now, decision.item, decision.interest) for decision in decisions],
        )

    def picked_since(self, since: float) -> set[int]:
        return self._db.distinct(
            "SELECT item FROM decisions WHERE picked = 1 AND at >= ? AND NOT withdrawn", [since]
        )

    def picks_by_source(self, since: float) -> dict[int, int]:
        """Without those that were rejected or withdrawn."""
        return self._db.mapping(
            f"SELECT i.source, count(DISTINCT i.id) FROM {_JOINED} WHERE d.picked = 1 AND d.at >= ? "
            f"AND NOT d.withdrawn AND {_VERDICT} IS NOT 0 GROUP BY 1",
            [since],
        )

    def history(self, interest: int, since: float) -> list[tuple[float, bool | None]]:
        """When each pick was made, and how it was judged."""
        rows = self._db.rows(
            f"SELECT d.at, {_VERDICT} FROM {_JOINED} WHERE d.interest = ? AND d.picked = 1 AND +d.at >= ? "
            "AND NOT d.withdrawn",
            [interest, since],
        )
        return [(at, None if relevant is None else bool(relevant)) for at, relevant in rows]

    def _select(self, condition: str, *parameters: Any, probability: str = "d.probability") -> list[Decision]:
        return self._db.records(
            Decision,
            f"SELECT d.item, d.interest, {probability} AS probability, d.picked, d.rule, d.from_backlog, d.words, "
            "d.withdrawn, d.rejected, d.risen NOT NULL AS risen "
            f"FROM {_JOINED} WHERE {condition}",
            parameters,
        )
