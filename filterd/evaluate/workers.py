"""Spreads work over the machine's cores."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from filterd.api import FilterdError

Task = TypeVar("Task")
News = TypeVar("News")


@dataclass(frozen=True)
class Meeting:
    """Work that yields this waits until all the processes have, and is sent the list of what they brought."""

    brought: object


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(
    work: Callable[[Sequence[Task]], Generator[News | Meeting, Any, None]],
    tasks: Sequence[Task],
    processes: int | None = None,
) -> Iterator[News]:
    """Each process works on its share of the tasks. What they yield, never None, arrives in any order."""
    processes = min(processes or cores(), len(tasks))
    if processes <= 1:
        yield from _attended(work(tasks), lambda meeting: [meeting.brought])
        return
    # Forking hands over the counts at no cost, and learners loaded from a file cannot be pickled.
    context = multiprocessing.get_context("fork")
    workers, pipes = [], []
    try:
        for share in range(processes):
            receiver, sender = context.Pipe()
            # Dealing back and forth evens out tasks that come in order of cost.
            its_tasks = [
                task
                for at, task in enumerate(tasks)
                if share in (at % (2 * processes), ~at % (2 * processes))
            ]
            worker = context.Process(target=_serve, args=(work, its_tasks, sender), daemon=True)
            worker.start()
            sender.close()
            workers.append(worker)
            pipes.append(receiver)
        brought = []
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
                elif isinstance(news, Meeting):
                    brought.append(news.brought)
                    if len(brought) == processes:
                        for waiting in pipes:
                            waiting.send(brought)
                        brought = []
                else:
                    yield news
    finally:
        for worker in workers:
            worker.kill()
            worker.join()


def _attended(
    work: Generator[News | Meeting, Any, None], meet: Callable[[Meeting], object]
) -> Iterator[News]:
    reply = None
    while True:
        try:
            news, reply = work.send(reply), None
        except StopIteration:
            return
        if isinstance(news, Meeting):
            reply = meet(news)
        else:
            yield news


def _serve(
    work: Callable[[Sequence[Task]], Generator[News | Meeting, Any, None]],
    tasks: Sequence[Task],
    pipe: Connection,
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends us, without a traceback from each.

    def meet(meeting: Meeting) -> object:
        pipe.send(meeting)
        return pipe.recv()

    try:
        for news in _attended(work(tasks), meet):
            pipe.send(news)
        pipe.send(None)
    except FilterdError as error:
        pipe.send(error)
