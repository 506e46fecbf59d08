"""Calls a function every two seconds, whatever the wall clock does."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

_TICK = timedelta(seconds=2)


class _FromNow(BaseTrigger):  # type: ignore[misc]
    """An interval trigger would work out every tick that it missed: 15 million, after a leap of a year."""

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return now + _TICK if previous_fire_time else now


class Ticker:
    """Due times live in the database, so one late tick after a suspend catches up with everything."""

    def __init__(self, tick: Callable[[], None]) -> None:
        # A tick that finds the last one still running is skipped, which is no cause for a warning.
        logging.getLogger("apscheduler").setLevel(logging.ERROR)
        self._scheduler = BackgroundScheduler(timezone=UTC)
        self._job = self._scheduler.add_job(tick, _FromNow(), misfire_grace_time=None)
        self._scheduler.start()

    def follow_clock(self) -> None:
        """Call this every second. The scheduler goes by the date, and would sit out a clock that was set back."""
        due, now = self._scheduler.get_job(self._job.id).next_run_time, datetime.now(UTC)
        if due > now + _TICK:
            self._job.modify(next_run_time=now)

    def stop(self) -> None:
        self._scheduler.shutdown()
