"""The daemon's life: start, tick, reload and stop."""

from __future__ import annotations

import logging
import os
import queue
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from filterd.api import FilterdError
from filterd.daemon.reloading import answer_requests, take_requests
from filterd.daemon.ticks import Ticker
from filterd.engine.facade import Filterd
from filterd.system.config import Settings
from filterd.system.home import Home
from filterd.system.plugin_loader import describe
from filterd.system.workers import POOL

if TYPE_CHECKING:
    from filterd.web.server import WebServer

log = logging.getLogger(__name__)

_PING_SECONDS = 2
_LONGEST_START = 3600


class Daemon:
    """Everything that rests on one reading of the config."""

    def __init__(self, filterd: Filterd) -> None:
        self._filterd = filterd
        self._fitter = filterd.scoring.profiles.fitter
        if not (has_page := bool(filterd.settings.web and filterd.settings.web.enabled)):
            self._fitter.use_worker()
        self._runner = filterd.start()
        self._trouble: str | None = None
        self.ticker = Ticker(self._tick)
        self._web = _start_web(filterd, has_page)

    def stop(self) -> None:
        if self._web:
            self._web.stop()
        self.ticker.stop()
        self._runner.stop()
        self._filterd.close()
        # A reload may bring changed plugins.
        POOL.close()
        self._fitter.close()

    def _tick(self) -> None:
        try:
            self._runner.tick()
        except Exception as error:
            if self._trouble != describe(error):
                log.error("%s", describe(error))
            self._trouble = describe(error)
        else:
            self._trouble = None
            # filterd's own work is tried again every minute. If it keeps failing, systemd should know.
            if self._runner.fault is None:
                notify("WATCHDOG=1")


def _start_web(filterd: Filterd, wanted: bool) -> WebServer | None:
    """Mail is still filtered if the page cannot be served."""
    server = trouble = None
    if wanted:
        from filterd.web.server import WebServer

        try:
            server = WebServer(filterd)
            log.info("Serving the page on port %d. `filterd web` prints its link", server.port)
        except FilterdError as error:
            log.error("%s", trouble := str(error))
    filterd.access.note_serving(server.port if server else None, trouble)
    return server


def serve(home: Home) -> None:
    signals: queue.SimpleQueue[int] = queue.SimpleQueue()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda received, frame: signals.put(received))
    settings = _run(home, None, signals)
    while settings and _stand_aside(home, signals):
        settings = _run(home, settings, signals)
    log.info("Stopped")


def _run(home: Home, settings: Settings | None, signals: queue.SimpleQueue[int]) -> Settings | None:
    """Returns None when told to stop, and the settings in force when a command needs the home to itself."""
    with home.runner_lock(timeout=120 if settings else 0.1):
        with _still_alive():
            filterd = Filterd(home, settings=settings)
            filterd.check_store()
            daemon = Daemon(filterd)
        log.info("Running on %s", home.data_folder)
        notify("READY=1")
        while (received := _next(signals, 1)) in (None, signal.SIGHUP) and not home.is_wanted_alone():
            daemon.ticker.follow_clock()
            if (requests := take_requests(home)) or received:
                notify(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")
                reread, refusal = _reread(home)
                if reread:
                    with _still_alive():
                        daemon.stop()
                        daemon = Daemon(filterd := reread)
                    log.info("Reloaded %s", home.config)
                notify("READY=1")
                # A full disk must not end the daemon.
                with suppress(OSError):
                    answer_requests(requests, refusal)
        if stopping := received not in (None, signal.SIGHUP):
            notify("STOPPING=1")
        elif received:
            signals.put(received)
        daemon.stop()
    return None if stopping else filterd.settings


def _stand_aside(home: Home, signals: queue.SimpleQueue[int]) -> bool:
    """False if told to stop meanwhile."""
    log.info("Standing aside for a command")
    reload = False
    while home.is_wanted_alone():
        notify("WATCHDOG=1")
        if (received := _next(signals, 0.2)) not in (None, signal.SIGHUP):
            return False
        reload |= received is not None
    if reload:
        signals.put(signal.SIGHUP)
    return True


@contextmanager
def _still_alive() -> Iterator[None]:
    """Answers the watchdog while there are no ticks. Counting all items again can take many minutes."""
    done = threading.Event()

    def ping() -> None:
        end = time.monotonic() + _LONGEST_START
        while not done.wait(_PING_SECONDS) and time.monotonic() < end:
            notify("WATCHDOG=1\nEXTEND_TIMEOUT_USEC=60000000")

    threading.Thread(target=ping, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _next(signals: queue.SimpleQueue[int], seconds: float) -> int | None:
    try:
        return signals.get(timeout=seconds)
    except queue.Empty:
        return None


def notify(message: str) -> None:
    """Tell systemd, if it is listening."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
            channel.settimeout(1)
            channel.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)


def _reread(home: Home) -> tuple[Filterd | None, str]:
    """filterd under the config as it is now, or why that is refused."""
    filterd = None
    try:
        filterd = Filterd(home)
        filterd.check_config()
    except FilterdError as error:
        log.error("Kept the old config. %s", error)
        if filterd:
            filterd.close()
        return None, str(error)
    return filterd, ""
