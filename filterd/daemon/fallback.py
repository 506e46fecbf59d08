"""Fetches feeds for `filterd web` whenever nothing else does. Mail and sinks are left to the daemon."""

import itertools
import logging
import threading
from contextlib import closing

from filterd.engine.facade import Filterd
from filterd.system.config import Settings
from filterd.system.home import Home
from filterd.system.plugin_loader import describe

log = logging.getLogger(__name__)

_LOOK_SECONDS = 0.25
_LOOKS_PER_TICK = 4
_PAUSE_AFTER_FAULT = 30


class FallbackFetcher:
    def __init__(self, home: Home, settings: Settings) -> None:
        self._home = home
        self._settings = settings
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._stopping.wait(_LOOK_SECONDS):
            try:
                with self._home.fallback_lock() as held:
                    if held:
                        self._fetch_until_relieved()
            except Exception as error:
                log.error("Feeds are not being fetched. %s", describe(error))
                self._stopping.wait(_PAUSE_AFTER_FAULT)

    def _fetch_until_relieved(self) -> None:
        # Opened anew each time, since a restore may have replaced the database meanwhile.
        with closing(Filterd(self._home, settings=self._settings)) as filterd:
            runner = filterd.start(feeds_only=True)
            try:
                for look in itertools.count():
                    if look % _LOOKS_PER_TICK == 0:
                        runner.tick()
                    if self._stopping.wait(_LOOK_SECONDS) or self._home.runner() is not None:
                        return
            finally:
                runner.stop(timeout=1)
