"""Where fits run.

Only fitting needs scipy, which cannot be unloaded. So a daemon leaves it to a worker process that ends when idle.
A command or the page would keep its reader waiting for that worker's start, and fits by itself.
"""

from collections.abc import Callable, Sequence
from functools import partial
from operator import call
from typing import TypeVar

from filterd.api import FilterdError, Learner, Model
from filterd.engine.scoring.guarded import Guarded
from filterd.learn.profile import Profile
from filterd.learn.snapshot import History, Snapshot
from filterd.system.workers import Cap, Workers

Result = TypeVar("Result")

_CAP = Cap(cpu_seconds=60, megabytes=1000)


class Fitter:
    """Only the default learner goes to the worker: another need not be one that can be pickled."""

    def __init__(self) -> None:
        self._worker: Workers | None = None

    def use_worker(self) -> None:
        self._worker = Workers(1, _CAP)

    def fit(self, snapshot: Snapshot, learner: Learner, history: History) -> Profile:
        if self._worker is None or isinstance(learner, Guarded):
            return snapshot.fit(learner, history)
        return _run(self._worker, partial(snapshot.detached(history).fit, learner, history))

    def pool(self, learner: Learner, models: Sequence[Model]) -> Model:
        if self._worker is None or isinstance(learner, Guarded):
            return learner.pool_interests(models)
        return _run(self._worker, partial(learner.pool_interests, models))

    def close(self) -> None:
        if self._worker:
            self._worker.close()


def _run(worker: Workers, work: Callable[[], Result]) -> Result:
    (result,) = worker.map(call, [work])
    if isinstance(result, FilterdError):
        raise result
    return result
