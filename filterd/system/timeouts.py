"""Calling code that may never return."""

import ctypes
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from filterd.api import FilterdError
from filterd.kit.waiting import wait_awake

T = TypeVar("T")

_LONGEST_SILENCE = 3.5


class _Stopwatch:
    """Counts the seconds in which this process ran, so that a suspend uses up no timeout.

    Whoever watches a timeout reads it every second or two. A longer silence means that the process stood still.
    """

    def __init__(self) -> None:
        self._state = time.monotonic(), 0.0

    def __call__(self) -> float:
        (last, total), now = self._state, time.monotonic()
        total += now - last if now - last < _LONGEST_SILENCE else 0
        self._state = now, total
        return total


awake = _Stopwatch()


def within(seconds: float, work: Callable[[], T]) -> T:
    outcome: Future[T] = Future()
    ended = threading.Event()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(
                error if isinstance(error, Exception) else FilterdError(f"It raised {error!r}.")
            )
        ended.set()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    if wait_awake(ended, seconds):
        return outcome.result()
    interrupt(thread)
    raise FilterdError(f"It gave no answer for {seconds:g} seconds.")


def interrupt(thread: threading.Thread) -> None:
    """Ends a thread that is spinning in Python. One that is blocked ends when its call returns."""
    if thread.is_alive():
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
        )
