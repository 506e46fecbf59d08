"""Works through one sink's outbox."""

import hashlib
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from filterd.api import Notice, Obsolete, Pick, Postponed, Sink, Unavailable
from filterd.engine.hosting.context import Abandoned
from filterd.engine.hosting.instances import Instance
from filterd.engine.hosting.jobs import Job
from filterd.engine.hosting.picks import Picks
from filterd.host.plugins import describe
from filterd.kit.urls import without_secrets
from filterd.model import Clock, Delivery, DeliveryState, Endpoint, Stored
from filterd.store.database import StoreError
from filterd.store.store import Store

log = logging.getLogger(__name__)

Preview = Callable[[Endpoint, Pick, str], None]
_NOT_THE_PICKS_FAULT = (Unavailable, OSError, Abandoned, StoreError)
_announcing = threading.Lock()


class Courier:
    def __init__(
        self, store: Store, clock: Clock, picks: Picks, sink: Endpoint, instance: Instance, job: Job
    ) -> None:
        self._store = store
        self._clock = clock
        self._picks = picks
        self._deliveries = store.deliveries
        self._sink = sink
        self._plugin: Sink[Any] = instance.plugin
        self._job = job
        self._postponed: Postponed | None = None

    def maintain(self) -> None:
        with self._job.in_plugin():
            self._plugin.maintain()
        self._deliveries.unpark(self._sink.id)

    def deliver(self) -> bool:
        """False if the sink would rather let its picks gather."""
        ready = self._work_off()
        if self._postponed:
            raise self._postponed
        return ready

    def _work_off(self) -> bool:
        for delivery in self._deliveries.in_state(self._sink.id, "reverting"):
            with self._going_on():
                self._take_back(delivery)
        for delivery in self._deliveries.in_state(self._sink.id, "retracting"):
            with self._going_on():
                self._retract(delivery)
        self._deliveries.reopen_widened(self._sink.id, done_too=self._plugin.per_interest)
        for oldest in self._deliveries.in_state(self._sink.id, "pending", 1):
            with self._job.in_plugin():
                if not self._plugin.ready(datetime.fromtimestamp(oldest.created, UTC)):
                    return False
        last = 0
        while not self._job.should_stop:
            batch = self._deliveries.in_state(
                self._sink.id, "pending", max(self._plugin.batch_size, 1), after=last
            )
            if not batch:
                break
            last = batch[-1].id
            with self._going_on():
                self._send(batch)
        return True

    @contextmanager
    def _going_on(self) -> Iterator[None]:
        try:
            yield
        except Postponed as error:
            self._postponed = self._postponed or error

    def preview(self, show: Preview) -> None:
        for delivery in self._deliveries.in_state(self._sink.id, "pending"):
            outcome: DeliveryState = "obsolete"
            if pick := self._pick(delivery):
                try:
                    with self._job.in_plugin():
                        show(self._sink, pick, self._plugin.preview(pick))
                    outcome = "done"
                except Obsolete as reason:
                    show(self._sink, pick, f"leave alone: {reason}")
            self._finish([delivery], outcome)

    def announce(self) -> None:
        """Tell the user of all new trouble in one notice, unless another sink is doing so."""
        if not _announcing.acquire(blocking=False):
            return
        try:
            notices = self._store.notices
            if not (fresh := [warning for warning in notices.standing() if not warning.announced]):
                return
            subjects = list(dict.fromkeys(without_secrets(warning.about) for warning in fresh))
            numbers = f"{self._store.meta('identity')} {[warning.id for warning in fresh]}"
            notice = Notice(
                key=hashlib.blake2b(numbers.encode(), digest_size=10).hexdigest(),
                title=f"filterd: trouble with {subjects[0] if len(subjects) == 1 else f'{len(subjects)} sources'}",
                text="\n\n".join(f"{without_secrets(warning.about)}: {warning.text}" for warning in fresh),
            )
            with self._job.in_plugin():
                told = self._plugin.announce(notice)
            if told:
                notices.mark_announced([warning.id for warning in fresh])
        finally:
            _announcing.release()

    def _send(self, batch: list[Delivery]) -> None:
        picks = {delivery.id: self._pick(delivery) for delivery in batch}
        self._finish([delivery for delivery in batch if not picks[delivery.id]], "obsolete")
        if not (batch := [delivery for delivery in batch if picks[delivery.id]]):
            return
        try:
            with self._job.in_plugin():
                self._plugin.deliver(list(filter(None, picks.values())))
        except Obsolete:
            self._finish(batch, "obsolete")
        except _NOT_THE_PICKS_FAULT:
            raise
        except Exception as error:
            self._finish(batch, "parked", error)
        else:
            # One that was rejected after it had begun is finished, and then taken out of sight.
            late = [
                each
                for each in batch
                if each.journal and each.interests[0] in self._rejections(self._item(each))
            ]
            self._finish([each for each in batch if each not in late], "done")
            self._finish(late, "retracting")
            log.info(
                "Delivered %s to %s", ", ".join(f"item {each.item}" for each in batch[:10]), self._sink.name
            )

    def _take_back(self, delivery: Delivery) -> None:
        stored = self._item(delivery)
        try:
            with self._job.in_plugin():
                self._plugin.take_back(self._picks.make(stored, [], delivery.probability, delivery))
        except _NOT_THE_PICKS_FAULT:
            raise
        except Exception as error:
            self._finish([delivery], "done", error)
        else:
            self._finish([delivery], "reverted")

    def _retract(self, delivery: Delivery) -> None:
        stored, interest = self._item(delivery), self._store.interests.get(delivery.interests[0])
        # The rejection may have been undone meanwhile.
        if interest is None or interest.id not in self._rejections(stored):
            self._deliveries.set_state(delivery.id, "done", delivery.finished or 0)
            return
        try:
            with self._job.in_plugin():
                self._plugin.retract(self._picks.make(stored, [interest], delivery.probability, delivery))
        except _NOT_THE_PICKS_FAULT:
            raise
        except Obsolete:
            self._deliveries.set_state(delivery.id, "done", delivery.finished or 0)
        except Exception as error:
            self._finish([delivery], "done", error)
        else:
            self._deliveries.set_state(delivery.id, "retracted", delivery.finished or 0)

    def _item(self, delivery: Delivery) -> Stored:
        """An item is never pruned while a sink is owed something for it."""
        return self._store.items.many([delivery.item])[delivery.item]

    def _rejections(self, stored: Stored) -> set[int]:
        return {each.interest for each in self._store.judgments.of_story(stored.story) if not each.relevant}

    def _pick(self, delivery: Delivery) -> Pick | None:
        store = self._store
        stored = self._item(delivery)
        interests = list(filter(None, map(store.interests.get, delivery.interests)))
        # A delivery that has begun is left for its sink to finish.
        if not delivery.journal:
            rejected = self._rejections(stored) | {each for _, each in store.decisions.withdrawn([stored.id])}
            interests = [interest for interest in interests if interest.id not in rejected]
        return self._picks.make(stored, interests, delivery.probability, delivery) if interests else None

    def _finish(self, batch: list[Delivery], state: DeliveryState, error: Exception | None = None) -> None:
        message = error and without_secrets(describe(error))
        if message:
            log.warning("%s could not handle item %d: %s", self._sink.name, batch[0].item, message)
        if batch:
            with self._store.transaction():
                for delivery in batch:
                    self._deliveries.set_state(delivery.id, state, self._clock(), message or None)
