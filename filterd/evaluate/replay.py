"""Replaying a stream through the daemon's text and learning code."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

from filterd.api import FilterdError, Item, Learner
from filterd.evaluate.counting import ItemCounter
from filterd.evaluate.measures import Outcome
from filterd.evaluate.past import Past
from filterd.evaluate.stream import Stream
from filterd.evaluate.trial import Protocol, Trial
from filterd.evaluate.workers import in_parallel
from filterd.learn.schedule import checkpoint, next_checkpoint
from filterd.learn.snapshot import nearest
from filterd.text.counts import Counts
from filterd.text.weights import weigh

Results: TypeAlias = dict[str, dict[str, Outcome]]
"""By learner, then by interest."""
_Task: TypeAlias = tuple[str, str]
_News: TypeAlias = int | tuple[_Task, Outcome]
"""A number of decisions made, or a finished task."""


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
    outcomes: dict[_Task, Outcome] = {}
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

    def work(self, tasks: Sequence[_Task]) -> Iterator[_News]:
        """All the tasks move through the stream together, to share each checkpoint's vectors."""
        trials = dict(self._trials(tasks))
        start = self._stream.backlog
        while start < len(self._counts):
            snapshot = self._past.snapshot(checkpoint(start))
            rows = weigh(self._counts[start : next_checkpoint(start)], snapshot.statistics)
            for (learner, interest), trial in trials.items():
                try:
                    trial.advance(snapshot, start, rows)
                except Exception as error:
                    raise FilterdError(f"The learner {learner} failed on {interest}: {error!r}") from error
            start += len(rows)
            yield len(rows) * len(trials)
        yield from ((task, trial.outcome()) for task, trial in trials.items())

    def _trials(self, tasks: Sequence[_Task]) -> Iterator[tuple[_Task, Trial]]:
        statistics = self._past.statistics(checkpoint(self._stream.backlog))
        backlog = weigh(self._counts[: self._stream.backlog], statistics)
        for learner, interest in tasks:
            description = self._descriptions[interest]
            neighbours = nearest(backlog, weigh([description], statistics))
            trial = Trial(
                self._stream,
                self._counts,
                self._protocol,
                interest=interest,
                learner=self._learners[learner],
                description=description,
                neighbours=[self._counts[index] for index in neighbours],
            )
            yield (learner, interest), trial
