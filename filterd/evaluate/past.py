"""The statistics and the sample at each checkpoint of a stream that is held in memory."""

import heapq
from collections.abc import Sequence

import numpy as np

from filterd.learn.schedule import SAMPLE_SIZE, sample_priority
from filterd.learn.snapshot import Snapshot, TalliedStatistics
from filterd.text.counts import Counts


class Past:
    def __init__(self, counts: Sequence[Counts], priorities: Sequence[float] = ()) -> None:
        """Without `priorities`, the items count as one round."""
        self._counts = counts
        self._priorities = priorities or [sample_priority(str(index), 0) for index in range(len(counts))]
        self._terms, self._places = np.unique(
            np.concatenate([np.empty(0, np.uint32), *(item.terms for item in counts)]), return_inverse=True
        )
        self._term_totals = np.cumsum([0, *(len(item.terms) for item in counts)])
        self._length_totals = np.cumsum([0, *(item.length for item in counts)])

    def statistics(self, count: int) -> TalliedStatistics:
        """Over the first `count` items."""
        frequencies = np.bincount(self._places[: self._term_totals[count]], minlength=len(self._terms))
        mean_length = int(self._length_totals[count]) / max(count, 1)
        return TalliedStatistics(count, mean_length, self._terms, frequencies)

    def sample(self, count: int, size: int) -> list[Counts]:
        drawn = heapq.nlargest(size, range(count), key=self._priorities.__getitem__)
        return [self._counts[index] for index in sorted(drawn)]

    def snapshot(self, count: int) -> Snapshot:
        return Snapshot(self.statistics(count), self.sample(count, SAMPLE_SIZE))
