"""Builds the engine's parts, and hands each what it uses. No part is given this object, and no shell uses it.

Parts are imported when first asked for, so that a short command loads only its own.
"""

from __future__ import annotations

import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from filterd.engine.catalog import Catalog
from filterd.engine.scoring.revising import Revising
from filterd.engine.scoring.unmuting import Unmuting
from filterd.engine.scoring.vocabulary import Vocabulary
from filterd.host.clock import GuardedClock
from filterd.host.config import Settings, load_settings
from filterd.host.home import Home
from filterd.host.plugins import Plugins
from filterd.model import Clock
from filterd.store.store import Store

if TYPE_CHECKING:
    from filterd.engine.cycle.delivering import Preview
    from filterd.engine.cycle.health import Health
    from filterd.engine.cycle.ingest import Ingest
    from filterd.engine.cycle.outbox import Outbox
    from filterd.engine.cycle.record import Record
    from filterd.engine.cycle.retention import Pruner
    from filterd.engine.cycle.runner import Runner
    from filterd.engine.cycle.settling import Settling
    from filterd.engine.cycle.work import Work
    from filterd.engine.hosting.access import Access
    from filterd.engine.hosting.configuration import Configuration
    from filterd.engine.hosting.guards import Guards
    from filterd.engine.hosting.instances import Instances
    from filterd.engine.hosting.picks import Picks
    from filterd.engine.hosting.trials import Sandbox
    from filterd.engine.scoring.backlog import BacklogSearch
    from filterd.engine.scoring.embeddings import Embeddings
    from filterd.engine.scoring.explaining import Explainer
    from filterd.engine.scoring.matching import Matcher
    from filterd.engine.scoring.profiles import Profiles
    from filterd.host.http import HttpClient

T = TypeVar("T")


class _StandIn:
    """Builds a part when it is first used, and passes every use on to it."""

    def __init__(self, build: Callable[[], object]) -> None:
        self._build = build
        self._part: object = None
        self._building = threading.Lock()

    def __getattr__(self, name: str) -> Any:
        with self._building:
            if self._part is None:
                self._part = self._build()
        return getattr(self._part, name)


def _costly(build: Callable[[Core], T]) -> cached_property[T]:
    """For a part that imports numpy or the like: others can be handed it without paying for that."""

    @wraps(build)
    def stand_in(core: Core) -> T:
        return cast(T, _StandIn(lambda: build(core)))

    return cached_property(stand_in)


