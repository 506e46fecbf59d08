"""Spreads work over the machine's cores."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import TypeVar

from filterd.api import FilterdError

Task = TypeVar("Task")
News = TypeVar("News")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(
    work: Callable[[Sequence[Task]], Iterator[News]], tasks: Sequence[Task], processes: int | None = None
) -> Iterator[News]:
    """Each process works on its share of the tasks. What they yield, never None, arrives in any order."""
    processes = min(processes or cores(), len(tasks))
    if processes <= 1:
        yield from work(tasks)
        return
    # Forking hands over the counts at no cost, and learners loaded from a file cannot be pickled.
    context = multiprocessing.get_context("fork")
    workers, pipes = [], []
    try:
        for share in range(processes):
            receiver, sender = context.Pipe(duplex=False)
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


def _serve(work: Callable[[Sequence[Task]], Iterator[News]], tasks: Sequence[Task], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends us, without a traceback from each.
    try:
        for news in work(tasks):
            pipe.send(news)
        pipe.send(None)
    except FilterdError as error:
        pipe.send(error)
