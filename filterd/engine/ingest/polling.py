"""One fetch of one source."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta

from filterd.api import FilterdError
from filterd.engine.ingest import GetIngest
from filterd.engine.ingest.intake import Intake
from filterd.engine.plugins.checking import checked
from filterd.engine.plugins.instances import Instance
from filterd.engine.plugins.jobs import Job
from filterd.engine.plugins.position import Abandoned, Position
from filterd.model import Endpoint
from filterd.store.database import StoreError
from filterd.store.store import Store
from filterd.system.cpu_lock import CPU_LOCK

MOST_NEW_ITEMS = 25_000
MOST_ITEMS = 200_000
_BATCH = 250
_BATCH_CHARACTERS = 4_000_000


@dataclass(frozen=True)
class Fetched:
    new: int
    more: bool
    """The source has more waiting, and is getting through it."""


class Poll:
    def __init__(
        self, store: Store, ingest: GetIngest, source: Endpoint, instance: Instance, job: Job
    ) -> None:
        self._store = store
        self._intake = Intake(store, source.id, instance, job)
        self._ingest = ingest
        self._source = source
        self._instance = instance
        self._job = job
        self._state = instance.context.held_state
        self._cursor = json.loads(json.dumps(source.cursor))
        self._safe_cursor = json.dumps(source.cursor)
        self._junk: FilterdError | None = None
        self._new = 0
        self._committing = False

    def run(self) -> Fetched:
        """Whatever was yielded before a failure is kept, with the cursor as it stood then."""
        self._state.hold()
        try:
            try:
                finished = self._read()
            except (Abandoned, StoreError):
                raise
            except BaseException:
                # A commit that failed has dropped its items, so the cursor must not pass them.
                if not self._committing:
                    self._commit(backlog_read=False)
                raise
            more = self._instance.context.next_poll == timedelta(0)
            self._commit(backlog_read=finished and not more)
        finally:
            self._state.release()
        if self._junk:
            raise self._junk
        return Fetched(self._new, more)

    def _read(self) -> bool:
        with self._job.in_plugin():
            values = self._instance.plugin.fetch(self._cursor)
        if not isinstance(values, Iterable):
            raise FilterdError(f"Its fetch returned {type(values).__name__}. It must yield items.")
        # A list is only built once the cursor has passed all of it.
        stepwise = isinstance(values, Iterator)
        for count, value in enumerate(self._job.timed(values), 1):
            self._take(value)
            if stepwise:
                self._note_position()
            if self._intake.count >= _BATCH or self._intake.characters > _BATCH_CHARACTERS:
                self._commit(backlog_read=False)
            if self._job.should_stop:
                return False
            if self._new >= MOST_NEW_ITEMS or count >= MOST_ITEMS or self._job.spent > self._job.limit:
                raise FilterdError(
                    f"It was still yielding after {count} items and {self._job.spent:.0f} seconds, and was cut off. "
                    "It goes on from its cursor next time."
                )
        self._note_position()
        return True

    def _take(self, value: object) -> None:
        try:
            item = checked(value)
        except FilterdError as error:
            self._junk = self._junk or error
            return
        self._intake.add(
            item if item.backlog is not None else replace(item, backlog=not self._source.backlog_read)
        )

    def _note_position(self) -> None:
        # After junk the cursor stays put, so that a mended plugin can yield that item again.
        if self._junk is None:
            try:
                self._safe_cursor = json.dumps(self._cursor)
            except (TypeError, ValueError) as error:
                raise FilterdError(f"Its cursor is not JSON data: {error}.") from None
            self._state.accept()

    def _commit(self, *, backlog_read: bool) -> None:
        self._committing = True
        arrivals = self._intake.take()
        cursor = json.loads(self._safe_cursor)
        position = Position(self._source, self._state.take(), cursor, backlog_read)
        if arrivals:
            # The first call imports numpy, and other feeds should go on being fetched meanwhile.
            with CPU_LOCK.released():
                ingest = self._ingest()
            self._new += ingest.admit(self._source, arrivals, position=position, job=self._job)
        else:
            # Most polls find nothing, and then the learning code need not even be imported.
            with self._store.transaction(durable=False):
                position.save(self._store.endpoints)
        self._source = replace(self._source, cursor=cursor)
        self._committing = False
