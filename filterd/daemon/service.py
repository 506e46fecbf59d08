"""The daemon's life: start, tick, reload and stop."""

import logging
import os
import queue
import signal
import socket
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime

from apscheduler.schedulers.background import BackgroundScheduler

from filterd.api import FilterdError
from filterd.daemon.pushes import listen_for_pushes
from filterd.engine.context import check_config
from filterd.engine.core import analyser_for
from filterd.engine.facade import Filterd
from filterd.engine.runner import Runner
from filterd.host.home import Home
from filterd.host.plugins import describe

log = logging.getLogger(__name__)

TICK_SECONDS = 2


class Daemon:
    """Everything that rests on one reading of the config."""

    def __init__(self, filterd: Filterd) -> None:
        self._filterd = filterd
        self._runner = Runner(filterd.core)
        self._trouble: str | None = None
        self._scheduler = BackgroundScheduler(timezone=UTC)
        # Due times live in the database, so one late tick after a suspend catches up with everything.
        self._scheduler.add_job(
            self._tick,
            "interval",
            seconds=TICK_SECONDS,
            misfire_grace_time=None,
            next_run_time=datetime.now(UTC),
        )
        self._scheduler.start()
        for source in filterd.core.store.endpoints.configured("source"):
            threading.Thread(
                target=listen_for_pushes, args=(filterd.core, self._runner, source), daemon=True
            ).start()

    def stop(self) -> None:
        self._scheduler.shutdown()
        self._runner.stop()
        self._filterd.close()

    def _tick(self) -> None:
        try:
            self._runner.tick()
        except Exception as error:
            if self._trouble != describe(error):
                log.error("%s", describe(error))
            self._trouble = describe(error)
        else:
            self._trouble = None
            notify("WATCHDOG=1")


def serve(home: Home) -> None:
    # A tick that finds the last one still running is skipped, which is no cause for a warning.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    signals: queue.SimpleQueue[int] = queue.SimpleQueue()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda received, frame: signals.put(received))
    with home.runner_lock():
        daemon = Daemon(Filterd(home))
        log.info("Running on %s", home.data_folder)
        notify("READY=1")
        while signals.get() == signal.SIGHUP:
            notify(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")
            if filterd := _reread(home):
                daemon.stop()
                daemon = Daemon(filterd)
                log.info("Reloaded %s", home.config)
            notify("READY=1")
        notify("STOPPING=1")
        daemon.stop()
        log.info("Stopped")


def notify(message: str) -> None:
    """Tell systemd, if it is listening."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
            channel.settimeout(1)
            channel.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)


def _reread(home: Home) -> Filterd | None:
    filterd = None
    try:
        filterd = Filterd(home)
        check_config(filterd.core)
        analyser_for(filterd.core.settings.languages)
    except FilterdError as error:
        log.error("Kept the old config. %s", error)
        if filterd:
            filterd.close()
        return None
    return filterd
