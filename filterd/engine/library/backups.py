"""Backing up, restoring, rebuilding and forgetting."""

from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path

from filterd.api import RESTORED, UsageError
from filterd.engine.core import Core
from filterd.engine.cycle import retention
from filterd.engine.cycle.upkeep import follow_analyser
from filterd.engine.scoring.backlog import Backlog
from filterd.host.home import Home
from filterd.model import Endpoint
from filterd.store.backups import Staged
from filterd.store.database import is_ours
from filterd.store.endpoints import Endpoints


def backup(core: Core, target: Path) -> Path:
    """`target` is a file, or a folder that gets one named after the date."""
    if target.is_dir():
        target /= f"filterd-{datetime.fromtimestamp(core.clock()).astimezone():%Y-%m-%d}.db"
    if not target.parent.is_dir():
        raise UsageError(f"There is no folder {target.parent}.")
    if target.exists() and target.samefile(core.home.database):
        raise UsageError(f"{target} is the database itself. Name another file.")
    if target.exists() and target.stat().st_size and not is_ours(target):
        raise UsageError(f"{target} is in the way, and is not an earlier backup. Name another file.")
    # A damaged copy must not take the place of a good one.
    core.store.require_sound()
    core.store.copy_to(target)
    return target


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


def rebuild(core: Core, progress: Callable[[int, int], None]) -> None:
    """Everything that is derived is made again from the texts and the judgments."""
    store = core.store
    with core.home.alone():
        with store.transaction():
            store.counts.recount()
            store.counts.outdate_counts()
        follow_analyser(core, progress)
        store.pruning.scrub()
        _refit(core)


def forget(core: Core, source: Endpoint) -> int:
    """Erase a source's items, and their judgments with them. Returns how many items went."""
    pruning = core.store.pruning
    with core.home.alone():
        pruning.drop_judgments(source.id)
        gone = retention.delete(core, pruning.of_source(source.id))
        pruning.scrub()
        _refit(core)
    return gone


def _refit(core: Core) -> None:
    store = core.store
    bereft = [
        each for each in store.interests.all() if len(store.counts.of(each.neighbours)) < len(each.neighbours)
    ]
    if bereft:
        for number, neighbours in Backlog.newest(core).nearest(bereft).items():
            store.interests.set_neighbours(number, neighbours)
    core.profiles.refresh(store.interests.all())
