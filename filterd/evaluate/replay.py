"""Replaying a stream through the daemon's text and learning code."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from multiprocessing.connection import Connection, wait
from typing import TypeAlias

from filterd.api import FilterdError, Item, Learner
from filterd.evaluate.measures import Outcome
from filterd.evaluate.past import Past
from filterd.evaluate.stream import Stream
from filterd.evaluate.trial import Protocol, Trial
from filterd.learn.schedule import checkpoint, next_checkpoint
from filterd.learn.snapshot import nearest
from filterd.text.analysis import Analyser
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
    processes: int | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Results:
    """The result does not depend on the number of processes."""
    run = _Run(stream, learners, protocol)
    # Broad interests cost the most, so deal them out in turn.
    interests = sorted(stream.interests, key=lambda name: sum(name in labels for labels in stream.labels))
    tasks = [(learner, interest) for learner in learners for interest in interests]
    processes = min(processes or _cores(), len(tasks))
    outcomes: dict[_Task, Outcome] = {}
    decided = 0
    for news in run.work(tasks) if processes == 1 else _in_parallel(run, tasks, processes):
        if isinstance(news, int):
            decided += news
            progress(decided / (len(tasks) * (len(stream.items) - stream.backlog)))
        else:
            outcomes[news[0]] = news[1]
    return {learner: {name: outcomes[learner, name] for name in stream.interests} for learner in learners}


class _Run:
    def __init__(self, stream: Stream, learners: Mapping[str, Learner], protocol: Protocol) -> None:
        self._stream, self._learners, self._protocol = stream, learners, protocol
        self._analyser = Analyser()
        self._counts = [self._analyser.count(item) for item in stream.items]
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
            description = self._analyser.count(Item(id="", text=self._stream.interests[interest]))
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


def _in_parallel(run: _Run, tasks: Sequence[_Task], processes: int) -> Iterator[_News]:
    # Forking hands over the counts at no cost, and learners loaded from a file cannot be pickled.
    context = multiprocessing.get_context("fork")
    workers, pipes = [], []
    try:
        for share in range(processes):
            receiver, sender = context.Pipe(duplex=False)
            worker = context.Process(target=_serve, args=(run, tasks[share::processes], sender), daemon=True)
            worker.start()
            sender.close()
            workers.append(worker)
            pipes.append(receiver)
        while pipes:
            ready = wait(pipes)
            for pipe in [pipe for pipe in pipes if pipe in ready]:
                try:
                    news = pipe.recv()
                except EOFError:
                    raise FilterdError("A replay process was killed, perhaps for lack of memory.") from None
                if isinstance(news, FilterdError):
                    raise news
                if news is None:
                    pipes.remove(pipe)
                else:
                    yield news
    finally:
        for worker in workers:
            worker.kill()
            worker.join()


def _serve(run: _Run, tasks: Sequence[_Task], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends us, without a traceback from each.
    try:
        for news in run.work(tasks):
            pipe.send(news)
        pipe.send(None)
    except FilterdError as error:
        pipe.send(error)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