class Core:
    def __init__(
        self,
        home: Home,
        clock: Callable[[], float] = time.time,
        database: Path | None = None,
        settings: Settings | None = None,
    ) -> None:
        self.home = home
        self.settings = settings or load_settings(home.config)
        self.plugins = Plugins(home.plugins)
        self.store = Store(database or home.database)
        self.clock: Clock = GuardedClock(self.store, clock)
        self.catalog = Catalog(self.store, self.settings)
        self.vocabulary = Vocabulary(self.store, self.settings.languages)
        self.vocabulary.follow_version()

    @classmethod
    @contextmanager
    def scratch(cls, home: Home, settings: Settings, clock: Callable[[], float]) -> Iterator[Core]:
        """The home's plugins and secrets, with these settings and an empty, throw-away database."""
        with tempfile.TemporaryDirectory() as folder:
            core = cls(home, clock, Path(folder, "trial.db"), settings)
            with closing(core.store):
                core.catalog.register_configured()
                yield core

    @_costly
    def http(self) -> HttpClient:
        from filterd.host.http import HttpClient

        return HttpClient(self.settings.fetch, self.clock)

    @_costly
    def embeddings(self) -> Embeddings:
        from filterd.engine.scoring.embeddings import Embeddings

        return Embeddings(self.store, self.clock, self.settings.semantic, self.home)

    @_costly
    def profiles(self) -> Profiles:
        from filterd.engine.scoring.profiles import Profiles

        return Profiles(
            self.store,
            self.clock,
            self.plugins,
            self.vocabulary,
            self.embeddings,
            opens=self.settings.learn_from_opens,
        )

    @_costly
    def explainer(self) -> Explainer:
        from filterd.engine.scoring.explaining import Explainer

        return Explainer(self.store, self.profiles, self.vocabulary)

    @_costly
    def matcher(self) -> Matcher:
        from filterd.engine.scoring.matching import Matcher

        return Matcher(self.store, self.profiles)

    @_costly
    def backlog(self) -> BacklogSearch:
        from filterd.engine.scoring.backlog import BacklogSearch

        return BacklogSearch(self.store, self.clock, self.profiles, self.embeddings, self.explainer)

    @cached_property
    def unmuting(self) -> Unmuting:
        return Unmuting(self.store, self.clock, self.backlog)

    @cached_property
    def revising(self) -> Revising:
        return Revising(self.store, self.clock, self.profiles, self.explainer, self.unmuting)

    @cached_property
    def configuration(self) -> Configuration:
        from filterd.engine.hosting.configuration import Configuration

        return Configuration(self.settings, self.home, self.plugins)

    @cached_property
    def access(self) -> Access:
        from filterd.engine.hosting.access import Access

        return Access(self.store, self.clock, self.settings.web, self.home.data_folder)

    @cached_property
    def guards(self) -> Guards:
        from filterd.engine.hosting.guards import Guards

        return Guards(self.store, self.settings.sinks)

    @cached_property
    def picks(self) -> Picks:
        from filterd.engine.hosting.picks import Picks

        return Picks(self.store, self.guards)

    @cached_property
    def outbox(self) -> Outbox:
        from filterd.engine.cycle.outbox import Outbox

        return Outbox(self.store, self.clock, self.settings)

    @_costly
    def ingest(self) -> Ingest:
        from filterd.engine.cycle.ingest import Ingest

        return Ingest(
            self.store,
            self.clock,
            self.settings,
            self.vocabulary,
            self.embeddings,
            self.profiles,
            self.explainer,
            self.outbox,
            self.unmuting,
        )

    @cached_property
    def record(self) -> Record:
        from filterd.engine.cycle.record import Record

        return Record(self.store, self.clock, self.matcher, self.settings.sinks)

    @cached_property
    def health(self) -> Health:
        from filterd.engine.cycle.health import Health

        return Health(self.store, self.clock, self.settings.fetch)

    @cached_property
    def pruner(self) -> Pruner:
        from filterd.engine.cycle.retention import Pruner

        return Pruner(self.store, self.clock, self.settings.retention, self.profiles)

    @cached_property
    def settling(self) -> Settling:
        from filterd.engine.cycle.settling import Settling

        return Settling(
            self.store,
            self.clock,
            self.backlog,
            self.profiles,
            self.revising,
            self.outbox,
            self.pruner,
            self.settings,
        )

    def instances(self, *, keep_state: bool = True) -> Instances:
        from filterd.engine.hosting.context import Services
        from filterd.engine.hosting.instances import Instances

        services = Services(self.store, self.clock, self.http, self.picks, self.access, self.home.data_folder)
        return Instances(self.configuration, services, keep_state=keep_state)

    def borrow(self) -> closing[Instances]:
        return closing(self.instances(keep_state=False))

    @contextmanager
    def sandbox(self, settings: Settings) -> Iterator[Sandbox]:
        from filterd.engine.hosting.trials import Sandbox

        with Core.scratch(self.home, settings, self.clock) as core, closing(core.instances()) as instances:
            endpoints = [*core.store.endpoints.configured("source"), *core.store.endpoints.configured("sink")]
            yield Sandbox(
                core.plugins, core.configuration, instances, {(e.kind, e.name): e for e in endpoints}
            )

    def work(self, preview: Preview | None = None) -> Work:
        """With plugins of its own, which the caller closes."""
        from filterd.engine.cycle.feedback import PluginFeedback
        from filterd.engine.cycle.work import Work

        feedback = PluginFeedback(self.store, self.clock, self.picks, self.ingest, self.record)
        return Work(
            self.store,
            self.clock,
            self.configuration,
            self.instances(),
            self.picks,
            feedback,
            self.ingest,
            self.outbox,
            self.health,
            preview,
        )

    def runner(self, preview: Preview | None = None, *, feeds_only: bool = False) -> Runner:
        """Also brings the store in line with the config, which only the holder of the runner's lock may do."""
        from filterd.engine.cycle.runner import Runner

        if not feeds_only:
            self.configuration.check()
        self.catalog.register_configured()
        self.vocabulary.follow_config()
        if self.store.meta("meaning"):
            self.embeddings.drop_unwanted()
        return Runner(
            self.store,
            self.clock,
            self.settings.fetch,
            self.configuration,
            self.work(preview),
            self.settling,
            self.health,
            feeds_only=feeds_only,
        )
