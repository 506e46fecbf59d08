"""filterd's own work: what follows from a round of fetching, done once instead of after every feed."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from filterd.api import FilterdError
from filterd.engine.delivery.outbox import Outbox
from filterd.engine.ingest import GetIngest
from filterd.engine.runner.retention import Pruner
from filterd.engine.scoring import GetScoring
from filterd.engine.scoring.revising import Revising
from filterd.model import DAY, Clock
from filterd.store.database import StoreError
from filterd.store.notices import CORE
from filterd.store.store import Store
from filterd.system.config import Settings
from filterd.system.plugin_loader import describe

log = logging.getLogger(__name__)


@dataclass
class Housekeeping:
    _store: Store
    _clock: Clock
    _scoring: GetScoring
    _ingest: GetIngest
    _revising: Revising
    _outbox: Outbox
    _pruner: Pruner
    _settings: Settings

    def run(self, should_stop: Callable[[], bool] = lambda: False, *, prune: bool = True) -> None:
        """A chore that fails stays in `status` until it works, and stops no other. Raises if any failed."""
        chores: dict[str, Callable[[], None]] = {"Noting the date": self._clock.note}
        # Most rounds find nothing, and then the learning code need not even be imported.
        if learning := self._has_learning_to_do(inputs := self._learning_inputs()):
            chores |= {"Searching the backlog": partial(self._welcome, should_stop), "Refitting": self._refit}
        chores["Revising the waiting picks"] = self._revising.follow
        chores["Releasing held picks"] = self._outbox.release_waiting
        if prune:
            chores["Pruning"] = partial(self._pruner.prune_daily, should_stop)
        troubles = []
        for name, chore in chores.items():
            try:
                chore()
                trouble = None
            except Exception as error:
                log.debug("The cause", exc_info=True)
                troubles.append(trouble := f"{name} fails. {describe(error)}")
            # If even this cannot be stored, the log and the watchdog still tell.
            with suppress(StoreError):
                self._store.notices.set(CORE, f"chore {name}", trouble, self._clock())
        if troubles:
            raise FilterdError(" ".join(troubles))
        if learning and not should_stop():
            with self._store.transaction(durable=False):
                self._store.set_meta("settled", inputs)

    def _learning_inputs(self) -> str:
        """What all profiles rest on."""
        store, settings = self._store, self._settings
        interests = [each.id for each in store.interests.active()]
        today = self._clock() // DAY
        return repr(
            (
                store.items.last(),
                store.meta("epoch"),
                today,
                interests,
                settings.semantic,
                settings.learn_from_opens,
            )
        )

    def _has_learning_to_do(self, inputs: str) -> bool:
        store, last = self._store, self._store.items.last()
        return (
            inputs != store.meta("settled")
            or any(each.welcomed < last for each in store.interests.all())
            or any(not each.paused for each in store.interests.ahead_of_profiles())
            or any(each.endpoint == CORE for each in store.notices.standing())
        )

    def _welcome(self, should_stop: Callable[[], bool]) -> None:
        self._ingest().settle()
        if self._store.interests.names():
            self._scoring().backlog.welcome(should_stop=should_stop)

    def _refit(self) -> None:
        if interests := self._store.interests.active():
            try:
                self._scoring().profiles.refresh(interests)
            finally:
                self._scoring().profiles.rest()
