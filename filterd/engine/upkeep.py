"""Keeps the derived data right over the years."""

import json
import logging
import threading

from filterd.engine.core import Core, analyser_for
from filterd.model import DAY, topical

log = logging.getLogger(__name__)

_PART = 500
_NOTICE_DAYS = 7


def follow_analyser(core: Core) -> None:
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
    store.set_meta("analyser", analyser.version)


def upkeep(core: Core, stopping: threading.Event) -> None:
    """Daily chores."""
    now = core.clock()
    if core.store.meta("upkeep") == now // DAY:
        return
    core.store.notices.expire(now - _NOTICE_DAYS * DAY)
    core.store.set_meta("upkeep", now // DAY)
