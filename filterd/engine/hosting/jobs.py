"""Work on threads that filterd can walk away from."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from filterd.engine.hosting.context import Abandoned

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
        return entered is not None and time.monotonic() - entered > self.limit

    @contextmanager
    def in_plugin(self) -> Iterator[None]:
        self._entered = entered = time.monotonic()
        try:
            yield
        finally:
            self._entered = None
            self.spent += time.monotonic() - entered
            if self.abandoned:
                raise Abandoned("filterd has stopped waiting for this plugin.")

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
