"""Records how a source or sink fared, and when to try it next."""

import logging
import zlib
from datetime import timedelta

from filterd.api import FilterdError, Gone, Throttled, Unavailable
from filterd.engine.plugins.gate import WITHHELD, owners
from filterd.kit.urls import without_secrets
from filterd.model import Clock, Endpoint
from filterd.store.store import Store
from filterd.system.config import Fetch
from filterd.system.plugin_loader import describe

log = logging.getLogger(__name__)

_DEFAULT_INTERVAL = timedelta(minutes=5)
_REPORT_AFTER = 5


class Health:
    def __init__(self, store: Store, clock: Clock, limits: Fetch) -> None:
        self._store = store
        self._clock = clock
        self._limits = limits

    def interval(self, source: Endpoint, chosen: timedelta | None, suggested: timedelta | None) -> float:
        """The user's choice wins. A feed's own suggestion can only slow it down."""
        if chosen:
            return chosen.total_seconds()
        if not source.is_feed:
            return (suggested or _DEFAULT_INTERVAL).total_seconds()
        # Each feed is a little slower in its own way, so that they drift apart instead of coming in bursts.
        spread = 1 + zlib.crc32(source.name.encode()) % 100 / 1000
        limits = self._limits
        return (
            max(limits.interval, min(suggested or timedelta(0), limits.longest_interval)).total_seconds()
            * spread
        )

    def succeeded(self, endpoint: Endpoint, wait: float) -> None:
        now = self._clock()
        with self._store.transaction(durable=False):
            self._store.endpoints.update(
                endpoint.id,
                tried=now,
                succeeded=now,
                due=now + wait,
                held_until=0,
                failures=0,
                error=None,
                gone=False,
            )
            if endpoint.error:
                self._store.notices.set(endpoint.id, "failing", None, now)
                log.info("%s works again", without_secrets(endpoint.label))

    def failed(self, endpoint: Endpoint, error: BaseException) -> None:
        now, failures = self._clock(), endpoint.failures + 1
        if isinstance(error, Throttled) and endpoint.kind == "source":
            # It is not counted as a try, so that the source keeps its place in the line.
            with self._store.transaction(durable=False):
                due = now + (error.retry_after or _DEFAULT_INTERVAL).total_seconds()
                self._store.endpoints.update(
                    endpoint.id, due=due, tried=endpoint.tried and min(endpoint.tried, now)
                )
            return
        message = without_secrets(describe(error))
        if message != endpoint.error:
            # `forget` cannot reach a log. A source's own words are about its server, and not about a message.
            may_quote = endpoint.kind == "sink" or not isinstance(error, FilterdError | OSError)
            logged = WITHHELD if may_quote and owners(self._store, endpoint) else message
            log.warning("%s: %s", without_secrets(endpoint.label), logged)
        if not isinstance(error, FilterdError):
            log.debug("The cause", exc_info=error)
        passing = isinstance(error, Unavailable | OSError) and not endpoint.is_feed
        first, longest = (2, 600) if passing else (600, 12 * 3600) if endpoint.is_feed else (120, 3600)
        asked = (
            error.retry_after.total_seconds() if isinstance(error, Unavailable) and error.retry_after else 0
        )
        wait = max(min(first * 2 ** min(failures - 1, 20), longest), asked)
        gone = isinstance(error, Gone)
        with self._store.transaction(durable=False):
            self._store.endpoints.update(
                endpoint.id,
                tried=now,
                due=now + wait,
                held_until=now + asked if asked else 0,
                failures=failures,
                error=message,
                gone=gone,
            )
            if gone or failures >= _REPORT_AFTER * (2 if passing else 1):
                state = "It is paused." if gone else "It keeps failing; filterd will go on trying."
                self._store.notices.set(endpoint.id, "failing", f"{message} {state}", now)
