"""filterd as a library. The commands, the daemon and the web page are thin shells over this."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from filterd.api import FilterdError
from filterd.engine.core import Core
from filterd.engine.library.interests import Interests
from filterd.engine.library.judging import Judging
from filterd.engine.library.reading import Reading
from filterd.host.config import Settings
from filterd.host.home import AlreadyRunning, Home
from filterd.model import Endpoint

if TYPE_CHECKING:
    from filterd.engine.cycle.delivering import Preview
    from filterd.engine.cycle.runner import Runner
    from filterd.engine.hosting.access import Access
    from filterd.engine.library.feeds import Feeds
    from filterd.engine.library.filing import Filing
    from filterd.engine.library.status import Finding, Status
    from filterd.engine.library.teaching import Teacher

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Outcome:
    new_items: int
    picks: int
    failing: int


class Filterd:
    def __init__(
        self,
        home: Home | Path | None = None,
        clock: Callable[[], float] = time.time,
        settings: Settings | None = None,
    ) -> None:
        self.core = Core(home if isinstance(home, Home) else Home.locate(home), clock, settings=settings)
        self.interests = Interests(self.core)
        self.reading = Reading(self.core)
        self.judging = Judging(self.core)

    def close(self) -> None:
        self.core.store.close()

    @cached_property
    def access(self) -> Access:
        from filterd.engine.hosting.access import Access

        return Access(self.core)

    @property
    def feeds(self) -> Feeds:
        from filterd.engine.library.feeds import Feeds

        return Feeds(self.core)

    @property
    def filing(self) -> Filing:
        from filterd.engine.library.filing import Filing

        return Filing(self.core)

    def examples(self, like: Sequence[str] = (), folders: Sequence[str] = ()) -> list[int]:
        """The item numbers for a list of IDs and files, and for folders named ACCOUNT:FOLDER."""
        if not like and not folders:
            return []
        from filterd.engine.library import examples

        numbers = [
            int(each)
            if each.isdecimal() and len(each) < 16
            else examples.from_file(self.core, Path(each).expanduser())
            for each in like
        ]
        return numbers + [number for folder in folders for number in examples.from_folder(self.core, folder)]

    def teacher(self, interest: str | None = None) -> Teacher:
        from filterd.engine.library.teaching import Teacher

        active = [each for each in self.core.store.interests.all() if not each.paused]
        return Teacher(self.core, [self.core.interest(interest)] if interest else active)

    def reset_source(self, name: str) -> Endpoint:
        source = self.core.source(name)
        self.core.store.endpoints.reset(source.id)
        return source

    def status(self) -> Status:
        from filterd.engine.library.status import status

        return status(self.core)

    def doctor(self) -> Iterator[Finding]:
        from filterd.engine.library.status import doctor

        return doctor(self.core)

    def run_once(self, progress: Progress = lambda done, total: None) -> Outcome:
        """One whole cycle."""
        store, started = self.core.store, self.core.clock()
        with self.core.home.runner_lock(), _runner(self.core) as runner:
            runner.run_once(progress)
        failing = [each for kind in ("source", "sink") for each in store.endpoints.active(kind) if each.error]
        return Outcome(runner.new_items, store.decisions.picked_since(started), len(failing))

    def deliver_now(self) -> bool:
        """Work off the outbox without fetching. False if a daemon is running, and so will do it."""
        try:
            with self.core.home.runner_lock(), _runner(self.core) as runner:
                runner.run_once(fetch=False)
        except AlreadyRunning:
            return False
        if failing := [each for each in self.core.store.endpoints.configured("sink") if each.error]:
            raise FilterdError(f"{failing[0].name}: {failing[0].error} The work is queued for the next run.")
        return True

    def dry_run(self, preview: Preview, progress: Progress = lambda done, total: None) -> None:
        """A cycle on a throw-away copy of the database, in which sinks only say what they would do."""
        with tempfile.TemporaryDirectory(prefix="dry-run-", dir=self.core.home.data_folder) as folder:
            copy = Path(folder, "filterd.db")
            self.core.store.copy_to(copy)
            core = Core(self.core.home, self.core.clock, copy)
            with closing(core.store), _runner(core, preview) as runner:
                runner.run_once(progress)


@contextmanager
def _runner(core: Core, preview: Preview | None = None) -> Iterator[Runner]:
    from filterd.engine.cycle.runner import Runner

    runner = Runner(core, preview)
    try:
        yield runner
    finally:
        runner.stop()
