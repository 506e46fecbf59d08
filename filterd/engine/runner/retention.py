"""Keeps the store within its budgets. What is saved, and what profiles rest on, is never pruned."""

import logging
from collections.abc import Callable, Sequence

from filterd.engine.scoring import GetScoring
from filterd.model import DAY, INBOX_DAYS, STORY_DAYS, Clock
from filterd.store.store import Store
from filterd.system.config import Retention

log = logging.getLogger(__name__)

_PART = 500
_NOTICE_DAYS = 7


class Pruner:
    def __init__(self, store: Store, clock: Clock, limits: Retention, scoring: GetScoring) -> None:
        self._store = store
        self._clock = clock
        self._limits = limits
        self._scoring = scoring

    def prune_daily(self, should_stop: Callable[[], bool] = lambda: False) -> None:
        now, last = self._clock(), self._store.meta("upkeep")
        if last is not None and last // DAY == now // DAY:
            return
        if last is not None:
            # Nothing is removed on one reading of the date.
            trusted = min(now, last)
            self._store.notices.expire(self._before(trusted, _NOTICE_DAYS))
            self.prune(trusted, should_stop)
        if not should_stop():
            self._store.set_meta("upkeep", now)

    def prune(self, now: float, should_stop: Callable[[], bool] = lambda: False) -> None:
        pruning, limits = self._store.pruning, self._limits
        pruning.drop_traces(self._before(now, max(STORY_DAYS, INBOX_DAYS)))
        old = pruning.feed_items_before(self._before(now, limits.feed_days))
        budgets = {False: 1e6 * limits.feed_megabytes, True: 1e6 * limits.mail_megabytes}
        if not old and all(pruning.bytes_used(private=private) <= budgets[private] for private in budgets):
            return
        kept = pruning.in_use(self._before(now, INBOX_DAYS)) | self._scoring().profiles.items_in_use()
        gone = self.delete([number for number in old if number not in kept], should_stop)
        for private, budget in budgets.items():
            excess, surplus = pruning.bytes_used(private=private) - budget, []
            for number, size in pruning.oldest(private=private) if excess > 0 else ():
                if excess <= 0:
                    break
                if number not in kept:
                    surplus.append(number)
                    excess -= size
            gone += self.delete(surplus, should_stop)
        if gone:
            pruning.compact_search(should_stop)
            log.info("Pruned %d old items", gone)

    def delete(self, items: Sequence[int], should_stop: Callable[[], bool] = lambda: False) -> int:
        """In parts, so that mail and commands never wait for long."""
        gone = 0
        for start in range(0, len(items), _PART):
            if should_stop():
                break
            self._store.deliveries.outlive(items[start : start + _PART])
            gone += self._store.pruning.delete(items[start : start + _PART])
        return gone

    def _before(self, now: float, days: float) -> float:
        return min(now - days * DAY, self._clock.ago(days * DAY))
