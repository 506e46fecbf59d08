"""`Filterd`, the one object that the commands, the daemon and the page hold. It builds the parts, and hands each
what it uses. To `Library`, which reads and judges, it adds the cycle and all that sets it up.
"""

from __future__ import annotations

import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from filterd.api import Http, Item
from filterd.engine.delivery.courier import Preview
from filterd.engine.delivery.outbox import Outbox
from filterd.engine.feedback.from_plugins import PluginFeedback
from filterd.engine.library.accounts import Accounts
from filterd.engine.library.backups import Backups
from filterd.engine.library.doctor import Finding, examine
from filterd.engine.library.examples import Examples
from filterd.engine.library.export_format import Line
from filterd.engine.library.exporting import export
from filterd.engine.library.feeds import Feeds
from filterd.engine.library.filing import Filing
from filterd.engine.library.forecasts import Forecasts
from filterd.engine.library.interests import Interests
from filterd.engine.library.library import Library, shared
from filterd.engine.library.syncing import Syncing
from filterd.engine.plugins.access import Access
from filterd.engine.plugins.context import Services
from filterd.engine.plugins.instances import Instances
from filterd.engine.plugins.trials import Sandbox, Trials
from filterd.engine.runner.health import Health
from filterd.engine.runner.housekeeping import Housekeeping
from filterd.engine.runner.pushes import listen_for_pushes
from filterd.engine.runner.retention import Pruner
from filterd.engine.runner.runner import Runner
from filterd.engine.runner.work import Work
from filterd.engine.scoring.asking import question_of_the_day
from filterd.model import DAY, INBOX_DAYS, Endpoint, Interest, Stored
from filterd.system.config import Settings
from filterd.system.home import AlreadyRunning, Home
from filterd.system.pacing import Pacer

if TYPE_CHECKING:
    from filterd.engine.ingest.ingest import Ingest
    from filterd.engine.library.apps import Apps
    from filterd.engine.library.importing import Imported
    from filterd.engine.library.stars import Stars
    from filterd.engine.library.suggesting import Suggestions
    from filterd.engine.library.teaching import Teacher

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Outcome:
    new_items: int
    picks: int
    failing: int
    all_sources_failed: bool
    waiting: int
    """Feeds that were left for a later run, since their host needs a pause."""


