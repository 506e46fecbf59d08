"""Keeps the derived data right over the years."""

import json
import logging
import threading
from collections.abc import Callable

from filterd.engine.core import Core, analyser_for
from filterd.engine.cycle.retention import prune
from filterd.model import DAY, topical

log = logging.getLogger(__name__)

_PART = 500
_NOTICE_DAYS = 7


def follow_analyser(core: Core, progress: Callable[[int, int], None] = lambda done, total: None) -> None:
    """Count the items again if the languages or the analyser have changed. Resumes after a crash."""
    store = core.store
    analyser = analyser_for(core.settings.languages)
    if store.meta("analyser") == analyser.version:
        return
    with store.transaction():
        store.set_meta("languages", json.dumps(core.settings.languages))
        store.set_meta("analyser", "")
    after = 0
    while numbers := store.counts.stale(analyser.version, after, _PART):
        if not after:
            log.info("Counting the words of all items again, for the new languages or version")
        fresh = {
            number: analyser.count(topical(each.item)) for number, each in store.items.many(numbers).items()
        }
        with store.transaction(durable=False):
            store.counts.replace(fresh, analyser.version)
        after = numbers[-1]
        progress(after, store.items.last())
    store.set_meta("analyser", analyser.version)


def upkeep(core: Core, stopping: threading.Event) -> None:
    """Daily chores."""
    now, last = core.clock(), core.store.meta("upkeep")
    if last is not None and last // DAY == now // DAY:
        return
    if last is not None:
        # Going by the earlier of two days' readings, a clock that leaps ahead prunes nothing.
        trusted = min(now, last)
        core.store.notices.expire(trusted - _NOTICE_DAYS * DAY)
        prune(core, trusted, stopping.is_set)
    if not stopping.is_set():
        core.store.set_meta("upkeep", now)
