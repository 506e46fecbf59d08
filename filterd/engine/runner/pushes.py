"""Lets a source wake the runner."""

import logging

from filterd.engine.runner.runner import Runner
from filterd.model import Endpoint
from filterd.store.endpoints import Endpoints
from filterd.system.plugin_loader import describe

log = logging.getLogger(__name__)

_SHORTEST_PAUSE = 0.25
_LONGEST_PAUSE = 300


def listen_for_pushes(endpoints: Endpoints, runner: Runner, source: Endpoint) -> None:
    """Runs on its own thread. Polling goes on regardless, so a failure here only costs promptness."""
    pause = _SHORTEST_PAUSE
    while not runner.stopping.wait(pause):
        try:
            state = endpoints.get(source.id)
            # While polls fail, a second connection would only double the failed logins.
            if state.failures or state.succeeded is None:
                pause = _SHORTEST_PAUSE if state.succeeded is None and not state.failures else 2
                continue
            if not runner.work.instances.get(source).plugin.wait():
                return
            pause = _SHORTEST_PAUSE
        except BaseException as error:
            log.debug("%s stopped waiting: %s", source.name, describe(error))
            pause = min(2 * max(pause, 0.5), _LONGEST_PAUSE)
        else:
            runner.wake(source)
