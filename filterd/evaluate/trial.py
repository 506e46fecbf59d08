"""One interest's passage through a stream, with one learner. Time is the number of items that have arrived."""

from bisect import insort
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from filterd.api import Learner, Model
from filterd.evaluate.measures import Predictions
from filterd.evaluate.readers import Reader
from filterd.evaluate.stream import Stream
from filterd.learn import questions
from filterd.learn.profile import Profile, as_lists
from filterd.learn.schedule import Pooled, UnjudgedPick, picks_in_evidence
from filterd.learn.snapshot import Example, History, Snapshot, fading
from filterd.learn.subject import Subject
from filterd.text.counts import Counts
from filterd.text.weights import Weighted, weigh

THRESHOLD = 1 / 3
_LOOK_AHEAD = 24


@dataclass(frozen=True, kw_only=True)
class Protocol:
    reader: Reader
    seed: int = 0
    half_life: float | None = None
    """In items, since a stream need not have dates."""
    answers: int = 0
    """How many questions about the backlog the reader answers for each interest."""


class Trial:
    def __init__(
        self,
        stream: Stream,
        counts: Sequence[Counts],
        protocol: Protocol,
        *,
        interest: str,
        learner: Learner,
        subject: Subject,
        neighbours: Sequence[Counts],
    ) -> None:
        self._stream, self._counts, self._protocol = stream, counts, protocol
        self._interest, self._learner = interest, learner
        self._subject, self._neighbours = subject, neighbours
        self._relevant = np.array([interest in labels for labels in stream.labels])
        self._probabilities = np.zeros(len(counts))
        self._judged: list[Example] = []
        self._judged_at: dict[int, int] = {}
        self._unjudged: list[UnjudgedPick] = []
        self._waiting: list[UnjudgedPick] = []
        """The picks since the reader's last visit."""
        self.active = 0
        """When the reader last judged or opened something of this interest."""
        self.model: Model = {}
        """The latest."""
        for index in np.flatnonzero(self._relevant[: stream.backlog])[: protocol.reader.examples].tolist():
            self._judge(Example(index + 1, counts[index], relevant=True), stream.backlog)

    def ask(self, snapshot: Snapshot, backlog: Weighted, pooled: Pooled) -> None:
        first = max(len(backlog) - questions.RECENT_ITEMS, 0)
        rows = backlog.part(first, len(backlog)) if first else backlog
        for _ in range(self._protocol.answers):
            profile = self._fit(snapshot, pooled)
            probabilities, standard_scores = profile.predict(rows)
            askable = ~np.isin(np.arange(first, len(backlog)) + 1, list(self._judged_at))
            known = weigh([example.counts for example in self._judged], snapshot.statistics)
            if not (best := questions.by_worth(rows, probabilities, askable, known)):
                return
            index = first + best[0]
            answer = Example(
                index + 1,
                self._counts[index],
                relevant=bool(self._relevant[index]),
                standard_score=None if standard_scores is None else float(standard_scores[best[0]]),
                asked=True,
            )
            self._judge(answer, len(backlog))

    def advance(self, snapshot: Snapshot, start: int, rows: Weighted, pooled: Pooled) -> None:
        """Decide the items from index `start` on, which all fall under the snapshot's checkpoint."""
        profile: Profile | None = None
        position, end, look_ahead = start, start + len(rows), _LOOK_AHEAD
        while position < end:
            profile = profile or self._fit(snapshot, pooled)
            # Scoring ahead is only for speed: once the reader has responded, the rest is scored again.
            ahead = rows.part(position - start, min(position + look_ahead, end) - start)
            look_ahead *= 2
            for probability, standard_score in zip(*as_lists(profile.predict(ahead)), strict=True):
                self._probabilities[position] = probability
                position += 1
                if probability > THRESHOLD:
                    self._waiting.append(UnjudgedPick(position, probability, standard_score))
                if self._visit(position):
                    profile, look_ahead = None, _LOOK_AHEAD
                    break

    def outcome(self) -> Predictions:
        decided = slice(self._stream.backlog, None)
        probabilities = self._probabilities[decided]
        return Predictions(self._relevant[decided], probabilities > THRESHOLD, probabilities)

    def _visit(self, now: int) -> bool:
        """Show the reader the waiting picks, if it is time. Returns whether they judged or opened any."""
        reader = self._protocol.reader
        if not self._waiting or (now - self._stream.backlog) % reader.visits_every:
            return False
        for pick in self._waiting:
            index, relevant = pick.item - 1, bool(self._relevant[pick.item - 1])
            response = reader.response(
                relevant, seed=self._protocol.seed, interest=self._interest, item=self._stream.items[index].id
            )
            if response == "judges":
                judged = Example(
                    pick.item,
                    self._counts[index],
                    pick.probability,
                    relevant,
                    standard_score=pick.standard_score,
                )
                self._judge(judged, now)
            elif response == "opens":
                self._unjudged.append(pick._replace(shown=now, opened=now))
                self.active = now
            else:
                self._unjudged.append(pick._replace(shown=now))
        self._waiting.clear()
        return self.active == now

    def _judge(self, example: Example, now: int) -> None:
        insort(self._judged, example, key=attrgetter("item"))
        self._judged_at[example.item] = self.active = now

    def _fit(self, snapshot: Snapshot, pooled: Pooled) -> Profile:
        horizon = max(snapshot.statistics.count, self._judged[-1].item if self._judged else 0)
        half_life, judged = self._protocol.half_life, self._judged
        if half_life:
            judged = [
                replace(each, weight=fading(horizon - self._judged_at[each.item], half_life))
                for each in judged
            ]
        picks = [
            Example(
                pick.item,
                self._counts[pick.item - 1],
                pick.probability,
                standard_score=pick.standard_score,
                weight=fading(horizon - (pick.shown or horizon), half_life),
                opened=pick.opened is not None,
                passed_over=passed_over,
            )
            for pick, passed_over in picks_in_evidence(
                [*self._unjudged, *self._waiting], horizon, max(self.active, pooled.active)
            )
        ]
        history = History(
            subject=self._subject,
            threshold=THRESHOLD,
            judged=judged,
            picks=picks,
            neighbours=self._neighbours,
            pooled=pooled.model,
        )
        profile = snapshot.fit(self._learner, history)
        self.model = profile.model
        return profile
