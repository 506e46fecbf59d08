"""Threads for jobs. A lane runs one job at a time, and a job that hangs is left behind."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass

from filterd.api import FilterdError
from filterd.engine.plugins.jobs import Job
from filterd.engine.plugins.position import Abandoned
from filterd.engine.runner.schedule import Task
from filterd.model import Endpoint
from filterd.system.timeouts import interrupt

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Running:
    job: Job
    endpoint: Endpoint | None
    task: Task


class Lanes:
    def __init__(
        self, on_failure: Callable[[Endpoint | None, BaseException], None], on_end: Callable[[], None]
    ) -> None:
        self.changed = threading.Condition()
        """Guards `running`, and is notified when a job ends."""
        self.running: dict[int, Running] = {}
        self._threads: dict[int, threading.Thread] = {}
        self._on_failure = on_failure
        self._on_end = on_end

    def start(self, running: Running, work: Callable[[Job], object]) -> None:
        lane = running.task.lane
        self.running[lane] = running
        # A pool's threads are joined at exit, where a hung plugin would keep the process alive.
        self._threads[lane] = threading.Thread(target=self._run, args=(lane, running, work), daemon=True)
        self._threads[lane].start()

    def abandon_hung(self) -> list[tuple[int, Running]]:
        with self.changed:
            hung = [(lane, running) for lane, running in self.running.items() if running.job.hung]
            for lane, running in hung:
                running.job.abandoned = True
                del self.running[lane]
                interrupt(self._threads.pop(lane))
        for _, running in hung:
            message = (
                f"It gave no answer for {running.job.limit:g} seconds (its `timeout`), and was given up on."
            )
            self._on_failure(running.endpoint, FilterdError(message))
        return hung

    def wait_until_idle(self, seconds: float) -> bool:
        with self.changed:
            return self.changed.wait_for(lambda: not self.running, seconds)

    def _run(self, lane: int, running: Running, work: Callable[[Job], object]) -> None:
        try:
            work(running.job)
        except Abandoned:
            pass
        except BaseException as error:
            if not running.job.abandoned:
                self._on_failure(running.endpoint, error)
        finally:
            with self.changed:
                if self.running.get(lane) is running:
                    del self.running[lane], self._threads[lane]
                try:
                    self._on_end()
                except Exception as error:
                    self._on_failure(None, error)
                self.changed.notify_all()
