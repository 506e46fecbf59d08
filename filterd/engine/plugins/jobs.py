"""Work on threads that filterd can walk away from."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from filterd.engine.plugins.context import wait_for_workers
from filterd.engine.plugins.position import Abandoned
from filterd.system.cpu_lock import CPU_LOCK
from filterd.system.timeouts import awake

T = TypeVar("T")


class Job:
    """Times the plugin's share of some work, so that one that hangs is noticed and slow storing is not."""

    def __init__(self, limit: float, stopping: threading.Event | None = None) -> None:
        self.limit = limit
        self.abandoned = False
        self._stopping = stopping or threading.Event()
        self._entered: float | None = None
        self.spent = 0.0

    @property
    def should_stop(self) -> bool:
        return self._stopping.is_set()

    @property
    def hung(self) -> bool:
        entered = self._entered
        return entered is not None and awake() - entered > self.limit

    @contextmanager
    def in_plugin(self) -> Iterator[None]:
        self._entered = awake()
        earlier = wait_for_workers.set(self.wait)
        try:
            yield
        finally:
            wait_for_workers.reset(earlier)
            self._leave()
            if self.abandoned:
                raise Abandoned("filterd has stopped waiting for this plugin.")

    def wait(self, done: threading.Event) -> None:
        """For the worker processes. Their time is not the plugin's, and a stop does not wait for them."""
        was_in_plugin = self._leave()
        try:
            with CPU_LOCK.released():
                while not done.wait(0.2):
                    if self.abandoned or self._stopping.is_set():
                        raise Abandoned("filterd is stopping.")
        finally:
            if was_in_plugin:
                self._entered = awake()

    def _leave(self) -> bool:
        entered, self._entered = self._entered, None
        if entered is not None:
            self.spent += awake() - entered
        return entered is not None

    def timed(self, values: Iterable[T]) -> Iterator[T]:
        with self.in_plugin():
            iterator = iter(values)
        while True:
            with self.in_plugin():
                try:
                    value = next(iterator)
                except StopIteration:
                    return
            yield value
