"""Term counts per item, and the running statistics over the counted ones."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from filterd.store.database import EACH, Queries, listed
from filterd.text.counts import Counts, total_length


class TermCounts(Queries):
    def ordinal(self) -> int:
        """How many items were ever counted."""
        return int(self._db.meta("ordinal"))

    def settled(self) -> int:
        """How many had been counted when the profiles last took up a round of polls."""
        return int(self._db.meta("checkpoint"))

    def has_backlog_after(self, ordinal: int) -> bool:
        return self._db.exists(
            "SELECT 1 FROM counts CROSS JOIN items ON id = item WHERE ordinal > ? AND backlog LIMIT 1",
            [ordinal],
        )

    def add(self, items: Mapping[int, Counts], priorities: Mapping[int, float], analyser: str) -> None:
        """Those that have a priority in the sample enter the statistics."""
        last = self.ordinal()
        ordinals = {item: ordinal for ordinal, item in enumerate(priorities, last + 1)}
        private = self._db.distinct(f"SELECT id FROM items WHERE id IN {EACH} AND private", [listed(items)])
        self._db.insert(
            "INSERT INTO counts (item, ordinal, priority, private, analyser, data, sequence)",
            [
                (
                    *(item, ordinals.get(item), priorities.get(item), item in private),
                    *(analyser, counts.to_bytes(), counts.sequence),
                )
                for item, counts in items.items()
            ],
        )
        self._db.set_meta("ordinal", last + len(ordinals))
        self._tally([items[item] for item in ordinals], +1)

    def count_instead(self, swaps: Sequence[tuple[int, int, float]]) -> None:
        """Each is a counted item, the one to take its place, and that one's priority."""
        counted = [item for item, _, _ in swaps]
        ordinals = self._db.mapping(
            f"SELECT item, ordinal FROM counts WHERE item IN {EACH}", [listed(counted)]
        )
        self.subtract(counted)
        self._db.run(
            f"UPDATE counts SET ordinal = NULL, priority = NULL WHERE item IN {EACH}", [listed(counted)]
        )
        self._db.run_many(
            "UPDATE counts SET ordinal = ?, priority = ? WHERE item = ?",
            [(ordinals[old], priority, new) for old, new, priority in swaps],
        )
        self._tally(list(self.of(new for _, new, _ in swaps).values()), +1)

    def of(self, items: Iterable[int]) -> dict[int, Counts]:
        return self._select(f"item IN {EACH}", listed(items))

    def sample(self, checkpoint: int, size: int, among: Iterable[int] | None = None) -> dict[int, Counts]:
        return self.of(self.sample_items(checkpoint, size, among))

    def sample_items(self, checkpoint: int, size: int, among: Iterable[int] | None = None) -> list[int]:
        """Mail and public items take turns. With little mail in it, all mail would look like a mail example."""
        sql = (
            "SELECT item FROM counts INDEXED BY counts_by_priority WHERE private = ?1 AND ordinal <= ?2 "
            "AND (?4 IS NULL OR item IN (SELECT value FROM json_each(?4))) ORDER BY priority DESC LIMIT ?3"
        )
        only = None if among is None else listed(among)
        kinds = [self._db.column(sql, [private, checkpoint, size, only]) for private in (False, True)]
        return [item for pair in zip_longest(*kinds) for item in pair if item is not None][:size]

    def peers(self, items: Iterable[int], checkpoint: int, at_most: int) -> int:
        """How many counted items are of the kind, mail or public, that most of these are."""
        return self._db.number(
            "SELECT count(*) FROM (SELECT 1 FROM counts INDEXED BY counts_by_priority WHERE private = "
            f"(SELECT round(avg(private)) FROM counts WHERE item IN {EACH}) AND ordinal <= ? LIMIT ?)",
            [listed(items), checkpoint, at_most],
        )

    def item_at(self, ordinal: int) -> int:
        """The last item counted at or before that point."""
        sql = "SELECT item FROM counts WHERE ordinal <= ? ORDER BY ordinal DESC LIMIT 1"
        return self._db.number(sql, [ordinal])

    def counted_from(self, source: int, at_most: int) -> int:
        return self._db.number(
            "SELECT count(*) FROM (SELECT 1 FROM items CROSS JOIN counts ON item = id "
            "WHERE source = ? AND ordinal IS NOT NULL LIMIT ?)",
            [source, at_most],
        )

    def stale(self, analyser: str, after: int, limit: int) -> list[int]:
        return self._db.column(
            "SELECT item FROM counts WHERE item > ? AND analyser != ? ORDER BY item LIMIT ?",
            [after, analyser, limit],
        )

    def replace(self, fresh: Mapping[int, Counts], analyser: str) -> None:
        counted = self.subtract(fresh)
        self._db.run_many(
            "UPDATE counts SET analyser = ?, data = ?, sequence = ? WHERE item = ?",
            [(analyser, counts.to_bytes(), counts.sequence, item) for item, counts in fresh.items()],
        )
        self._tally([fresh[item] for item in counted], +1)

    def subtract(self, items: Iterable[int]) -> list[int]:
        """Take items out of the statistics before their counts go. Returns those that were counted."""
        # This also runs on copies of earlier formats, so it reads only what they all have.
        counted = self._db.mapping(
            f"SELECT item, data FROM counts WHERE item IN {EACH} AND +ordinal IS NOT NULL", [listed(items)]
        )
        self._tally(list(map(Counts.from_bytes, counted.values())), -1)
        self.outdate_profiles()
        return list(counted)

    def outdate_profiles(self) -> None:
        self._db.run("UPDATE meta SET value = value + 1 WHERE key = 'epoch'")

    def outdate_counts(self) -> None:
        self._db.run("UPDATE counts SET analyser = ''")
        self._db.set_meta("analyser", "")

    def recount(self) -> None:
        """Derive the statistics afresh from the stored counts."""
        self._db.run("DELETE FROM terms")
        self._db.run(
            "UPDATE meta SET value = iif(key = 'epoch', value + 1, 0) WHERE key IN ('count', 'length', 'epoch')"
        )
        for start in range(0, self.ordinal(), 5000):
            self._tally(list(self._select("ordinal > ?1 AND ordinal <= ?1 + 5000", start).values()), +1)

    def at(self, checkpoint: int) -> "PastStatistics":
        with self._db.reading():
            later = self._after(checkpoint)
            count = self._db.meta("count") - len(later)
            length = self._db.meta("length") - total_length(later)
        return PastStatistics(
            count, length / max(count, 1), lambda terms: self.frequencies(terms, checkpoint)
        )

    def frequencies(self, terms: NDArray[np.uint32], checkpoint: int | None = None) -> NDArray[np.int64]:
        """Document frequencies, leaving out the items counted after the checkpoint."""
        with self._db.reading():
            joined = self._db.value(
                "SELECT group_concat(coalesce((SELECT df FROM terms WHERE id = value), 0)) FROM json_each(?)",
                [listed(terms.tolist())],
            )
            recent = None if checkpoint is None else self._terms_after(checkpoint)
        found: NDArray[np.int64] = np.fromstring(joined or "", np.int64, sep=",")
        if recent is not None:
            found -= np.searchsorted(recent, terms, "right") - np.searchsorted(recent, terms, "left")
        return found

    def _terms_after(self, checkpoint: int) -> NDArray[np.uint32]:
        """Ascending, once for each item that has them."""
        rows = self._db.column(
            "SELECT substr(data, 1, length(data) / 6 * 4) FROM counts WHERE ordinal > ?", [checkpoint]
        )
        return np.sort(np.frombuffer(b"".join(filter(None, rows)), "<u4"))

    def _after(self, checkpoint: int) -> list[Counts]:
        rows = self._db.column("SELECT data FROM counts WHERE ordinal > ?", [checkpoint])
        return [Counts.from_bytes(data) for data in rows]

    def _select(self, condition: str, parameter: object) -> dict[int, Counts]:
        rows = self._db.rows(
            "SELECT item, data, sequence, (SELECT data FROM meanings WHERE item = counts.item AND model = "
            f"(SELECT value FROM meta WHERE key = 'meaning')) FROM counts WHERE {condition} ORDER BY +item",
            [parameter],
        )
        return {item: Counts.from_bytes(*blobs) for item, *blobs in rows}

    def _tally(self, items: Sequence[Counts], sign: int) -> None:
        if not items:
            return
        terms, frequencies = np.unique(np.concatenate([counts.terms for counts in items]), return_counts=True)
        # One statement for all terms, each packed with its frequency, costs a third of one per term.
        self._db.run(
            "INSERT INTO terms SELECT value >> 24, ? * (value & 0xFFFFFF) FROM json_each(?) WHERE true "
            "ON CONFLICT DO UPDATE SET df = df + excluded.df",
            [sign, listed((terms.astype(np.int64) << 24 | frequencies).tolist())],
        )
        if sign < 0:
            self._db.run(f"DELETE FROM terms WHERE df <= 0 AND id IN {EACH}", [listed(terms.tolist())])
        self._db.run_many(
            "UPDATE meta SET value = value + ? WHERE key = ?",
            [(sign * len(items), "count"), (sign * total_length(items), "length")],
        )


class PastStatistics:
    """The statistics as they stood at a checkpoint."""

    def __init__(
        self, count: int, mean_length: float, look_up: Callable[[NDArray[np.uint32]], NDArray[np.int64]]
    ) -> None:
        self.count = count
        self.mean_length = mean_length
        self._look_up = look_up
        # The last term is higher than any, so that every search ends at an entry.
        self._known = np.array([2**32], np.int64), np.zeros(1, np.int64)

    def document_frequencies(self, terms: NDArray[np.uint32]) -> NDArray[np.int64]:
        """Each term is looked up once."""
        known, frequencies = self._known
        places = known.searchsorted(terms)
        found: NDArray[np.int64] = frequencies[places]
        if (missing := known[places] != terms).any():
            found[missing] = self._look_up(terms[missing])
            gaps = places[missing]
            self._known = np.insert(known, gaps, terms[missing]), np.insert(frequencies, gaps, found[missing])
        return found
