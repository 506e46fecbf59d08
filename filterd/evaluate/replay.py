"""Replaying a stream through the daemon's text and learning code."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import TypeAlias

from filterd.api import FilterdError, Learner, Model
from filterd.evaluate.counting import ItemCounter
from filterd.evaluate.measures import Predictions
from filterd.evaluate.past import Past
from filterd.evaluate.stream import Stream
from filterd.evaluate.trial import Protocol, Trial
from filterd.learn.schedule import Pooled, in_force, is_due, sample_priority
from filterd.learn.snapshot import Snapshot, highest, nearness
from filterd.learn.subject import RECENT_ITEMS
from filterd.system.processes import Copies, cores
from filterd.text.counts import Counts
from filterd.text.phrases import Sequences
from filterd.text.weights import weigh

Results: TypeAlias = dict[str, dict[str, Predictions]]
"""By learner, then by interest."""
_Task: TypeAlias = tuple[str, str]
_Progress: TypeAlias = dict[_Task, tuple[Model, int]]
"""Each task's latest model, and when the reader was last active there."""


def replay(
    stream: Stream,
    learners: Mapping[str, Learner],
    protocol: Protocol,
    *,
    counter: ItemCounter | None = None,
    counts: Sequence[Counts] | None = None,
    processes: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Results:
    """The result does not depend on the number of processes. `counts` are the items', if made already."""
    counter = counter or ItemCounter()
    run = _Run(stream, counts or counter.count(stream.items), learners, protocol, counter)
    # Broad interests cost the most.
    interests = sorted(stream.interests, key=lambda name: -sum(name in labels for labels in stream.labels))
    tasks = [(learner, interest) for learner in learners for interest in interests]
    count = min(processes or cores(), len(tasks))
    # Dealing back and forth evens out tasks that come in order of cost.
    shares = [tasks[at :: 2 * count] + tasks[2 * count - 1 - at :: 2 * count] for at in range(count)]
    with Copies(run, count, learners.values()) as copies:
        reached = list(copies.map(_Run.begin, shares))
        # All the tasks move through the stream together: they share a reader, and each checkpoint's vectors.
        for start, stop in pairwise([*run.checkpoints, len(stream.items)]):
            reached = list(copies.map(_Run.advance, [(start, stop, reached)] * count))
            progress(len(tasks) * (stop - stream.backlog), len(tasks) * (len(stream.items) - stream.backlog))
        outcomes = ChainMap(*copies.map(_Run.outcomes, shares))
    return {learner: {name: outcomes[learner, name] for name in stream.interests} for learner in learners}


def _settled(stream: Stream, poll: int) -> Iterator[int]:
    """The settled checkpoint at each item's arrival, if the backlog is one round and each later one `poll` items."""
    yield from [0] * stream.backlog
    settled = stream.backlog
    for counted in range(stream.backlog, len(stream.items)):
        if (counted - stream.backlog) % poll == 0 and is_due(settled, counted):
            settled = counted
        yield settled


class _Run:
    """Each process has a copy, which takes a share of the tasks."""

    def __init__(
        self,
        stream: Stream,
        counts: Sequence[Counts],
        learners: Mapping[str, Learner],
        protocol: Protocol,
        counter: ItemCounter,
    ) -> None:
        self._stream, self._learners, self._protocol = stream, learners, protocol
        self._counts = counts
        settled = list(_settled(stream, protocol.reader.visits_every))
        arrivals = range(stream.backlog, len(counts))
        self.checkpoints = [at for at in arrivals if in_force(settled[at], at).start == at]
        self._past = Past(counts, list(map(sample_priority, (item.id for item in stream.items), settled)))
        recent = Sequences(self._past.sample(stream.backlog, RECENT_ITEMS))
        self._subjects = {name: counter.subject(text, recent) for name, text in stream.interests.items()}
        self._snapshot: Snapshot | None = None
        self._running: dict[_Task, Trial] = {}

    def begin(self, tasks: Sequence[_Task]) -> _Progress:
        self._snapshot = self._past.snapshot(self._stream.backlog)
        self._running = dict(self._trials(tasks, self._snapshot, self._pool([])))
        return {}

    def advance(self, step: tuple[int, int, Sequence[_Progress]]) -> _Progress:
        """From a checkpoint to the next, given what all the copies reached in the step before."""
        start, stop, reached = step
        snapshot, self._snapshot = self._snapshot or self._past.snapshot(start), None
        pooled = self._pool(reached)
        rows = weigh(self._counts[start:stop], snapshot.statistics)
        for (learner, interest), trial in self._running.items():
            with _blaming(learner, interest):
                trial.advance(snapshot, start, rows, pooled[learner])
        return {task: (trial.model, trial.active) for task, trial in self._running.items()}

    def outcomes(self, tasks: Sequence[_Task]) -> dict[_Task, Predictions]:
        return {task: self._running[task].outcome() for task in tasks}

    def _pool(self, shares: Sequence[_Progress]) -> dict[str, Pooled]:
        progress = ChainMap(*shares)
        pooled = {}
        for name, learner in self._learners.items():
            own = [progress[name, interest] for interest in self._stream.interests] if progress else []
            with _blaming(name, "all interests together"):
                model = learner.pool_interests([model for model, _ in own])
            pooled[name] = Pooled(model, max((active for _, active in own), default=0))
        return pooled

    def _trials(
        self, tasks: Sequence[_Task], snapshot: Snapshot, pooled: Mapping[str, Pooled]
    ) -> Iterator[tuple[_Task, Trial]]:
        backlog = weigh(self._counts[: self._stream.backlog], snapshot.statistics)
        for learner, interest in tasks:
            subject = self._subjects[interest]
            neighbours = highest(nearness(backlog, subject, snapshot.statistics))
            trial = Trial(
                self._stream,
                self._counts,
                self._protocol,
                interest=interest,
                learner=self._learners[learner],
                subject=subject,
                neighbours=[self._counts[index] for index in neighbours],
            )
            with _blaming(learner, interest):
                trial.ask(snapshot, backlog, pooled[learner])
            yield (learner, interest), trial


@contextmanager
def _blaming(learner: str, interest: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise FilterdError(f"The learner {learner} failed on {interest}: {error!r}") from error
