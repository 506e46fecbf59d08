"""filterd as a library. The commands, the daemon and the web page are thin shells over this."""

from __future__ import annotations

import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from filterd.api import Item
from filterd.engine.core import Core
from filterd.engine.library.interests import Interests
from filterd.engine.library.judging import Judging
from filterd.engine.library.mutes import Mutes
from filterd.engine.library.reading import Reading
from filterd.host.config import Settings
from filterd.host.home import AlreadyRunning, Home
from filterd.model import DAY, INBOX_DAYS, Endpoint, Interest, Stored

if TYPE_CHECKING:
    from filterd.engine.cycle.delivering import Preview
    from filterd.engine.cycle.runner import Runner
    from filterd.engine.hosting.access import Access
    from filterd.engine.hosting.trials import Trials
    from filterd.engine.library.accounts import Accounts
    from filterd.engine.library.apps import Apps
    from filterd.engine.library.backups import Backups
    from filterd.engine.library.examples import Examples
    from filterd.engine.library.feeds import Feeds
    from filterd.engine.library.filing import Filing
    from filterd.engine.library.importing import Imported
    from filterd.engine.library.outlook import Outlook
    from filterd.engine.library.records import Line
    from filterd.engine.library.senders import Senders
    from filterd.engine.library.stars import Stars
    from filterd.engine.library.status import Checkup, Finding, Status
    from filterd.engine.library.suggesting import Suggestions
    from filterd.engine.library.teaching import Teacher
    from filterd.engine.scoring.bench import Bench

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Outcome:
    new_items: int
    picks: int
    failing: int
    all_sources_failed: bool


