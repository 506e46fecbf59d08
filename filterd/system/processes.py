"""Worker processes, on loky.

loky starts a new interpreter. A fork would inherit other threads' locks and the runner's, and the standard
library's `spawn` would run the caller's script again. Each `Worker` is an executor of one process, because a
death fails everything that an executor holds.
"""

import gc
import importlib.util
import os
import pickle
import resource
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cache
from itertools import cycle
from multiprocessing import resource_tracker
from typing import Any, Generic, Self, TypeVar

import cloudpickle
import loky
from loky.backend import resource_tracker as loky_tracker
from loky.backend.context import LokyContext

from filterd.api import FilterdError

Value = TypeVar("Value")
Given = TypeVar("Given")
Result = TypeVar("Result")

# Without the last, loky would replace a process that has grown, and what it holds would be lost.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "PYTHONSAFEPATH": "1", "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}
_held: list[Any] = []

# Work may come just as an idle process ends. loky then starts another.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")


class Died(Exception):
    """The argument is the exit status: minus the number of the signal, if one ended the process."""


def cores() -> int:
    return int(loky.cpu_count())


class _Context(LokyContext):  # type: ignore[misc]
    """Keeps the latest process, since loky gives its exit status only within a sentence."""

    def Process(self, **options: Any) -> Any:
        self.process = super().Process(**options)
        return self.process


class Worker:
    """One process. It starts when there is work, and ends when idle or with its parent."""

    def __init__(self, idle_seconds: float | None = None) -> None:
        _start_trackers()
        self._context = _Context()
        self._executor = loky.ProcessPoolExecutor(
            1,
            timeout=idle_seconds,
            context=self._context,
            initializer=_set_up,
            initargs=(os.getpid(),),
            env=_ENVIRONMENT,
        )
        self._results = self._executor._result_queue

    def submit(self, function: Callable[..., Result], *arguments: object) -> Callable[[], Result]:
        """Starts at once. What it returns waits for the result, and raises Died if the process has."""
        try:
            future: Future[Result] = self._executor.submit(function, *arguments)
        except loky.BrokenProcessPool:
            raise Died(-signal.SIGKILL) from None

        def result() -> Result:
            while wait([future], 1).not_done:
                if self._context.process.exitcode and wait([future], 1).not_done:
                    # It died halfway through its answer, and loky would wait for the rest for ever.
                    self._results.close()
            if isinstance(future.exception(), loky.BrokenProcessPool):
                self.close()
                raise Died(self._context.process.exitcode)
            return future.result()

        return result

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)


class Copies(Generic[Value]):
    """An object in each of several processes, for long work on the same data. It runs under no cap."""

    def __init__(self, value: Value, count: int, code: Iterable[object] = ()) -> None:
        """`code` is what in the value may come from a plugin's file. A single copy stays in this process."""
        self._value = value
        self._workers = [Worker() for _ in range(count)] if count > 1 else []
        pickled = cloudpickle.dumps(value) if self._workers else b""
        self._starting = [worker.submit(_hold, pickled, files_of(code)) for worker in self._workers]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for worker in self._workers:
            worker.close()

    def map(self, method: Callable[[Value, Given], Result], inputs: Iterable[Given]) -> Iterator[Result]:
        """The inputs are dealt to the copies in turn. The results come in order."""
        if not self._workers:
            yield from (method(self._value, each) for each in inputs)
            return
        try:
            while self._starting:
                self._starting.pop()()
            dealt = zip(cycle(self._workers), inputs, strict=False)
            for result in [worker.submit(_call_held, method, each) for worker, each in dealt]:
                yield result()
        except Died:
            raise FilterdError("A worker process was killed, perhaps for lack of memory.") from None


def files_of(code: Iterable[object]) -> dict[str, str]:
    """Where the modules of functions, classes or instances are, for `load`."""
    modules = (sys.modules.get(each.__module__) for each in code)
    return {
        module.__name__: file for module in modules if module and (file := getattr(module, "__file__", ""))
    }


def load(pickled: bytes, files: Mapping[str, str]) -> Any:
    """Unpickles code that may be from a plugin's file, which cannot be imported by its name."""
    for name in files.keys() - {"__main__"}:
        with suppress(ModuleNotFoundError):
            importlib.import_module(name)
        if getattr(sys.modules.get(name), "__file__", None) != files[name]:
            spec: Any = importlib.util.spec_from_file_location(name, files[name])
            sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
    return pickle.loads(pickled)


@cache
def _start_trackers() -> None:
    """loky needs two processes that clear up its semaphores. They must not import from the current folder.

    `putenv` leaves `os.environ` alone, which is what the user's commands are given.
    """
    os.putenv("PYTHONSAFEPATH", "1")
    loky_tracker.ensure_running()
    resource_tracker.ensure_running()
    os.putenv("PYTHONSAFEPATH", os.environ.get("PYTHONSAFEPATH", ""))


def _set_up(parent: int) -> None:
    # In a session of its own, it does not get the terminal's Ctrl-C.
    os.setsid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    gc.set_threshold(50_000)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _hold(pickled: bytes, files: Mapping[str, str]) -> None:
    _held.append(load(pickled, files))


def _call_held(method: Callable[[Any, Given], Result], given: Given) -> Result:
    return method(_held[0], given)
