"""Filing mail that was already there, and the record of what the sinks did to mail."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from filterd.api import Obsolete, Sink, UsageError
from filterd.engine.catalog import Catalog
from filterd.engine.cycle.outbox import Outbox
from filterd.engine.hosting.configuration import Configuration, account_of
from filterd.engine.hosting.instances import Borrow
from filterd.engine.hosting.picks import Picks
from filterd.engine.scoring.deciding import decide, goes_whole
from filterd.engine.scoring.explaining import Explainer
from filterd.engine.scoring.profiles import Profiles
from filterd.host.config import Settings
from filterd.model import Clock, Decision, Delivery, Endpoint, Interest
from filterd.store.store import Store

_PART = 1000


@dataclass(frozen=True, kw_only=True)
class Step:
    id: int
    title: str
    interest: str
    probability: float
    action: str
    sink: str
    picks: list[Decision]


@dataclass(frozen=True, kw_only=True)
class Move:
    id: int
    delivery: int
    title: str
    action: str
    origin: str
    target: str
    at: float | None
    undone: bool
    error: str | None


class Filing:
    def __init__(
        self,
        store: Store,
        clock: Clock,
        settings: Settings,
        catalog: Catalog,
        configuration: Configuration,
        borrow: Borrow,
        profiles: Profiles,
        explainer: Explainer,
        picks: Picks,
        outbox: Outbox,
    ) -> None:
        self._store = store
        self._clock = clock
        self._settings = settings
        self._catalog = catalog
        self._configuration = configuration
        self._borrow = borrow
        self._profiles = profiles
        self._explainer = explainer
        self._picks = picks
        self._outbox = outbox

    def plan(self, since: timedelta, interest: str | None = None) -> list[Step]:
        """What the mail sinks would do with stored mail under today's profiles. Changes nothing."""
        self._configuration.check()
        self._catalog.register_configured()
        sinks = {name: section for name, section in self._settings.sinks.items() if self._files_mail(name)}
        if not sinks:
            raise UsageError("No sink files mail. `filterd account add` sets one up.")
        interests = (
            [self._catalog.interest(interest)]
            if interest
            else [each for each in self._store.interests.all() if not each.paused]
        )
        by_id = {each.id: each for each in interests}
        steps = []
        with self._borrow() as instances:
            for name, section in sinks.items():
                picks = self._decide(
                    self._catalog.source(account_of(section) or ""),
                    interests,
                    self._clock() - since.total_seconds(),
                )
                for sink, item, taken, probability in self._outbox.route(picks, {name: section}):
                    if self._store.deliveries.exists(sink, item):
                        continue
                    pick = self._picks.make(
                        self._catalog.item(item), [by_id[number] for number in taken], probability
                    )
                    try:
                        action = instances.get(self._store.endpoints.get(sink)).plugin.preview(pick)
                    except Obsolete:
                        continue
                    its_picks = [each for each in picks if each.item == item]
                    steps.append(
                        Step(
                            id=item,
                            title=pick.item.headline,
                            interest=pick.interest,
                            probability=probability,
                            action=action,
                            sink=name,
                            picks=its_picks,
                        )
                    )
        return steps

    def enqueue(self, plan: Sequence[Step]) -> None:
        now = self._clock()
        worded = self._explainer.with_words([pick for step in plan for pick in step.picks])
        with self._store.transaction():
            for step in plan:
                self._store.decisions.add(step.picks, now)
                self._store.decisions.release(step.picks, now)
                self._outbox.enqueue(step.picks, {step.sink: self._settings.sinks[step.sink]})
            self._store.decisions.set_words(worded)

    def moves(self, since: timedelta) -> list[Move]:
        return list(
            map(self._move, self._store.deliveries.with_action(self._clock() - since.total_seconds()))
        )

    def undoable(self, since: timedelta, items: Sequence[int]) -> list[Move]:
        if not items:
            return [move for move in self.moves(since) if not move.undone]
        found = [move for move in self.moves(timedelta(days=36500)) if move.id in items and not move.undone]
        if missing := set(items) - {move.id for move in found}:
            raise UsageError(
                f"There is nothing to put back for item {min(missing)}. `filterd moves` lists what there is."
            )
        return found

    def request_undo(self, moves: Sequence[Move]) -> None:
        """The runner does it, since it alone may write to a mailbox."""
        with self._store.transaction():
            for move in moves:
                self._store.deliveries.set_state(move.delivery, "reverting", move.at or 0)

    def refreshed(self, moves: Sequence[Move]) -> list[Move]:
        return [self._move(self._store.deliveries.get(move.delivery)) for move in moves]

    def _files_mail(self, sink: str) -> bool:
        """A digest may name an account too, for its login. What files mail can also put it back."""
        section = self._settings.sinks[sink]
        if not account_of(section):
            return False
        plugin, _ = self._configuration.plugin(sink, section)
        return issubclass(plugin, Sink) and plugin.take_back is not Sink.take_back

    def _move(self, delivery: Delivery) -> Move:
        return Move(
            id=delivery.item,
            delivery=delivery.id,
            title=self._catalog.item(delivery.item).item.headline,
            action=delivery.journal["action"],
            origin=delivery.journal.get("from", ""),
            target=delivery.journal.get("to", ""),
            at=delivery.finished,
            undone=delivery.state in ("reverted", "retracted"),
            error=delivery.error,
        )

    def _decide(self, source: Endpoint, interests: list[Interest], since: float) -> list[Decision]:
        numbers = self._store.items.published_since(source.id, since)
        picks = []
        for start in range(0, len(numbers), _PART):
            counts = self._store.counts.of(numbers[start : start + _PART])
            rows, items = self._profiles.weigh(list(counts.values())), self._store.items.many(counts)
            for interest in (each for each in interests if source.is_among(each.options.sources)):
                rejected = {
                    each.story for each in self._store.judgments.of_interest(interest.id) if not each.relevant
                }
                for number, probability in zip(
                    counts, self._profiles.probabilities(interest, rows), strict=True
                ):
                    stored = items[number]
                    # A clipping is no message, and its roundup is not moved for one story's sake.
                    if stored.roundup or (stored.is_split and not goes_whole(interest, stored.item)):
                        continue
                    decision = decide(interest, number, stored.item, probability)
                    if decision and decision.picked and stored.story not in rejected:
                        picks.append(replace(decision, from_backlog=True))
        return picks