class Filterd:
    def __init__(
        self,
        home: Home | Path | None = None,
        clock: Callable[[], float] = time.time,
        settings: Settings | None = None,
    ) -> None:
        self.core = core = Core(
            home if isinstance(home, Home) else Home.locate(home), clock, settings=settings
        )
        self.home, self.clock, self.settings = core.home, core.clock, core.settings
        shared = core.store, core.clock, core.catalog
        self.interests = Interests(
            *shared, core.vocabulary, core.profiles, core.explainer, core.backlog, core.revising, core.outbox
        )
        self.reading = Reading(
            *shared, core.vocabulary, core.profiles, core.explainer, core.picks, core.revising
        )
        self.mutes = Mutes(*shared, core.revising, core.unmuting)
        self.judging = Judging(*shared, core.record)

    def close(self) -> None:
        self.core.store.close()

    @property
    def access(self) -> Access:
        return self.core.access

    @property
    def feeds(self) -> Feeds:
        from filterd.engine.library.feeds import Feeds

        core = self.core
        return Feeds(core.store, core.clock, core.catalog, core.configuration, core.work(), core.settling)

    @property
    def outlook(self) -> Outlook:
        from filterd.engine.library.outlook import Outlook

        core = self.core
        return Outlook(core.store, core.clock, core.settings, core.backlog, core.outbox)

    @property
    def filing(self) -> Filing:
        from filterd.engine.library.filing import Filing

        core = self.core
        return Filing(
            core.store,
            core.clock,
            core.settings,
            core.catalog,
            core.configuration,
            core.borrow,
            core.profiles,
            core.explainer,
            core.picks,
            core.outbox,
        )

    @property
    def senders(self) -> Senders:
        from filterd.engine.library.senders import Senders

        return Senders(self.core.store, self.core.clock, self.core.guards)

    @property
    def accounts(self) -> Accounts:
        from filterd.engine.library.accounts import Accounts

        core = self.core
        return Accounts(core.store, core.settings, core.home, core.catalog, core.borrow, core.sandbox)

    @property
    def backups(self) -> Backups:
        from filterd.engine.library.backups import Backups

        core = self.core
        return Backups(
            core.store,
            core.clock,
            core.home,
            core.catalog,
            core.vocabulary,
            core.profiles,
            core.backlog,
            core.picks,
            core.borrow,
        )

    @property
    def apps(self) -> Apps:
        from filterd.engine.library.apps import Apps
        from filterd.engine.library.syncing import Syncing

        core = self.core
        return Apps(
            core.store,
            core.clock,
            core.access,
            lambda login: Syncing(core.store, core.picks, core.record, core.revising, mail=login.mail),
        )

    @property
    def stars(self) -> Stars:
        from filterd.engine.library.stars import Stars

        core = self.core
        return Stars(core.store, core.clock, self.reading, core.ingest, core.http)

    @property
    def suggestions(self) -> Suggestions:
        from filterd.engine.library.suggesting import Suggestions

        core = self.core
        return Suggestions(
            core.store, core.settings.languages, core.vocabulary, core.profiles, self.interests
        )

    @property
    def trials(self) -> Trials:
        from filterd.engine.hosting.trials import Trials

        core = self.core
        return Trials(core.clock, core.settings, core.plugins, core.catalog, core.configuration, core.sandbox)

    @property
    def bench(self) -> Bench:
        from filterd.engine.scoring.bench import Bench

        return Bench(self.core.store, self.core.plugins, self.core.vocabulary, self.core.profiles)

    def export(self) -> Iterator[Line]:
        from filterd.engine.library.exporting import export

        return export(self.core.store, self.core.profiles)

    def import_export(self, lines: Iterable[bytes]) -> Imported:
        from filterd.engine.library.importing import Importer

        core = self.core
        return Importer(
            core.store,
            core.clock,
            core.home,
            self.feeds,
            self.interests,
            core.ingest,
            core.backlog,
            core.profiles,
        ).run(lines)

    def examples(self, like: Sequence[str] = (), folders: Sequence[str] = ()) -> list[int]:
        """The item numbers for a list of IDs, URLs and files, and for folders named ACCOUNT:FOLDER."""
        return self._examples.numbers(like, folders) if like or folders else []

    def own_folders(self, account: str, limit: int, progress: Progress) -> dict[str, list[Item]]:
        """The newest messages of each of the user's own folders, oldest first. Nothing is stored."""
        return self._examples.own_folders(account, limit, progress)

    def teacher(self, interest: str | None = None) -> Teacher:
        from filterd.engine.library.teaching import Teacher

        core = self.core
        active = [each for each in core.store.interests.all() if not each.paused]
        return Teacher(
            core.store,
            core.clock,
            core.catalog,
            core.profiles,
            [core.catalog.interest(interest)] if interest else active,
        )

    def question_of_the_day(self) -> tuple[Stored, Interest] | None:
        """One item whose answer would be worth much, if there is one."""
        from filterd.engine.scoring.asking import question_of_the_day

        store = self.core.store
        if not (asked := question_of_the_day(store, self.clock())):
            return None
        stored, interest = store.items.get(asked.item), store.interests.get(asked.interest)
        return (stored, interest) if stored and interest else None

    def reset_source(self, name: str) -> Endpoint:
        source = self.core.catalog.source(name)
        self.core.store.endpoints.reset(source.id)
        return source

    def status(self) -> Status:
        return self._checkup.status()

    def doctor(self) -> Iterator[Finding]:
        return self._checkup.doctor()

    def check_config(self) -> None:
        """Raises UsageError if the config is wrong."""
        self.core.configuration.check()
        self.core.vocabulary.check()

    def check_store(self) -> None:
        """Raises if the database is damaged."""
        self.core.store.require_sound()

    def start(self, *, feeds_only: bool = False) -> Runner:
        """A runner for the caller to tick and stop, which sources can wake. The caller holds the runner's lock."""
        from filterd.engine.cycle.pushes import listen_for_pushes

        runner, endpoints = self.core.runner(feeds_only=feeds_only), self.core.store.endpoints
        for source in [] if feeds_only else endpoints.configured("source"):
            threading.Thread(target=listen_for_pushes, args=(endpoints, runner, source), daemon=True).start()
        return runner

    def run_once(self, progress: Progress = lambda done, total: None, *, feeds_only: bool = False) -> Outcome:
        """One whole cycle. With `feeds_only`, other sources and the sinks are left for a later one."""
        store, started = self.core.store, self.core.clock()
        # Picks from the backlog are dated anew whenever more of it arrives, and a wrong clock may have dated others.
        earlier = store.decisions.picked_since(self.core.clock.ago(INBOX_DAYS * DAY))
        with self.core.home.runner_lock(), _runner(self.core, feeds_only=feeds_only) as runner:
            runner.run_once(progress)
        return _outcome(self.core, runner, len(store.decisions.picked_since(started) - earlier))

    def deliver_now(self) -> bool:
        """Work off the outbox without fetching. False if a daemon is running, and so will do it."""
        try:
            with self.core.home.runner_lock(), _runner(self.core) as runner:
                runner.run_once(fetch=False)
        except AlreadyRunning:
            return False
        return True

    def dry_run(self, preview: Preview, progress: Progress = lambda done, total: None) -> Outcome:
        """A cycle on a throw-away copy of the database, in which sinks only say what they would do."""
        with tempfile.TemporaryDirectory(prefix="dry-run-", dir=self.core.home.data_folder) as folder:
            copy = Path(folder, "filterd.db")
            self.core.store.copy_to(copy)
            core = Core(self.core.home, self.core.clock, copy)
            with closing(core.store), _runner(core, preview) as runner:
                runner.run_once(progress)
                return _outcome(core, runner, picks=0)

    @property
    def _examples(self) -> Examples:
        from filterd.engine.library.examples import Examples

        core = self.core
        return Examples(core.store, core.clock, core.catalog, core.borrow, core.ingest)

    @property
    def _checkup(self) -> Checkup:
        from filterd.engine.library.status import Checkup

        core = self.core
        return Checkup(
            core.store,
            core.settings,
            core.home,
            core.plugins,
            core.catalog,
            core.configuration,
            core.vocabulary,
            core.borrow,
        )


def _outcome(core: Core, runner: Runner, picks: int) -> Outcome:
    sources, sinks = map(core.store.endpoints.active, ("source", "sink"))
    failing = sum(bool(each.error) for each in sources + sinks)
    return Outcome(runner.new_items, picks, failing, bool(sources) and all(each.error for each in sources))


@contextmanager
def _runner(core: Core, preview: Preview | None = None, *, feeds_only: bool = False) -> Iterator[Runner]:
    runner = core.runner(preview, feeds_only=feeds_only)
    try:
        yield runner
    finally:
        runner.stop()
