"""One interest's passage through a stream, with one learner and one reader."""

from bisect import bisect_right, insort
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from filterd.api import Learner
from filterd.evaluate.measures import Outcome
from filterd.evaluate.readers import Reader
from filterd.evaluate.stream import Stream
from filterd.learn.profile import Profile
from filterd.learn.schedule import RECENT_PICKS
from filterd.learn.snapshot import Example, History, Snapshot, fading
from filterd.text.counts import Counts
from filterd.text.weights import Weighted

THRESHOLD = 1 / 3
_LOOK_AHEAD = 24
_ITEM = attrgetter("item")


@dataclass(frozen=True, kw_only=True)
class Protocol:
    reader: Reader
    seed: int = 0
    half_life: float | None = None
    """In items, since a stream need not have dates."""


class Trial:
    def __init__(
        self,
        stream: Stream,
        counts: Sequence[Counts],
        protocol: Protocol,
        *,
        interest: str,
        learner: Learner,
        description: Counts,
        neighbours: Sequence[Counts],
    ) -> None:
        self._stream, self._counts, self._protocol = stream, counts, protocol
        self._interest, self._learner = interest, learner
        self._description, self._neighbours = description, neighbours
        self._relevant = np.array([interest in labels for labels in stream.labels])
        self._probabilities = np.zeros(len(counts))
        examples = np.flatnonzero(self._relevant[: stream.backlog])[: protocol.reader.examples].tolist()
        self._judged = [Example(index + 1, counts[index], relevant=True) for index in examples]
        self._judged_at = {example.item: stream.backlog for example in self._judged}
        self._unjudged: list[Example] = []
        self._to_judge: list[Example] = []
        """Picks that the reader will judge at the next visit."""

    def advance(self, snapshot: Snapshot, start: int, rows: Weighted) -> None:
        """Decide the items from index `start` on, which all fall under the snapshot's checkpoint."""
        profile: Profile | None = None
        position, end, look_ahead = start, start + len(rows), _LOOK_AHEAD
        while position < end:
            profile = profile or snapshot.fit(self._learner, self._history(snapshot.statistics.count))
            # Scoring ahead is only for speed: once the reader has judged, the rest is scored again.
            ahead = rows.part(position - start, min(position + look_ahead, end) - start)
            look_ahead *= 2
            for probability in profile.probabilities(ahead).tolist():
                self._decide(position, probability)
                position += 1
                if self._visit(position):
                    profile, look_ahead = None, _LOOK_AHEAD
                    break

    def outcome(self) -> Outcome:
        decided = slice(self._stream.backlog, None)
        probabilities = self._probabilities[decided]
        return Outcome(self._relevant[decided], probabilities > THRESHOLD, probabilities)

    def _decide(self, index: int, probability: float) -> None:
        self._probabilities[index] = probability
        if probability > THRESHOLD:
            pick = Example(index + 1, self._counts[index], probability)
            self._unjudged.append(pick)
            relevant, item = bool(self._relevant[index]), self._stream.items[index].id
            if self._protocol.reader.judges(
                relevant, seed=self._protocol.seed, interest=self._interest, item=item
            ):
                self._to_judge.append(replace(pick, relevant=relevant))

    def _visit(self, arrived: int) -> bool:
        """Let the reader judge, if it is time. Returns whether they did."""
        if not self._to_judge or (arrived - self._stream.backlog) % self._protocol.reader.visits_every:
            return False
        for example in self._to_judge:
            del self._unjudged[bisect_right(self._unjudged, example.item, key=_ITEM) - 1]
            insort(self._judged, example, key=_ITEM)
            self._judged_at[example.item] = arrived
        self._to_judge.clear()
        return True

    def _history(self, checkpoint: int) -> History:
        now = max(checkpoint, self._judged[-1].item if self._judged else 0)
        judged = self._judged
        if half_life := self._protocol.half_life:
            judged = [
                replace(example, weight=fading(now - self._judged_at[example.item], half_life))
                for example in judged
            ]
        picks = self._unjudged[: bisect_right(self._unjudged, now, key=_ITEM)]
        return History(
            description=self._description,
            threshold=THRESHOLD,
            judged=judged,
            picks=picks[-RECENT_PICKS:],
            neighbours=self._neighbours,
        )
