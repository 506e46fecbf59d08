"""Filing mail that was already there, and the record of what the sinks did to mail."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from typing import Any

from filterd.api import Obsolete, Sink, UsageError
from filterd.engine.catalog import Catalog
from filterd.engine.delivery.outbox import Outbox
from filterd.engine.delivery.sorting import has_later, has_stayed, unwanted
from filterd.engine.plugins.configuration import Configuration, account_of
from filterd.engine.plugins.guards import OLD_THREAD
from filterd.engine.plugins.instances import Borrow
from filterd.engine.plugins.picks import Picks, delivered_item
from filterd.engine.scoring import GetScoring
from filterd.engine.scoring.deciding import decide, decide_remainder, goes_whole
from filterd.model import Clock, Decision, Delivery, Endpoint, Interest
from filterd.store.store import Store
from filterd.system.config import Settings

log = logging.getLogger(__name__)

_PART = 1000
_ANY_DATE = [(-1e18, 1e18)]


@dataclass(frozen=True, kw_only=True)
class Step:
    id: int
    title: str
    interest: str | None
    """None for mail that goes to Later."""
    probability: float
    action: str
    sink: str
    picks: list[Decision]
    """Empty for a message that was not picked itself."""


@dataclass(frozen=True, kw_only=True)
class Move:
    id: int
    delivery: int
    is_mail: bool
    title: str
    action: str
    origin: str
    target: str
    at: float | None
    undone: bool
    undoing: bool
    """The sink has yet to put it back."""
    error: str | None


@dataclass
class Filing:
    _store: Store
    _clock: Clock
    _settings: Settings
    _catalog: Catalog
    _configuration: Configuration
    _borrow: Borrow
    _scoring: GetScoring
    _picks: Picks
    _outbox: Outbox

    def plan(self, since: timedelta, interest: str | None = None) -> list[Step]:
        """What the mail sinks would do with stored mail under today's profiles. Changes nothing."""
        self._configuration.check()
        self._catalog.register_configured()
        sinks = {name: section for name, section in self._settings.sinks.items() if self._files_mail(name)}
        if not sinks:
            raise UsageError("No sink files mail. `filterd account add` sets one up.")
        interests = [self._catalog.interest(interest)] if interest else self._store.interests.active()
        steps: list[Step] = []
        with self._borrow() as instances:
            for name, section in sinks.items():
                sink = next(each for each in self._store.endpoints.configured("sink") if each.name == name)
                source = self._catalog.source(account_of(section) or "")
                numbers = self._store.items.published_since(source.id, self._clock() - since.total_seconds())
                picks = self._decide(source, interests, numbers)
                step = partial(self._step, sink, instances.get(sink).plugin)
                planned = [
                    step(item, taken, probability, [each for each in picks if each.item == item])
                    for _, item, taken, probability in self._outbox.route(picks, {name: section})
                    if not self._store.deliveries.exists(sink.id, item)
                ]
                if has_later(section) and not interest:
                    rest = unwanted(self._store, sink.id, numbers, {pick.item for pick in picks})
                    planned += [step(item, [], 0, []) for item in rest]
                planned += [
                    step(*each, []) for each in self._rest_of_threads(sink, list(filter(None, planned)))
                ]
                steps += filter(None, planned)
        return steps

    def to_read_again(self, since: timedelta) -> list[str]:
        """The accounts with mail of that span that an earlier format stored, and that the guards cannot judge."""
        store, start = self._store, self._clock() - since.total_seconds()
        accounts = {
            account_of(section) or ""
            for section in self._settings.sinks.values()
            if has_later(section) or section.plugin_options.get("mail") == "move"
        }
        return [
            source.name
            for source in store.endpoints.configured("source")
            if source.name in accounts
            and not store.endpoints.was_reset(source.id)
            and store.threads.lacking(source.id, start)
        ]

    def enqueue(self, plan: Sequence[Step]) -> None:
        now = self._clock()
        worded = self._scoring().explainer.with_words([pick for step in plan for pick in step.picks])
        with self._store.transaction():
            for step in plan:
                if not step.picks and (sink := self._store.endpoints.named("sink", step.sink)):
                    self._store.deliveries.add(sink.id, step.id, [], 0, now)
                self._store.decisions.add(step.picks, now)
                self._store.decisions.release(step.picks, now)
                self._outbox.enqueue(step.picks, {step.sink: self._settings.sinks[step.sink]})
            self._store.decisions.set_words(worded)

    def unfinished(self, plan: Sequence[Step]) -> int:
        """How many of its steps are still in the outbox."""
        names = {sink.id: sink.name for sink in self._store.endpoints.configured("sink")}
        return sum(
            names.get(delivery.sink) == step.sink and delivery.state in ("pending", "parked")
            for step in plan
            for delivery in self._store.deliveries.of_item(step.id)
        )

    def moves(self, since: timedelta) -> list[Move]:
        return list(
            map(self._move, self._store.deliveries.with_action(self._clock.recent(since.total_seconds())))
        )

    def undoable(self, since: timedelta | None, items: Sequence[int]) -> list[Move]:
        """With no `since`, or with `items`, of any age."""
        dates = self._clock.recent(since.total_seconds()) if since is not None and not items else _ANY_DATE
        moves = map(self._move, self._store.deliveries.with_action(dates))
        found = [move for move in moves if not move.undone and (not items or move.id in items)]
        if missing := set(items) - {move.id for move in found}:
            raise UsageError(
                f"There is nothing to put back for item {min(missing)}. `filterd moves` lists what there is."
            )
        return found

    def request_undo(self, moves: Sequence[Move]) -> None:
        """The runner does it, since it alone may write to a mailbox."""
        self._catalog.register_configured()
        store = self._store
        with store.transaction():
            for move in moves:
                delivery = store.deliveries.get(move.delivery)
                account = store.endpoints.get(delivered_item(store, delivery).source)
                if not account.active:
                    error = f"Its account, {account.name}, is no longer in the config. Add it again under that name."
                    log.warning("Item %d: %s", move.id, error)
                    store.deliveries.set_state(delivery.id, "done", move.at or 0, error)
                    continue
                section = self._settings.sinks.get(name := store.endpoints.get(delivery.sink).name)
                if section and not (account_of(section) == account.name and self._files_mail(name)):
                    # The name has gone to another sink, so the one that did this counts as removed.
                    former = store.endpoints.ensure(
                        "sink", f"{name} (formerly, for {account.name})", account.type
                    )
                    store.endpoints.update(former.id, active=False)
                    store.deliveries.hand_over(delivery.id, former.id)
                store.deliveries.set_state(delivery.id, "reverting", move.at or 0)

    def refreshed(self, moves: Sequence[Move]) -> list[Move]:
        return [self._move(self._store.deliveries.get(move.delivery)) for move in moves]

    def _files_mail(self, sink: str) -> bool:
        """A digest may name an account too, for its login. What files mail can also put it back."""
        section = self._settings.sinks[sink]
        if not account_of(section):
            return False
        plugin, _ = self._configuration.plugin(sink, section)
        return issubclass(plugin, Sink) and plugin.take_back is not Sink.take_back

    def _step(
        self,
        sink: Endpoint,
        plugin: Sink[Any],
        item: int,
        taken: list[int],
        probability: float,
        picks: list[Decision],
    ) -> Step | None:
        interests = self._store.interests.many(taken)
        pick = self._picks.make(self._catalog.item(item), interests, probability)
        try:
            # The old mail that a reply stays with is being filed too.
            action = plugin.preview(replace(pick, guard=None) if pick.guard == OLD_THREAD else pick)
        except Obsolete:
            return None
        return Step(
            id=item,
            title=pick.item.headline,
            interest=pick.interest if interests else None,
            probability=probability,
            action=action,
            sink=sink.name,
            picks=picks,
        )

    def _rest_of_threads(self, sink: Endpoint, steps: list[Step]) -> list[tuple[int, list[int], float]]:
        """The messages that will follow those moves, with the interest and the probability that take them."""
        listed, following = {step.id for step in steps}, []
        for step in (step for step in steps if step.action.startswith("move")):
            taken = [self._catalog.interest(step.interest).id] if step.interest else []
            for item in sorted(set(self._store.threads.with_members([step.id])) - listed):
                known = [each for each in self._store.deliveries.of_item(item) if each.sink == sink.id]
                if has_stayed(known[0]) if known else taken:
                    listed.add(item)
                    following.append((item, taken, step.probability))
        return following

    def _move(self, delivery: Delivery) -> Move:
        item = delivered_item(self._store, delivery).item
        return Move(
            id=delivery.item,
            delivery=delivery.id,
            is_mail=item.private,
            title=item.headline,
            action=delivery.journal["action"],
            origin=delivery.journal.get("from", ""),
            target=delivery.journal.get("to", ""),
            at=delivery.finished,
            undone=delivery.state in ("reverted", "retracted"),
            undoing=delivery.state == "reverting",
            error=delivery.error,
        )

    def _decide(self, source: Endpoint, interests: list[Interest], numbers: list[int]) -> list[Decision]:
        picks = []
        for start in range(0, len(numbers), _PART):
            items = self._store.items.many(numbers[start : start + _PART])
            scores = self._scoring().profiles.scores(interests, items)
            for interest in interests:
                rejected = {
                    each.story for each in self._store.judgments.of_interest(interest.id) if not each.relevant
                }
                for number, probability in scores[interest.id].items():
                    stored = items[number]
                    # A clipping is no message, and its roundup is not moved for one story's sake.
                    if stored.roundup or not source.is_among(interest.options.sources, stored.item):
                        continue
                    clippings = (
                        [each.item for each in self._store.items.clippings_of(number)]
                        if stored.is_split
                        else []
                    )
                    is_parted = stored.is_split and not goes_whole(
                        interest, stored.item, clippings, source.names
                    )
                    deciding = decide_remainder if is_parted else decide
                    decision = deciding(interest, number, stored.item, probability, source.names)
                    if decision and decision.picked and stored.story not in rejected:
                        picks.append(replace(decision, from_backlog=True))
        return picks
