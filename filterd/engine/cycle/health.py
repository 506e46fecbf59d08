"""Records how a source or sink fared, and when to try it next."""

import logging
import zlib
from datetime import timedelta

from filterd.api import FilterdError, Gone, Unavailable
from filterd.engine.core import Core
from filterd.host.plugins import describe
from filterd.kit.urls import without_secrets
from filterd.model import Endpoint

log = logging.getLogger(__name__)

_DEFAULT_INTERVAL = timedelta(minutes=5)
_REPORT_AFTER = 5


def interval(core: Core, source: Endpoint, chosen: timedelta | None, suggested: timedelta | None) -> float:
    """The user's choice wins. A feed's own suggestion can only slow it down."""
    if chosen:
        return chosen.total_seconds()
    if source.type != "feed":
        return (suggested or _DEFAULT_INTERVAL).total_seconds()
    # Each feed is a little slower in its own way, so that they drift apart instead of coming in bursts.
    spread = 1 + zlib.crc32(source.name.encode()) % 100 / 1000
    limits = core.settings.fetch
    return (
        max(limits.interval, min(suggested or timedelta(0), limits.longest_interval)).total_seconds() * spread
    )


def succeeded(core: Core, endpoint: Endpoint, wait: float) -> None:
    now = core.clock()
    with core.store.transaction(durable=False):
        core.store.endpoints.update(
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
            core.store.notices.set(endpoint.id, "failing", None, now)
            log.info("%s works again", without_secrets(endpoint.label))


def failed(core: Core, endpoint: Endpoint, error: BaseException) -> None:
    now, failures = core.clock(), endpoint.failures + 1
    message = without_secrets(describe(error))
    if message != endpoint.error:
        log.warning("%s: %s", without_secrets(endpoint.label), message)
    if not isinstance(error, FilterdError):
        log.debug("The cause", exc_info=error)
    passing = isinstance(error, Unavailable | OSError) and endpoint.type != "feed"
    first, longest = (2, 600) if passing else (600, 12 * 3600) if endpoint.type == "feed" else (120, 3600)
    asked = error.retry_after.total_seconds() if isinstance(error, Unavailable) and error.retry_after else 0
    wait = max(min(first * 2 ** min(failures - 1, 20), longest), asked)
    gone = isinstance(error, Gone)
    with core.store.transaction(durable=False):
        core.store.endpoints.update(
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
            core.store.notices.set(endpoint.id, "failing", f"{message} {state}", now)
