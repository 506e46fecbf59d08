"""Backing up, restoring, rebuilding and forgetting."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from filterd.api import RESTORED, UsageError
from filterd.engine.catalog import Catalog
from filterd.engine.cycle.retention import Pruner
from filterd.engine.scoring.vocabulary import Vocabulary
from filterd.host.home import Home
from filterd.model import Clock, Endpoint
from filterd.store.backups import Staged, is_outdated
from filterd.store.database import is_ours
from filterd.store.endpoints import Endpoints
from filterd.store.store import Store

if TYPE_CHECKING:
    from filterd.engine.scoring.backlog import BacklogSearch
    from filterd.engine.scoring.profiles import Profiles


def restore(home: Home, source: Path) -> Path | None:
    """Works on a damaged database too. Returns where the one that it replaced is kept."""
    if not source.is_file():
        raise UsageError(f"There is no file {source}.")
    if home.database.exists() and source.samefile(home.database):
        raise UsageError(f"{source} is the database itself. Name a backup.")
    with closing(Staged(source, home.data_folder)) as staged, home.alone():
        endpoints = Endpoints(staged.database)
        for endpoint in endpoints.configured("source"):
            endpoints.set_state(endpoint.id, {RESTORED: "true"})
        return staged.replace(home.database)


class Backups:
    def __init__(
        self,
        store: Store,
        clock: Clock,
        home: Home,
        catalog: Catalog,
        vocabulary: Vocabulary,
        profiles: Profiles,
        backlog: BacklogSearch,
        pruner: Pruner,
    ) -> None:
        self._store = store
        self._clock = clock
        self._home = home
        self._catalog = catalog
        self._vocabulary = vocabulary
        self._profiles = profiles
        self._backlog = backlog
        self._pruner = pruner

    def backup(self, target: Path) -> tuple[Path, Path | None]:
        """`target` is a file, or a folder that gets one named after the date.

        Returns the file, and where an earlier one of that name went if it holds work that the new one lacks.
        """
        if target.is_dir():
            target /= f"filterd-{datetime.fromtimestamp(self._clock()).astimezone():%Y-%m-%d}.db"
        if not target.parent.is_dir():
            raise UsageError(f"There is no folder {target.parent}.")
        if target.exists() and target.samefile(self._home.database):
            raise UsageError(f"{target} is the database itself. Name another file.")
        if target.exists() and target.stat().st_size and not is_ours(target):
            raise UsageError(f"{target} is in the way, and is not an earlier backup. Name another file.")
        # A damaged copy must not take the place of a good one.
        self._store.require_sound()
        return target, self._store.copy_to(target.resolve(), outdated=is_outdated)

    def rebuild(self, progress: Callable[[int, int], None]) -> None:
        """Everything that is derived is made again from the texts and the judgments."""
        store = self._store
        with self._home.alone():
            with store.transaction():
                store.counts.recount()
                store.counts.outdate_counts()
            self._vocabulary.follow_config(progress)
            store.pruning.scrub()
            self._refit()

    def at_stake(self, name: str) -> tuple[Endpoint, int]:
        """The source that `forget` would erase, and how many judgments would go with it."""
        source = self._catalog.source(name)
        return source, self._store.pruning.judged_of_source(source.id)

    def forget(self, source: Endpoint) -> int:
        """Erase a source's items, and their judgments with them. Returns how many items went."""
        pruning = self._store.pruning
        with self._home.alone():
            pruning.unprotect(source.id)
            gone = self._pruner.delete(pruning.of_source(source.id))
            pruning.scrub()
            self._refit()
        return gone

    def _refit(self) -> None:
        self._backlog.replace_lost_neighbours()
        self._profiles.refresh(self._store.interests.all())
