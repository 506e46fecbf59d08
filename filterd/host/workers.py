"""A pool of processes that read outside bytes, each input under a cap on CPU time and memory.

`Workers.map` cuts its inputs into batches. One thread tends each process: it hands over a batch and waits
for the results. If the process dies, the batch's inputs are tried one by one, so that only an input
that ends a process on its own is given up. Processes start when there is work, and end when idle.
"""

import atexit
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from filterd.api import FilterdError, Unavailable
from filterd.host.worker import Input, Task, receive, send

Given = TypeVar("Given")
Result = TypeVar("Result")

_MOST_WORKERS = 3
"""The parent cannot store faster than so many read."""
_BATCH_INPUTS = 50
_BATCH_BYTES = 64_000
_MOST_KILLS = 5
_OUT_OF_TIME = (signal.SIGPROF, signal.SIGALRM)
_CRASHES = (signal.SIGABRT, signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGTRAP)
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; from filterd.host.worker import serve; serve(int(sys.argv[1]))"
)


@dataclass(frozen=True)
class Cap:
    """What one input may use. A large one gets more, in proportion."""

    cpu_seconds: float = 5
    cpu_seconds_per_megabyte: float = 10
    megabytes: float = 300
    megabytes_per_megabyte: float = 60

    def on(self, pickled: bytes) -> Input:
        size = len(pickled) / 1e6
        return Input(
            pickled,
            self.cpu_seconds + size * self.cpu_seconds_per_megabyte,
            int((self.megabytes + size * self.megabytes_per_megabyte) * 1e6),
        )


