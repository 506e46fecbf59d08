"""Works through one sink's outbox."""

import hashlib
import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from filterd.api import FilterdError, Notice, Obsolete, Pick, Postponed, Sink, Unavailable
from filterd.engine.delivery.in_place import in_place
from filterd.engine.delivery.sorting import as_before, gather_thread, is_refused, with_thread
from filterd.engine.plugins.gate import WITHHELD, owners
from filterd.engine.plugins.instances import Instance
from filterd.engine.plugins.jobs import Job
from filterd.engine.plugins.picks import Picks, delivered_item
from filterd.engine.plugins.position import Abandoned
from filterd.kit.urls import without_secrets
from filterd.model import Clock, Delivery, DeliveryState, Endpoint, Stored
from filterd.store.database import StoreError
from filterd.store.store import Store
from filterd.system.plugin_loader import describe

log = logging.getLogger(__name__)

Preview = Callable[[Endpoint, Pick, str], None]
_NOT_THE_PICKS_FAULT = (Unavailable, OSError, Abandoned, StoreError)
_MOST_FAILURES = 20
"""So many failures in a row are not caused by a few picks."""
REFILE = "refile"
"""In the journal of a pick that is retracted: it will be delivered again, for another interest or to Later."""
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
        self._gate = instance.context.gate
        self._interests = instance.context.interests
        self._job = job
        self._postponed: Postponed | None = None
        self._delivered = 0
        self._refused_notice: tuple[Exception, list[int]] | None = None

    def maintain(self) -> None:
        with self._job.in_plugin():
            self._plugin.maintain()
        self._deliveries.unpark(self._sink.id)

    def deliver(self) -> bool:
        """False if the sink would rather let its picks gather."""
        ready = self._work_off()
        if self._postponed:
            raise self._postponed
        if not any(self._deliveries.in_state(self._sink.id, state, 1) for state in ("pending", "parked")):
            with self._job.in_plugin():
                self._plugin.idle()
        if self._refused_notice:
            error, warnings = self._refused_notice
            if not self._delivered:
                raise error
            if self._sink.failures:
                # The sink takes picks, and has refused this notice twice. `status` still shows the warnings.
                self._store.notices.mark_announced(warnings)
        return ready

    def undo(self, deliveries: Iterable[Delivery]) -> None:
        for delivery in deliveries:
            if not self._job.should_stop:
                with self._going_on():
                    self._take_back(delivery)

    def _work_off(self) -> bool:
        self.undo(self._deliveries.in_state(self._sink.id, "reverting"))
        for delivery in self._deliveries.in_state(self._sink.id, "retracting"):
            with self._going_on():
                self._retract(delivery)
        self._deliveries.reopen_widened(self._sink.id, done_too=self._plugin.per_interest)
        # Picks that were parked go by themselves, so that they neither fail the others nor hurry them.
        return all([self._send_pending(retried=False), self._send_pending(retried=True)])

    def _send_pending(self, *, retried: bool) -> bool:
        for oldest in self._deliveries.pending(self._sink.id, 1, retried=retried):
            since = datetime.fromtimestamp(self._clock.in_the_past(oldest.created), UTC)
            with self._job.in_plugin():
                if not self._plugin.ready(since):
                    return False
        last, size = 0, max(self._plugin.batch_size, 1)
        while not self._job.should_stop:
            if not (batch := self._deliveries.pending(self._sink.id, size, retried=retried, after=last)):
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
        """Only on a throw-away copy of the store."""
        while pending := self._deliveries.in_state(self._sink.id, "pending", 1):
            outcome: DeliveryState = "obsolete"
            if pick := self._pick(pending[0]):
                try:
                    with self._job.in_plugin():
                        show(self._sink, pick, said := self._plugin.preview(pick))
                    # The rest of a thread follows a move, so it is noted as if it had been made.
                    pick.journal.set("action", said.partition(" ")[0])
                    outcome = "done"
                except Obsolete as reason:
                    show(self._sink, pick, f"leave alone: {reason}")
            self._finish(pending, outcome)

    def announce(self) -> None:
        """Tell the user of all new trouble in one notice, unless another sink is doing so."""
        # The other may be one that tells nobody. If it hangs, this one's picks must not wait for it.
        if not _announcing.acquire(timeout=2):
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
                text="\n\n".join(dict.fromkeys(map(self._gate.warning, fresh))),
            )
            try:
                with self._job.in_plugin():
                    told = self._plugin.announce(notice)
            except Exception as error:
                if self._is_not_about_content(error):
                    raise
                self._refused_notice = error, [warning.id for warning in fresh]
            else:
                if told:
                    notices.mark_announced([warning.id for warning in fresh])
        finally:
            _announcing.release()

    def _send(self, batch: list[Delivery]) -> None:
        """A failure may be the sink's or one pick's. If it comes again, another pick is tried alone to tell."""
        if (error := self._attempt(batch)) is None:
            return
        passing = isinstance(error, Unavailable | OSError)
        if len(batch) == 1 and (not passing or batch[0].attempts):
            self._finish(batch, "parked", error)
        elif not isinstance(error, FilterdError | OSError) or self._takes_another(batch, passing):
            self._isolate(batch)
        elif passing:
            raise error
        else:
            self._finish(self._still_pending(batch), "parked", error)

    def _takes_another(self, batch: list[Delivery], passing: bool) -> bool:
        failures = max(self._sink.failures if passing else 0, batch[0].attempts)
        others = batch[1:] or self._deliveries.pending(
            self._sink.id, _MOST_FAILURES, retried=False, after=batch[0].id
        )
        if not (failures and others):
            return False
        delivered = self._delivered
        self._attempt([others[-failures % len(others)]])
        return self._delivered > delivered

    def _isolate(self, batch: list[Delivery]) -> None:
        """Halves the batch until the picks that fail stand alone, and parks those."""
        parts, failures = [self._still_pending(batch)], 0
        while parts and not self._job.should_stop:
            error = self._attempt(part := parts.pop())
            failures = failures + 1 if error else 0
            if error and (len(part) == 1 or failures > _MOST_FAILURES):
                self._finish(part, "parked", error)
            elif error:
                parts += [part[len(part) // 2 :], part[: len(part) // 2]]

    def _still_pending(self, batch: list[Delivery]) -> list[Delivery]:
        """With their journals as they are now."""
        latest = (self._deliveries.get(delivery.id) for delivery in batch)
        return [delivery for delivery in latest if delivery.state == "pending"]

    def _attempt(self, batch: list[Delivery]) -> Exception | None:
        """Returns an error that a pick may have caused, and raises any other."""
        picks = {delivery.id: self._pick(delivery) for delivery in self._still_pending(batch)}
        self._finish([delivery for delivery in batch if picks.get(delivery.id, True) is None], "obsolete")
        if not (batch := [delivery for delivery in batch if picks.get(delivery.id)]):
            return None
        self._clock.note(used=True)
        try:
            with self._job.in_plugin():
                self._plugin.deliver(going := list(filter(None, picks.values())))
        except Obsolete:
            self._finish(batch, "obsolete")
        except Exception as error:
            if self._is_not_about_content(error):
                raise
            return error
        else:
            self._delivered += len(batch)
            self._finish(batch, "done")
            sent = [
                f"item {pick.number} ({', '.join(pick.interests) or 'not picked'})" for pick in going[:10]
            ]
            log.info("Delivered %s to %s", ", ".join(sent), self._sink.name)
        return None

    def _is_not_about_content(self, error: Exception) -> bool:
        if isinstance(error, Unavailable) and error.retry_after:
            return True
        # A mail server says when one message is at fault, and further tries could get the account locked.
        on_account = getattr(self._plugin.config, "account", None)
        return isinstance(error, _NOT_THE_PICKS_FAULT if on_account else (Postponed, Abandoned, StoreError))

    def _take_back(self, delivery: Delivery) -> None:
        stored = delivered_item(self._store, delivery)
        try:
            with self._job.in_plugin():
                self._plugin.take_back(self._picks.make(stored, [], delivery.probability, delivery))
        except _NOT_THE_PICKS_FAULT:
            raise
        except Obsolete as reason:
            log.warning("Item %d: %s", delivery.item, reason)
            self._deliveries.set_state(delivery.id, "done", delivery.finished or 0)
        except Exception as error:
            self._finish([delivery], "done", error)
        else:
            self._finish([delivery], "reverted")

    def _retract(self, delivery: Delivery) -> None:
        stored = delivered_item(self._store, delivery)
        rejected, per_interest = self._rejections(stored), self._plugin.per_interest
        # Other sinks have shown it under its first interest alone.
        shown = delivery.interests if per_interest else delivery.interests[:1]
        interests = list(filter(None, map(self._store.interests.get, rejected.intersection(shown))))
        # The rejection may have been undone meanwhile. With no interest, its thread wants it back from Later.
        if delivery.interests and not interests:
            self._deliveries.set_state(delivery.id, "done", delivery.finished or 0)
            return
        others = [each for each in delivery.interests or self._pickers(stored) if each not in rejected]
        to_later = bool(delivery.interests) and self._is_for_later(stored)
        if refile := bool((others or to_later) and getattr(self._plugin.config, "account", None)):
            delivery = replace(delivery, journal=delivery.journal | {REFILE: True})
        try:
            with self._job.in_plugin():
                self._plugin.retract(self._picks.make(stored, interests, delivery.probability, delivery))
        except _NOT_THE_PICKS_FAULT:
            raise
        except Obsolete:
            self._deliveries.set_state(delivery.id, "done", delivery.finished or 0)
        except Exception as error:
            self._finish([delivery], "done", error)
        else:
            if refile:
                scores = (
                    self._store.decisions.delivered_probabilities(others[0], [stored.id]) if others else {}
                )
                own = scores.get(stored.id, 1 if others else 0)
                self._deliveries.redirect(
                    replace(delivery, interests=others, probability=own, state="pending", journal={})
                )
            else:
                state: DeliveryState = "done" if others and per_interest else "retracted"
                self._deliveries.set_state(delivery.id, state, delivery.finished or 0)

    def _pickers(self, stored: Stored) -> list[int]:
        """For a message that comes back from Later: this sink's interests that picked it, the likeliest first."""
        picks = self._store.decisions.of_items([stored.id]) if stored.item.private else []
        return [
            each.interest
            for each in sorted(picks, key=lambda each: -each.probability)
            if each.picked and not each.withdrawn and each.interest in self._interests()
        ]

    def _is_for_later(self, stored: Stored) -> bool:
        """Saying no must not leave more in the inbox than saying nothing."""
        return (
            bool(getattr(self._plugin.config, "rest", None))
            and getattr(self._plugin.config, "account", None) == stored.source_name
            and is_refused(self._store, stored.thread)
        )

    def _rejections(self, stored: Stored) -> set[int]:
        verdicts = {each.interest: each.relevant for each in self._store.judgments.of_story(stored.story)}
        of_thread = self._store.threads.standing(stored.thread).rejected if stored.thread else set()
        # A rule goes on picking replies after the thread was rejected.
        picks = self._store.decisions.of_items([stored.id])
        of_thread -= {each.interest for each in picks if each.outright and not each.rejected}
        return {interest for interest in of_thread | verdicts.keys() if not verdicts.get(interest)}

    def _pick(self, delivery: Delivery) -> Pick | None:
        store = self._store
        stored = delivered_item(self._store, delivery)
        if not self._gate.lets_out(stored):
            return None
        if not delivery.journal:
            if (bound := self._bound(stored, delivery)) is None:
                return None
            delivery = bound
        interests = list(filter(None, map(store.interests.get, delivery.interests)))
        # A delivery that has begun is left for its sink to finish.
        if not delivery.journal:
            rejected = self._rejections(stored) | {
                each.interest
                for each in store.decisions.of_items([stored.id])
                if each.withdrawn and each.picked
            }
            rejected |= self._gate.has_had(stored)
            interests = [interest for interest in interests if interest.id not in rejected]
        if delivery.interests and not interests:
            if delivery.journal or not self._is_for_later(stored):
                return None
            store.deliveries.redirect(delivery := replace(delivery, interests=[], probability=0))
        return self._picks.make(stored, interests, delivery.probability, delivery)

    def _bound(self, stored: Stored, delivery: Delivery) -> Delivery | None:
        config = self._plugin.config
        if self._plugin.in_place:
            rest = bool(getattr(config, "rest", None))
            return in_place(self._store, stored, delivery, config.account, rest=rest)
        # Only a sink that works in place has a use for an unpicked item that is not mail.
        if not (delivery.interests or stored.item.private):
            return None
        return with_thread(self._store, stored, delivery)

    def _finish(self, batch: list[Delivery], state: DeliveryState, error: Exception | None = None) -> None:
        message = error and without_secrets(describe(error))
        if message:
            logged = WITHHELD if owners(self._store, self._sink) else message
            log.warning("%s could not handle item %d: %s", self._sink.name, batch[0].item, logged)
        if batch:
            with self._store.transaction():
                for delivery in batch:
                    self._deliveries.set_state(delivery.id, state, self._clock(), message or None)
                    if state in ("done", "obsolete"):
                        self._sort_thread(self._deliveries.get(delivery.id))

    def _sort_thread(self, finished: Delivery) -> None:
        if finished.state == "obsolete" and (restored := as_before(finished)):
            self._deliveries.redirect(restored)
        elif stored := self._store.items.get(finished.item):
            gather_thread(self._store, stored, finished, self._clock())
