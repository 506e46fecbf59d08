"""The pool that reads outside bytes, each input under a cap on CPU time and memory.

`Workers.map` cuts its inputs into batches. If a batch ends its process, its inputs are tried one by one, so
that only an input that ends a process on its own is given up. The kernel enforces the cap, so it holds in
native code too.
"""

import os
import pickle
import resource
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import count
from queue import PriorityQueue
from typing import Any, NamedTuple, TypeVar

from filterd.api import FilterdError, Unavailable
from filterd.system.processes import Died, Worker, cores, files_of, load

Given = TypeVar("Given")
Result = TypeVar("Result")

_MOST_WORKERS = 3
"""The parent cannot store faster than so many read."""
_BATCH_INPUTS = 50
_BATCH_BYTES = 64_000
_MOST_KILLS = 5
_WAITING_PER_CPU_SECOND = 60
"""A function that blocks uses no CPU time, so a second timer ends it. A busy machine must not set that off."""
_IMPORT_SECONDS = 300
_OUT_OF_TIME = (signal.SIGPROF, signal.SIGALRM)
_CRASHES = (signal.SIGABRT, signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGTRAP)
_STOPPED = "The worker processes were stopped."


class _Caller(threading.local):
    """The work of the thread that came first goes first. In plain turns, all polls would reach the store at once,
    and leave the processes idle meanwhile."""

    def __init__(self) -> None:
        self.rank = next(_ranks)


_Queue = PriorityQueue[tuple[int, int, Future[list[bytes]], Callable[[], list[bytes]]]]
_ranks = count()
_caller = _Caller()


class Input(NamedTuple):
    pickled: bytes
    cpu_seconds: float
    memory: int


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


class Workers:
    """Safe to share between threads."""

    def __init__(self, most: int | None = None, cap: Cap | None = None, idle_seconds: float = 10) -> None:
        self._most = most or min(cores(), _MOST_WORKERS)
        self._cap = cap or Cap()
        self._idle_seconds = idle_seconds
        self.reset()

    def reset(self) -> None:
        """Lets go of the processes without ending them, as a forked child must."""
        self._lock = threading.Lock()
        self._threads = ThreadPoolExecutor(self._most)
        self._workers: dict[int, Worker] = {}
        """Each thread waits on its own."""
        self._working: set[int] = set()
        self._queue = _Queue()

    @property
    def is_busy(self) -> bool:
        return not self._queue.empty()

    def map(
        self,
        function: Callable[[Given], Result],
        inputs: Iterable[Given],
        wait: Callable[[threading.Event], object] = threading.Event.wait,
    ) -> Iterator[Result | FilterdError]:
        """Starts at once. Gives each input's result in order, or the error that it came to.

        Raises Unavailable for trouble that is no input's fault, so that nothing is given up for it.
        """
        threads = self._threads

        def start(batch: list[Input]) -> Future[list[bytes]]:
            with self._lock:
                if threads is not self._threads:
                    raise Unavailable(_STOPPED)
                future: Future[list[bytes]] = Future()
                work = partial(self._run, threads, _task(function, batch))
                self._queue.put((_caller.rank, next(_ranks), future, work))
                threads.submit(_run_next, self._queue)
                return future

        def results(batch: list[Input], future: Future[list[bytes]]) -> Iterator[Any]:
            done = threading.Event()
            future.add_done_callback(lambda _: done.set())
            if not done.is_set():
                wait(done)
            if not isinstance(error := future.exception(), Died):
                yield from map(pickle.loads, future.result())
            elif len(batch) == 1:
                yield _over_the_cap(batch[0], -error.args[0])
            else:
                # One at a time, so that a flood of bad inputs holds up only its own source.
                for each in batch:
                    yield from results([each], start([each]))

        started = [results(batch, start(batch)) for batch in self._batches(inputs)]
        return (result for batch in started for result in batch)

    def close(self) -> None:
        """Ends the processes and the work in hand. The next `map` starts others."""
        with self._lock:
            self._threads.shutdown(wait=False)
            self._threads, self._queue = ThreadPoolExecutor(self._most), _Queue()
            while self._workers:
                self._workers.popitem()[1].close()

    def end_idle(self) -> None:
        """Without waiting for their idle time to pass."""
        with self._lock:
            for thread in self._workers.keys() - self._working:
                self._workers.pop(thread).close()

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

    def _run(self, threads: ThreadPoolExecutor, task: Callable[[], list[bytes]]) -> list[bytes]:
        """Raises Died if an input may be to blame."""
        me = threading.get_ident()
        for _ in range(_MOST_KILLS):
            try:
                with self._lock:
                    if threads is not self._threads:
                        break
                    self._workers[me] = self._workers.get(me) or Worker(self._idle_seconds)
                    self._working.add(me)
                    result = self._workers[me].submit(task)
                return result()
            except Died as death:
                with self._lock:
                    self._workers.pop(me, None)
                if (status := death.args[0] or 0) >= 0:
                    raise Unavailable(
                        f"A worker ended with status {status}. Check the installation."
                    ) from None
                if -status in (*_OUT_OF_TIME, *_CRASHES):
                    raise
            except Exception as error:
                if threads is self._threads:
                    raise Unavailable(
                        f"A worker could not be used. Was filterd upgraded? {error!r}"
                    ) from None
            finally:
                self._working.discard(me)
        killed = "Worker processes keep being killed, perhaps for lack of memory."
        raise Unavailable(killed if threads is self._threads else _STOPPED)


def _run_next(queue: _Queue) -> None:
    *_, future, work = queue.get()
    try:
        future.set_result(work())
    except BaseException as error:
        future.set_exception(error)


def _task(function: Callable[[Any], Any], inputs: list[Input]) -> Callable[[], list[bytes]]:
    files = files_of([function.func if isinstance(function, partial) else function])
    return partial(_call_on_each, pickle.dumps(function), files, inputs)


def _over_the_cap(given: Input, ended_by: int) -> FilterdError:
    if ended_by in _OUT_OF_TIME:
        return FilterdError(f"Reading it took more than {given.cpu_seconds:.0f} seconds.")
    return FilterdError(f"Reading it took more than {given.memory / 1e6:.0f} MB, or crashed the parser.")


def _call_on_each(function: bytes, files: Mapping[str, str], inputs: list[Input]) -> list[bytes]:
    for number in _OUT_OF_TIME:
        signal.signal(number, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, _IMPORT_SECONDS)
    try:
        return list(map(partial(_call, load(function, files)), inputs))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _call(function: Callable[[Any], Any], given: Input) -> bytes:
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    cap = given.memory if soft == resource.RLIM_INFINITY else min(given.memory, soft)
    resource.setrlimit(resource.RLIMIT_DATA, (cap, hard))
    signal.setitimer(signal.ITIMER_PROF, given.cpu_seconds)
    signal.setitimer(signal.ITIMER_REAL, given.cpu_seconds * _WAITING_PER_CPU_SECOND)
    try:
        return pickle.dumps(function(pickle.loads(given.pickled)))
    except ImportError:
        # The installation is at fault, and not this input.
        raise
    except FilterdError as error:
        return pickle.dumps(error)
    except MemoryError:
        # As native code does. The heap stays as large as it has been, so the process is of no further use.
        os.abort()
    except Exception as error:
        return pickle.dumps(FilterdError(f"Reading it failed. {type(error).__name__}: {str(error)[:200]}"))
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


POOL = Workers()
"""One for the whole process, so that it outlasts a reload."""
os.register_at_fork(after_in_child=POOL.reset)
