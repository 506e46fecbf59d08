"""The half of `Filterd` that reads and judges what is stored, and so needs no runner, worker process or parser.

The short commands hold only this. numpy and scipy alone would double their time, and they rarely need a score.
So, here and in `Filterd`, a part that needs a costly library is imported where it is built, and one that may
need a score is handed a function that gives `Scoring`.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from filterd.engine.catalog import Catalog
from filterd.engine.feedback.recorder import Recorder
from filterd.engine.library.conversations import Conversations
from filterd.engine.library.judging import Judging
from filterd.engine.library.mutes import Mutes
from filterd.engine.library.reading import Reading
from filterd.engine.library.senders import Senders
from filterd.engine.library.status import Status, status_of
from filterd.engine.plugins.configuration import Configuration
from filterd.engine.plugins.guards import Guards
from filterd.engine.plugins.picks import Picks
from filterd.engine.scoring.revising import Revising
from filterd.engine.scoring.unmuting import Unmuting
from filterd.engine.scoring.vocabulary import Vocabulary
from filterd.model import Clock
from filterd.store.store import Store
from filterd.system.clock import GuardedClock
from filterd.system.config import Settings, load_settings
from filterd.system.home import Home
from filterd.system.plugin_loader import Plugins

if TYPE_CHECKING:
    from filterd.engine.scoring.scoring import Scoring

T = TypeVar("T")


class shared(cached_property[T]):
    """A part that is built once, even if several threads ask for it together."""

    _building = threading.RLock()

    def __get__(self, instance: Any, owner: type | None = None) -> T:  # type: ignore[override]
        with self._building:
            return cast(T, super().__get__(instance, owner))


class Library:
    def __init__(
        self,
        home: Home | Path | None = None,
        clock: Callable[[], float] = time.time,
        settings: Settings | None = None,
        *,
        database: Path | None = None,
    ) -> None:
        self.home = home = home if isinstance(home, Home) else Home.locate(home)
        self.settings = settings = settings or load_settings(home.config)
        self.plugins = Plugins(home.plugins)
        self.configuration = Configuration(settings, home, self.plugins)
        self.store = store = Store(database or home.database)
        self.clock: Clock = GuardedClock(store, clock)
        self.catalog = Catalog(store, settings)
        self.vocabulary = Vocabulary(store, settings.languages)
        self.vocabulary.follow_version()

        scoring = self._scoring
        self._guards = Guards(store, settings.sinks)
        self._picks = Picks(store, self._guards)
        self._unmuting = Unmuting(store, self.clock, scoring)
        self._revising = Revising(store, self.clock, scoring, self._unmuting)
        self._recorder = Recorder(store, self.clock, scoring, settings.sinks)

        basics = store, self.clock, self.catalog
        self.reading = Reading(*basics, self.vocabulary, scoring, self._picks, self._revising)
        self.mutes = Mutes(*basics, self._revising, self._unmuting)
        self.judging = Judging(*basics, self._recorder)
        self.senders = Senders(store, self.clock, self._guards, settings.sinks)
        self.conversations = Conversations(store, self.catalog, self._recorder, self._revising)

    def close(self) -> None:
        self.store.close()

    @shared
    def scoring(self) -> Scoring:
        from filterd.engine.scoring.scoring import Scoring

        return Scoring(self.store, self.clock, self.settings, self.home, self.plugins, self.vocabulary)

    def status(self) -> Status:
        return status_of(self.store, self.settings, self.home, self.plugins, self.catalog, self.configuration)

    def _scoring(self) -> Scoring:
        return self.scoring
