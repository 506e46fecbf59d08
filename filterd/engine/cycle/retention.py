"""Keeps the store within its budgets. What judgments and profiles rest on is never pruned."""

import logging
from collections.abc import Callable, Sequence

from filterd.engine.core import Core
from filterd.model import DAY, INBOX_DAYS, STORY_DAYS

log = logging.getLogger(__name__)

_PART = 500


def prune(core: Core, now: float, should_stop: Callable[[], bool] = lambda: False) -> None:
    pruning, limits = core.store.pruning, core.settings.retention
    pruning.drop_traces(now - max(STORY_DAYS, INBOX_DAYS) * DAY)
    old = pruning.feed_items_before(now - limits.feed_days * DAY)
    budgets = {False: 1e6 * limits.feed_megabytes, True: 1e6 * limits.mail_megabytes}
    if not old and all(pruning.bytes_used(private=private) <= budgets[private] for private in budgets):
        return
    kept = pruning.in_use(now - INBOX_DAYS * DAY) | core.profiles.items_in_use()
    gone = delete(core, [number for number in old if number not in kept], should_stop)
    for private, budget in budgets.items():
        excess, surplus = pruning.bytes_used(private=private) - budget, []
        for number, size in pruning.oldest(private=private) if excess > 0 else ():
            if excess <= 0:
                break
            if number not in kept:
                surplus.append(number)
                excess -= size
        gone += delete(core, surplus, should_stop)
    if gone:
        pruning.compact_search(should_stop)
        log.info("Pruned %d old items", gone)


def delete(core: Core, items: Sequence[int], should_stop: Callable[[], bool] = lambda: False) -> int:
    """In parts, so that mail and commands never wait for long."""
    gone = 0
    for start in range(0, len(items), _PART):
        if should_stop():
            break
        with core.profiles.lock:
            gone += core.store.pruning.delete(items[start : start + _PART])
    return gone