class Filterd(Library):
    def __init__(
        self,
        home: Home | Path | None = None,
        clock: Callable[[], float] = time.time,
        settings: Settings | None = None,
        *,
        database: Path | None = None,
    ) -> None:
        super().__init__(home, clock, settings, database=database)
        store, settings, scoring = self.store, self.settings, self._scoring
        self.access = Access(store, self.clock, settings.web, self.home.data_folder)
        self.outbox = Outbox(store, self.clock, settings)
        self.pruner = Pruner(store, self.clock, settings.retention, scoring)
        self._health = Health(store, self.clock, settings.fetch)
        self._pacer = Pacer(store, self.clock)
        self._housekeeping = Housekeeping(
            store, self.clock, scoring, self._ingest, self._revising, self.outbox, self.pruner, settings
        )
        self.interests = Interests(
            store, self.clock, self.catalog, self.vocabulary, scoring, self._revising, self.outbox
        )
        self.forecasts = Forecasts(store, self.clock, settings, scoring, self.outbox)
        self.trials = Trials(
            self.clock, settings, self.plugins, self.catalog, self.configuration, self._sandbox
        )

    @classmethod
    @contextmanager
    def scratch(cls, home: Home, settings: Settings, clock: Callable[[], float]) -> Iterator[Filterd]:
        """The home's plugins and secrets, with these settings and an empty, throw-away database."""
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(cls(home, clock, settings, database=Path(folder, "trial.db"))) as filterd,
        ):
            filterd.catalog.register_configured()
            yield filterd

    # The parts that are built when first used.

    @shared
    def ingest(self) -> Ingest:
        from filterd.engine.ingest.ingest import Ingest
        from filterd.engine.ingest.writing import Writer

        writer = Writer(self.store, self.clock, self.settings, self.vocabulary, self.outbox)
        return Ingest(self.store, self.settings, self.vocabulary, self.scoring, writer, self._unmuting)

    @shared
    def _http(self) -> Http:
        from filterd.system.http import HttpClient

        return HttpClient(self.settings.fetch, self._pacer, self.clock)

    @property
    def feeds(self) -> Feeds:
        return Feeds(
            self.store, self.clock, self.catalog, self.configuration, self.work(), self._housekeeping
        )

    @property
    def filing(self) -> Filing:
        return Filing(
            self.store,
            self.clock,
            self.settings,
            self.catalog,
            self.configuration,
            self._borrow,
            self._scoring,
            self._picks,
            self.outbox,
        )

    @property
    def accounts(self) -> Accounts:
        return Accounts(self.store, self.settings, self.home, self.catalog, self._borrow, self._sandbox)

    @property
    def backups(self) -> Backups:
        return Backups(
            self.store,
            self.clock,
            self.home,
            self.catalog,
            self.vocabulary,
            self._scoring,
            self._picks,
            self._borrow,
        )

    @property
    def apps(self) -> Apps:
        from filterd.engine.library.apps import Apps

        return Apps(
            self.store,
            self.clock,
            self.access,
            lambda login: Syncing(self.store, self._picks, self._recorder, self._revising, mail=login.mail),
        )

    @property
    def stars(self) -> Stars:
        from filterd.engine.library.stars import Stars

        return Stars(self.store, self.clock, self.reading, self._ingest, self._http)

    @property
    def suggestions(self) -> Suggestions:
        from filterd.engine.library.suggesting import Suggestions

        return Suggestions(
            self.store, self.settings.languages, self.vocabulary, self.scoring.profiles, self.interests
        )

    def teacher(self, interest: str | None = None) -> Teacher:
        from filterd.engine.library.teaching import Teacher

        active = [each for each in self.store.interests.all() if not each.paused]
        interests = [self.catalog.interest(interest)] if interest else active
        return Teacher(self.store, self.clock, self.catalog, self.scoring.profiles, interests)

    def export(self) -> Iterator[Line]:
        return export(self.store, self.scoring.profiles)

    def import_export(self, lines: Iterable[bytes]) -> Imported:
        from filterd.engine.library.importing import Importer

        importer = Importer(
            self.store,
            self.clock,
            self.home,
            self.feeds,
            self.interests,
            self.ingest,
            self.scoring.backlog,
            self.scoring.profiles,
        )
        return importer.run(lines)

    # What belongs to no one part.

    def examples(self, like: Sequence[str] = (), folders: Sequence[str] = ()) -> list[int]:
        """The item numbers for a list of IDs, URLs and files, and for folders named ACCOUNT:FOLDER."""
        return self._examples().numbers(like, folders)

    def own_folders(self, account: str, limit: int, progress: Progress) -> dict[str, list[Item]]:
        """The newest messages of each of the user's own folders, oldest first. Nothing is stored."""
        return self._examples().own_folders(account, limit, progress)

    def question_of_the_day(self) -> tuple[Stored, Interest] | None:
        """One item whose answer would be worth much, if there is one."""
        if not (asked := question_of_the_day(self.store, self.clock())):
            return None
        stored, interest = self.store.items.get(asked.item), self.store.interests.get(asked.interest)
        return (stored, interest) if stored and interest else None

    def reset_source(self, name: str) -> Endpoint:
        source = self.catalog.source(name)
        self.store.endpoints.reset(source.id)
        return source

    def doctor(self) -> Iterator[Finding]:
        return examine(self.store, self.home, self.status(), self.vocabulary, self._borrow)

    def check_config(self) -> None:
        """Raises UsageError if the config is wrong."""
        self.configuration.check()
        self.vocabulary.check()

    def check_store(self) -> None:
        """Raises if the database is damaged."""
        self.store.require_sound()

    # Running the cycle.

    def work(self, preview: Preview | None = None) -> Work:
        """With plugins of its own, which the caller closes."""
        return Work(
            self.store,
            self.clock,
            self.configuration,
            self._instances(),
            self._picks,
            PluginFeedback(self.store, self.clock, self._picks, self._ingest, self._recorder),
            self._ingest,
            self.outbox,
            self._health,
            preview,
        )

    def runner(self, preview: Preview | None = None, *, feeds_only: bool = False) -> Runner:
        """Also brings the store in line with the config, which only the holder of the runner's lock may do."""
        if not feeds_only:
            self.configuration.check()
        self.catalog.register_configured()
        self.vocabulary.follow_config()
        if self.store.meta("meaning"):
            self.scoring.embeddings.drop_unwanted()
        return Runner(
            self.store,
            self.clock,
            self.settings.fetch,
            self.configuration,
            self.work(preview),
            self._housekeeping,
            self._health,
            self._pacer,
            feeds_only=feeds_only,
        )

    def start(self, *, feeds_only: bool = False) -> Runner:
        """A runner for the caller to tick and stop, which sources can wake. The caller holds the runner's lock."""
        runner, endpoints = self.runner(feeds_only=feeds_only), self.store.endpoints
        for source in [] if feeds_only else endpoints.configured("source"):
            threading.Thread(target=listen_for_pushes, args=(endpoints, runner, source), daemon=True).start()
        return runner

    def run_once(self, progress: Progress = lambda done, total: None, *, feeds_only: bool = False) -> Outcome:
        """One whole cycle. With `feeds_only`, other sources and the sinks are left for a later one."""
        decisions, started = self.store.decisions, self.clock()
        # Picks from the backlog are dated anew whenever more of it arrives, and a wrong clock may have dated others.
        earlier = decisions.picked_since(self.clock.ago(INBOX_DAYS * DAY))
        with self.home.runner_lock(), self._running(feeds_only=feeds_only) as runner:
            runner.run_once(progress)
        return self._outcome(runner, len(decisions.picked_since(started) - earlier))

    def deliver_now(self) -> bool:
        """Work off the outbox without fetching. False if a daemon is running, and so will do it."""
        try:
            with self.home.runner_lock(), self._running() as runner:
                runner.run_once(fetch=False)
        except AlreadyRunning:
            return False
        return True

    def dry_run(self, preview: Preview, progress: Progress = lambda done, total: None) -> Outcome:
        """A cycle on a throw-away copy of the database, in which sinks only say what they would do."""
        with tempfile.TemporaryDirectory(prefix="dry-run-", dir=self.home.data_folder) as folder:
            self.store.copy_to(database := Path(folder, "filterd.db"))
            copy = Filterd(self.home, self.clock, self.settings, database=database)
            with closing(copy), copy._running(preview) as runner:
                runner.run_once(progress)
                return copy._outcome(runner, picks=0)

    @contextmanager
    def _running(self, preview: Preview | None = None, *, feeds_only: bool = False) -> Iterator[Runner]:
        runner = self.runner(preview, feeds_only=feeds_only)
        try:
            yield runner
        finally:
            runner.stop()

    def _outcome(self, runner: Runner, picks: int) -> Outcome:
        sources, sinks = map(self.store.endpoints.active, ("source", "sink"))
        failing = sum(bool(each.error) for each in sources + sinks)
        return Outcome(
            runner.new_items,
            picks,
            failing,
            bool(sources) and all(each.error for each in sources),
            runner.waiting,
        )

    # What parts are handed in order to get something later.

    def _ingest(self) -> Ingest:
        return self.ingest

    def _examples(self) -> Examples:
        return Examples(self.store, self.clock, self.catalog, self._borrow, self._ingest)

    def _instances(self, *, keep_state: bool = True) -> Instances:
        services = Services(
            self.store, self.clock, lambda: self._http, self._picks, self.access, self.home.data_folder
        )
        return Instances(self.configuration, services, keep_state=keep_state)

    def _borrow(self) -> closing[Instances]:
        return closing(self._instances(keep_state=False))

    @contextmanager
    def _sandbox(self, settings: Settings) -> Iterator[Sandbox]:
        with self.scratch(self.home, settings, self.clock) as trial, closing(trial._instances()) as instances:
            endpoints = [
                *trial.store.endpoints.configured("source"),
                *trial.store.endpoints.configured("sink"),
            ]
            yield Sandbox(
                trial.plugins, trial.configuration, instances, {(e.kind, e.name): e for e in endpoints}
            )
