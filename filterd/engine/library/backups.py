"""Backing up, restoring, rebuilding and forgetting."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from filterd.api import RESTORED, UsageError
from filterd.engine.catalog import Catalog
from filterd.engine.plugins.context import plugin_folder
from filterd.engine.plugins.instances import Borrow
from filterd.engine.plugins.picks import Picks
from filterd.engine.scoring import GetScoring
from filterd.engine.scoring.vocabulary import Vocabulary
from filterd.model import Clock, Endpoint
from filterd.store.backups import Staged, is_outdated
from filterd.store.database import StoreError, is_ours
from filterd.store.endpoints import Endpoints
from filterd.store.erasing import Copy, erase, scrub
from filterd.store.removals import Removals
from filterd.store.store import Store
from filterd.system.home import Home
from filterd.system.plugin_loader import describe


def restore(home: Home, source: Path) -> tuple[Path | None, list[str]]:
    """Works on a damaged database too. Returns where the one that it replaced is kept, and what stays removed."""
    if not source.is_file():
        raise UsageError(f"There is no file {source}.")
    if home.database.exists() and source.samefile(home.database):
        raise UsageError(f"{source} is the database itself. Name a backup.")
    with closing(Staged(source, home.data_folder)) as staged, home.alone():
        if removed := Removals(staged.database, home.data_folder).replay():
            scrub(staged.database)
        endpoints = Endpoints(staged.database)
        for endpoint in endpoints.configured("source"):
            endpoints.set_state(endpoint.id, {RESTORED: "true"})
        return staged.replace(home.database), removed


@dataclass
class Backups:
    _store: Store
    _clock: Clock
    _home: Home
    _catalog: Catalog
    _vocabulary: Vocabulary
    _scoring: GetScoring
    _picks: Picks
    _borrow: Borrow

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
            store.index.rebuild()
            scrub(store)
            self._refit()

    def at_stake(self, name: str) -> tuple[Endpoint, int]:
        """The source that `forget` would erase, and how many judgments would go with it."""
        source = self._catalog.source(name)
        return source, self._store.pruning.judged_of_source(source.id)

    def forget(self, source: Endpoint) -> tuple[int, list[str]]:
        """Erase all that came from a source. Returns how many items went, and where its text may still be."""
        folder = self._home.data_folder
        with self._home.alone():
            missed = list(self._erase_in_sinks(source))
            gone = Removals(self._store, folder).forget(source)
            scrub(self._store)
            missed += self._erase_in_copies(source)
            if not source.active:
                shutil.rmtree(plugin_folder(folder, source), ignore_errors=True)
            self._refit()
        return gone, missed

    def _erase_in_sinks(self, source: Endpoint) -> Iterator[str]:
        with self._borrow() as instances:
            for sink in self._store.endpoints.configured("sink"):
                refs = list(map(self._picks.ref, self._store.ownership.delivered(sink.id, source.id)))
                # A sink may hold mail that a restore or pruning has taken from the database.
                if refs := refs + [source.name] * (not source.is_feed):
                    try:
                        instances.get(sink).plugin.forget(refs)
                    except Exception as error:
                        yield f"The sink {sink.name} may still hold its text. {describe(error)}"

    def _erase_in_copies(self, source: Endpoint) -> Iterator[str]:
        """Those that filterd set aside, or left behind when it was killed. A backup is the user's, and is only read."""
        folder, name = self._home.data_folder, self._home.database.name
        copies = [
            *folder.glob(f"{name}.*"),
            *folder.glob(f"restore-*/{name}*"),
            *folder.glob(f"dry-run-*/{name}"),
        ]
        for path in sorted(each for each in copies if not each.name.endswith(("-wal", "-shm", "-journal"))):
            try:
                with closing(Copy(path)) as copy:
                    erase(copy, source.name, removed=not source.active)
                    scrub(copy)
            except StoreError:
                yield f"{path} is damaged or too new, and may still hold its text. Delete it."

    def _refit(self) -> None:
        self._scoring().backlog.replace_lost_neighbours()
        self._scoring().profiles.refresh(self._store.interests.all())
