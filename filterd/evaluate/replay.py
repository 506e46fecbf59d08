"""Replaying a stream through the daemon's text and learning code."""

from collections import ChainMap
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from filterd.api import FilterdError, Item, Learner, Model
from filterd.evaluate.counting import ItemCounter
from filterd.evaluate.measures import Predictions
from filterd.evaluate.past import Past
from filterd.evaluate.stream import Stream
from filterd.evaluate.trial import Protocol, Trial
from filterd.evaluate.workers import Meeting, in_parallel
from filterd.learn.schedule import Pooled, checkpoint, next_checkpoint
from filterd.learn.snapshot import Snapshot, nearest
from filterd.text.counts import Counts
from filterd.text.weights import weigh

Results: TypeAlias = dict[str, dict[str, Predictions]]
"""By learner, then by interest."""
_Task: TypeAlias = tuple[str, str]
_News: TypeAlias = int | tuple[_Task, Predictions]
"""A number of decisions made, or a finished task."""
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
    outcomes: dict[_Task, Predictions] = {}
    decided = 0
    for news in in_parallel(run.work, tasks, processes):
        if isinstance(news, int):
            decided += news
            progress(decided, len(tasks) * (len(stream.items) - stream.backlog))
        else:
            outcomes[news[0]] = news[1]
    return {learner: {name: outcomes[learner, name] for name in stream.interests} for learner in learners}


class _Run:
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
        descriptions = counter.count([Item(id="", text=text) for text in stream.interests.values()])
        self._descriptions = dict(zip(stream.interests, descriptions, strict=True))
        self._past = Past(self._counts)

    def work(self, tasks: Sequence[_Task]) -> Generator[_News | Meeting, list[_Progress], None]:
        """All the tasks move through the stream together: they share a reader, and each checkpoint's vectors."""
        start = self._stream.backlog
        snapshot = self._past.snapshot(checkpoint(start))
        pooled = self._pool([])
        trials = dict(self._trials(tasks, snapshot, pooled))
        while True:
            rows = weigh(self._counts[start : next_checkpoint(start)], snapshot.statistics)
            for (learner, interest), trial in trials.items():
                with _blaming(learner, interest):
                    trial.advance(snapshot, start, rows, pooled[learner])
            yield len(rows) * len(trials)
            if (start := start + len(rows)) == len(self._counts):
                break
            snapshot = self._past.snapshot(checkpoint(start))
            pooled = self._pool(
                (yield Meeting({task: (each.model, each.active) for task, each in trials.items()}))
            )
        for task, trial in trials.items():
            yield task, trial.outcome()

    def _pool(self, shares: Sequence[_Progress]) -> dict[str, Pooled]:
        progress = ChainMap(*shares)
        pooled = {}
        for name, learner in self._learners.items():
            own = [progress[name, interest] for interest in self._stream.interests] if shares else []
            with _blaming(name, "all interests together"):
                model = learner.pool_interests([model for model, _ in own])
            pooled[name] = Pooled(model, max((active for _, active in own), default=0))
        return pooled

    def _trials(
        self, tasks: Sequence[_Task], snapshot: Snapshot, pooled: Mapping[str, Pooled]
    ) -> Iterator[tuple[_Task, Trial]]:
        backlog = weigh(self._counts[: self._stream.backlog], snapshot.statistics)
        for learner, interest in tasks:
            description = self._descriptions[interest]
            neighbours = nearest(backlog, weigh([description], snapshot.statistics))
            trial = Trial(
                self._stream,
                self._counts,
                self._protocol,
                interest=interest,
                learner=self._learners[learner],
                description=description,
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
