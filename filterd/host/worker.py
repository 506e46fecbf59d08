"""The inside of a worker process: it calls a function on each input of a batch, under a cap.

The kernel enforces the cap, so it holds in native code too. `workers` is the other end.
"""

import gc
import importlib
import importlib.util
import pickle
import resource
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

_WAITING_PER_CPU_SECOND = 60
"""A function that blocks uses no CPU time, so a second timer ends it. A busy machine must not set that off."""
_IMPORT_SECONDS = 300


class Input(NamedTuple):
    pickled: bytes
    cpu_seconds: float
    memory: int


class Task(NamedTuple):
    path: list[str]
    module: str
    file: str | None
    """Where the function's module is, for a plugin that was loaded from a file and cannot be imported."""
    function: bytes
    inputs: list[Input]


def send(channel: socket.socket, value: object) -> None:
    data = pickle.dumps(value)
    channel.sendall(len(data).to_bytes(8) + data)


def receive(channel: socket.socket) -> Any:
    return pickle.loads(_exactly(channel, int.from_bytes(_exactly(channel, 8))))


def _exactly(channel: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        # In one call, since after each a thread must wait for its turn at the interpreter.
        if not (part := channel.recv(size - len(data), socket.MSG_WAITALL)):
            raise ConnectionResetError
        data += part
    return data


def serve(descriptor: int) -> None:
    """Answers each task with its pickled results, or with a sentence if it cannot be run at all."""
    gc.set_threshold(50_000)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    channel = socket.socket(fileno=descriptor)
    while True:
        task: Task = receive(channel)
        try:
            function = _load(task)
            answer: list[bytes] | str = [_call(function, each) for each in task.inputs]
        except Exception as error:
            answer = f"{type(error).__name__}: {error}"
        signal.setitimer(signal.ITIMER_REAL, 0)
        send(channel, answer)


def _load(task: Task) -> Callable[[Any], Any]:
    signal.setitimer(signal.ITIMER_REAL, _IMPORT_SECONDS)
    sys.path[:] = task.path
    with suppress(ModuleNotFoundError):
        importlib.import_module(task.module)
    loaded = getattr(sys.modules.get(task.module), "__file__", None)
    spec = None if loaded == task.file else importlib.util.spec_from_file_location(task.module, task.file)
    if spec and spec.loader and task.module != "__main__":
        module = sys.modules[task.module] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    function: Callable[[Any], Any] = pickle.loads(task.function)
    return function


def _call(function: Callable[[Any], Any], given: Input) -> bytes:
    from filterd.api import FilterdError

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
        signal.raise_signal(signal.SIGABRT)
        raise
    except Exception as error:
        return pickle.dumps(FilterdError(f"Reading it failed. {type(error).__name__}: {str(error)[:200]}"))
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
