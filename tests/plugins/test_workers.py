"""The processes that read outside bytes."""

import os
import re
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from filterd.api import FilterdError, Unavailable
from filterd.system.plugin_loader import load_file
from filterd.system.workers import Cap, Workers
from support.app import eventually

PARSER = """
import os, re, signal, sys
from pathlib import Path
from filterd.api import *

def read(given):
    if given == "slow":
        re.match("(a+)+$", "a" * 99 + "b")
    elif given == "greedy":
        bytearray(10**9)
    elif given == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    elif given == "wrong":
        raise KeyError("oh dear")
    elif given == "missing":
        import no_such_module
    elif given == "cut off":
        # It dies between its answer's length and the answer.
        from multiprocessing.connection import Connection
        send = Connection._send
        Connection._send = lambda *all: (send(*all), os.kill(os.getpid(), signal.SIGSEGV))
        return "x" * 100_000
    elif given == "pid":
        return os.getpid()
    elif isinstance(given, Path):
        if kills := given.read_text():
            given.write_text(kills[1:])
            os.kill(os.getpid(), signal.SIGKILL)
        return "survived"
    print("noise")
    return given * 2

class S(Source[Config]):
    def fetch(self, cursor): ...
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """From a plugin file, which no worker can import by name."""
    (path := tmp_path_factory.mktemp("plugin") / "parser.py").write_text(PARSER)
    return load_file(path)[0].loaded.fetch.__globals__["read"]


@pytest.fixture(scope="module")
def workers():
    with closing(Workers(2, Cap(cpu_seconds=0.2))) as workers:
        yield workers


def test_results_come_in_order(workers, read):
    assert list(workers.map(read, range(500))) == list(range(0, 1000, 2))


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("slow", "seconds"),
        ("greedy", "300 MB"),
        ("crash", "crashed"),
        ("cut off", "crashed"),
        ("wrong", "KeyError: 'oh dear'"),
    ],
)
def test_a_bad_input_costs_only_its_own_result(workers, read, bad, cause):
    before, error, after = workers.map(read, [1, bad, 2])
    assert (before, type(error), after) == (2, FilterdError, 4)
    assert cause in str(error)


def test_a_killed_worker_loses_nothing(workers, read, tmp_path):
    (kills := tmp_path / "kills").write_text("x")
    assert list(workers.map(read, [1, kills, 2])) == [2, "survived", 4]
    os.kill(next(workers.map(read, ["pid"])), signal.SIGTERM)
    assert list(workers.map(read, [3])) == [6]


def test_trouble_that_is_no_inputs_fault_gives_none_up(workers, read, tmp_path):
    (kills := tmp_path / "kills").write_text("x" * 99)
    for given, cause in ((kills, "keep being killed"), ("missing", "no_such_module")):
        with pytest.raises(Unavailable, match=re.escape(cause)):
            list(workers.map(read, [given]))


def test_a_worker_ends_when_idle_or_closed(read):
    workers = Workers(1, idle_seconds=0.1)
    process = Path(f"/proc/{next(workers.map(read, ['pid']))}")
    eventually(lambda: not process.exists())
    results = workers.map(read, ["slow"] * 99)
    workers.close()
    with pytest.raises(Unavailable, match="stopped"):
        list(results)


def test_ending_idle_workers_spares_one_at_work(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with closing(Workers(1, idle_seconds=600)) as workers:
        process = Path(f"/proc/{next(workers.map(os.readlink, ['/proc/self']))}")
        results = workers.map(Path.read_text, [pipe])
        with pipe.open("w") as waited_for:
            workers.end_idle()
            assert process.exists()
            waited_for.write("whole")
        assert list(results) == ["whole"]
        workers.end_idle()
        assert not process.exists()


def test_workers_end_with_their_parent_and_run_neither_its_script_nor_its_folder(tmp_path):
    (folder := tmp_path / "downloads").mkdir()
    for name in ("loky", "multiprocessing"):
        (folder / f"{name}.py").write_text("print('imported'); open('imported', 'w')")
    (script := tmp_path / "script.py").write_text(
        "import os\n"
        "from filterd.system.workers import POOL\n"
        "print(*POOL.map(os.readlink, ['/proc/self']), flush=True)\n"
        "os.kill(os.getpid(), 9)"
    )
    (worker,) = subprocess.run([sys.executable, script], cwd=folder, capture_output=True).stdout.split()
    assert not (folder / "imported").exists()
    command = Path(f"/proc/{int(worker)}/cmdline")
    eventually(lambda: not command.exists() or not command.read_bytes())