@dataclass
class _Batch:
    task: Task
    done: threading.Event = field(default_factory=threading.Event)
    results: list[bytes] = field(default_factory=list)
    singles: list["_Batch"] = field(default_factory=list)
    """Takes the place of the results, once the batch has ended a process."""
    trouble: str | None = None
    kills: int = 0


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Safe to share between threads."""

    def __init__(self, most: int | None = None, cap: Cap | None = None, idle_seconds: float = 10) -> None:
        self._most = most or min(cores(), _MOST_WORKERS)
        self._cap = cap or Cap()
        self._idle_seconds = idle_seconds
        self.forget()

    def forget(self) -> None:
        """For a forked child, which has none of the threads that tend the processes."""
        self._changed = threading.Condition()
        self._queue: deque[_Batch] = deque()
        self._suspects: deque[_Batch] = deque()
        """These wait for all other work, so that a flood of bad inputs holds up only its own source."""
        self._processes: set[_Process] = set()
        self._tenders = 0
        self._idle = 0

    def map(
        self,
        function: Callable[[Given], Result],
        inputs: Iterable[Given],
        wait: Callable[[threading.Event], object] = threading.Event.wait,
    ) -> Iterator[Result | FilterdError]:
        """Starts at once. Gives each input's result in order, or the error that it came to.

        Raises Unavailable for trouble that is no input's fault, so that nothing is given up for it.
        """
        batches = [_Batch(_task(function, some)) for some in self._batches(inputs)]
        self._submit(batches)
        return self._results(batches, wait)

    def close(self) -> None:
        """Ends the processes and the work in hand. The next `map` starts others."""
        with self._changed:
            while queue := self._queue or self._suspects:
                _fail(queue.pop(), "The worker processes were stopped.")
            processes = list(self._processes)
        for process in processes:
            process.stopped = True
            process.end()

    def _batches(self, inputs: Iterable[object]) -> Iterator[list[Input]]:
        some: list[Input] = []
        size = 0
        for each in inputs:
            some.append(self._cap.on(pickle.dumps(each)))
            size += len(some[-1].pickled)
            if len(some) >= _BATCH_INPUTS or size >= _BATCH_BYTES:
                yield some
                some, size = [], 0
        if some:
            yield some

    def _submit(self, batches: list[_Batch], *, suspect: bool = False) -> None:
        with self._changed:
            (self._suspects if suspect else self._queue).extend(batches)
            self._changed.notify(len(batches))
            for _ in range(
                min(len(self._queue) + len(self._suspects) - self._idle, self._most - self._tenders)
            ):
                self._tenders += 1
                threading.Thread(target=self._tend, daemon=True).start()

    def _results(self, batches: list[_Batch], wait: Callable[[threading.Event], object]) -> Iterator[Any]:
        while batches:
            batch = batches.pop(0)
            if not batch.done.is_set():
                wait(batch.done)
            if batch.trouble:
                raise Unavailable(batch.trouble)
            batches[:0] = batch.singles
            yield from map(pickle.loads, batch.results)

    def _next(self) -> _Batch | None:
        with self._changed:
            self._idle += 1
            self._changed.wait_for(lambda: self._queue or self._suspects, self._idle_seconds)
            self._idle -= 1
            if queue := self._queue or self._suspects:
                return queue.popleft()
            self._tenders -= 1
            return None

    def _tend(self) -> None:
        process = None
        while batch := self._next():
            try:
                if process and not process.is_alive:
                    self._retire(process)
                    process = None
                process = process or self._start()
                answer = process.ask(batch.task)
            except Exception as error:
                _fail(batch, f"A worker process could not be used: {error}.")
                if process:
                    process.end()
                continue
            if isinstance(answer, str):
                _fail(batch, f"A worker process could not load the code. Was filterd upgraded? {answer}")
            elif answer is not None:
                batch.results = answer
                batch.done.set()
            elif process.stopped:
                _fail(batch, "The worker processes were stopped.")
            else:
                self._after_death(batch, process.end())
        if process:
            self._retire(process)

    def _start(self) -> "_Process":
        with self._changed:
            self._processes.add(process := _Process())
            return process

    def _retire(self, process: "_Process") -> None:
        process.end()
        with self._changed:
            self._processes.discard(process)

    def _after_death(self, batch: _Batch, status: int) -> None:
        inputs = batch.task.inputs
        if status >= 0:
            _fail(batch, f"A worker process ended with status {status}. Check the installation.")
        elif -status not in (*_OUT_OF_TIME, *_CRASHES):
            batch.kills += 1
            if batch.kills < _MOST_KILLS:
                self._submit([batch])
            else:
                _fail(batch, "Worker processes keep being killed, perhaps for lack of memory.")
        elif len(inputs) > 1:
            batch.singles = [_Batch(batch.task._replace(inputs=[each])) for each in inputs]
            self._submit(batch.singles, suspect=True)
            batch.done.set()
        else:
            cause = (
                f"took more than {inputs[0].cpu_seconds:.0f} seconds"
                if -status in _OUT_OF_TIME
                else f"took more than {inputs[0].memory / 1e6:.0f} MB, or crashed the parser"
            )
            batch.results = [pickle.dumps(FilterdError(f"Reading it {cause}."))]
            batch.done.set()


class _Process:
    def __init__(self) -> None:
        self.stopped = False
        self._channel, theirs = socket.socketpair()
        with theirs:
            # Not a fork, which would inherit other threads' locks and the runner's. In a session of its
            # own, it does not get the terminal's Ctrl-C.
            self._popen = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, str(theirs.fileno()), *sys.path],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )

    @property
    def is_alive(self) -> bool:
        return self._popen.poll() is None

    def ask(self, task: Task) -> list[bytes] | str | None:
        """None if the process has died."""
        try:
            send(self._channel, task)
            answer: list[bytes] | str = receive(self._channel)
        except OSError:
            self._popen.wait()
            return None
        return answer

    def end(self) -> int:
        self._popen.kill()
        status = self._popen.wait()
        self._channel.close()
        return status


def _task(function: Callable[[Any], Any], inputs: list[Input]) -> Task:
    module = (function.func if isinstance(function, partial) else function).__module__
    return Task(
        sys.path, module, getattr(sys.modules[module], "__file__", None), pickle.dumps(function), inputs
    )


def _fail(batch: _Batch, trouble: str) -> None:
    batch.trouble = trouble
    batch.done.set()


POOL = Workers()
"""One for the whole process, so that it outlasts a reload."""
atexit.register(POOL.close)
os.register_at_fork(after_in_child=POOL.forget)
