"""Lets threads take turns at computing, while they wait on the network side by side.

Threads that all want the interpreter hand it over at every query and every call into native code. With
sixteen feeds that costs as much as the work itself.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_TIMEOUT = 3
"""After so many seconds a thread goes ahead anyway, so that a stuck one holds nobody up."""


class CpuLock:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder: int | None = None

    @contextmanager
    def held(self) -> Iterator[None]:
        self._take()
        try:
            yield
        finally:
            self._give()

    @contextmanager
    def released(self) -> Iterator[None]:
        """Let go of it meanwhile, if this thread has it."""
        had = self._give()
        try:
            yield
        finally:
            if had:
                self._take()

    def _take(self) -> None:
        if self._lock.acquire(timeout=_TIMEOUT):
            self._holder = threading.get_ident()

    def _give(self) -> bool:
        if had := self._holder == threading.get_ident():
            self._holder = None
            self._lock.release()
        return had


CPU_LOCK = CpuLock()
"""One for the whole process, as the interpreter is."""
