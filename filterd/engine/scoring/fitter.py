"""Where fits run.

Only fitting needs scipy, which cannot be unloaded. So a daemon leaves it to a worker process that ends when idle.
A command or the page would keep its reader waiting for that worker's start, and fits by itself.
"""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from operator import call
from typing import TypeVar

from filterd.api import FilterdError, Learner, Model
from filterd.engine.scoring.guarded import Guarded
from filterd.learn.profile import Profile
from filterd.learn.snapshot import History, Snapshot
from filterd.system.workers import POOL, Cap, Workers

Result = TypeVar("Result")

_CAP = Cap(cpu_seconds=60, megabytes=1000)


class Fitter:
    """It leaves learners from plugins where they are: they may hang, and need not be ones that can be pickled."""

    def __init__(self) -> None:
        self._worker: Workers | None = None
        # The first fit imports scipy's subpackages, and two threads can get in each other's way at that.
        self._one_at_a_time = threading.Lock()

    def use_worker(self) -> None:
        self._worker = Workers(1, _CAP)

    def load(self) -> None:
        """Imports now what the first fit in this process would."""
        with self._one_at_a_time:
            import_module("scipy.optimize")

    def fit(self, snapshot: Snapshot, learner: Learner, history: History) -> Profile:
        if isinstance(learner, Guarded):
            return snapshot.fit(learner, history)
        return self._run(
            partial((snapshot.detached(history) if self._worker else snapshot).fit, learner, history)
        )

    def pool(self, learner: Learner, models: Sequence[Model]) -> Model:
        if isinstance(learner, Guarded):
            return learner.pool_interests(models)
        return self._run(partial(learner.pool_interests, models))

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def _run(self, work: Callable[[], Result]) -> Result:
        if self._worker is None:
            with self._one_at_a_time:
                return work()
        # Fits follow a round of reading, whose workers would otherwise add to the peak of memory.
        POOL.end_idle()
        (result,) = self._worker.map(call, [work])
        if isinstance(result, FilterdError):
            raise result
        return result
