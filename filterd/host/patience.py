"""Calling code that may never return."""

import ctypes
import threading
from collections.abc import Callable
from typing import TypeVar

from filterd.api import FilterdError
from filterd.kit.waiting import wait_awake

T = TypeVar("T")


def within(seconds: float, work: Callable[[], T]) -> T:
    results: list[T] = []
    errors: list[BaseException] = []
    ended = threading.Event()

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)
        ended.set()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    wait_awake(ended, seconds)
    if results:
        return results[0]
    if errors:
        raise errors[0] if isinstance(errors[0], Exception) else FilterdError(f"It raised {errors[0]!r}.")
    interrupt(thread)
    raise FilterdError(f"It gave no answer for {seconds:g} seconds.")


def interrupt(thread: threading.Thread) -> None:
    """Ends a thread that is spinning in Python. One that is blocked ends when its call returns."""
    if thread.is_alive():
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
        )
