"""Decides what runs when: for the daemon tick by tick, or once through."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

from filterd.engine.core import Core
from filterd.engine.cycle import health
from filterd.engine.cycle.delivering import Preview
from filterd.engine.cycle.lanes import Lanes, Running
from filterd.engine.cycle.upkeep import follow_analyser, upkeep
from filterd.engine.cycle.work import Work
from filterd.engine.hosting.context import account_of, check_config, section_of
from filterd.engine.hosting.jobs import Job
from filterd.host import memory
from filterd.host.plugins import describe
from filterd.kit.urls import service_of
from filterd.model import Endpoint
from filterd.store.database import StoreError

log = logging.getLogger(__name__)

_SETTLING = 0
"""The lane of filterd's own work. The others are numbered after their source or sink."""
_LONGEST_BUSY_SPELL = 30
_SETTLE_EVERY = 60
_VISIT_SINKS_EVERY = 300
_MAINTAIN_SINKS_EVERY = 3600
_PAUSE_AFTER_FAULT = 30
_MOST_ROUNDS = 2000
_NEVER = float("-inf")


class Runner:
    """The caller holds the home's runner lock."""

    def __init__(self, core: Core, preview: Preview | None = None) -> None:
        memory.share_one_heap()
        check_config(core)
        core.register_configured()
        follow_analyser(core)
        if core.store.meta("meaning"):
            core.meanings.drop_unwanted()
        core.store.endpoints.wake_configured()
        self._core = core
        self.work = Work(core, preview)
        self.stopping = threading.Event()
        self.fault: BaseException | None = None
        """The last failure of filterd's own, as opposed to a source's or a sink's."""
        self.new_items = 0
        self._lanes = Lanes(self._failed, self._pump)
        self._once = False
        self._serving = True
        self._feeds: dict[str, deque[Endpoint]] = {}
        self._others: dict[int, Endpoint] = {}
        self._queued: set[int] = set()
        self._rounds: Counter[int] = Counter()
        self._unsettled = True
        self._settled = time.monotonic()
        self._faulted = _NEVER
        self._visited: dict[int, tuple[float, object]] = {}
        self._maintained: dict[int, tuple[float, object]] = {}

    def tick(self) -> None:
        """Start whatever is due, and return at once."""
        self._abandon_hung()
        with self._lanes.changed:
            for source in self._core.store.endpoints.due_sources(self._core.clock()):
                if source.id not in self._lanes.running:
                    self._enqueue(source)
            self._unsettled |= time.monotonic() - self._settled > _SETTLE_EVERY
            self._pump()

    def wake(self, source: Endpoint) -> None:
        with self._lanes.changed:
            self._enqueue(source)
            self._pump()

    def run_once(
        self, progress: Callable[[int, int], None] = lambda done, total: None, *, fetch: bool = True
    ) -> None:
        """Read all feedback, then poll every source, then deliver."""
        store, now = self._core.store, self._core.clock()
        self._once, self._serving = True, False
        configured = [*store.endpoints.configured("source"), *store.endpoints.configured("sink")]
        waiting = {each.id: each for each in configured}
        # A sink shares its account's lane, so it may have to wait for a second round.
        while waiting:
            with self._lanes.changed:
                for endpoint in list(waiting.values()):
                    if (lane := self._lane(endpoint)) not in self._lanes.running:
                        self._start(lane, waiting.pop(endpoint.id), self.work.feedback)
            self._finish(lambda: None)
        failed = {each.id for each in configured if store.endpoints.get(each.id).failures > each.failures}
        sources = [
            source
            for source in store.endpoints.active("source")
            if fetch
            and not source.gone
            and source.id not in failed
            and not source.waits(source.held_until, now)
        ]
        with self._lanes.changed:
            self._serving = True
            for source in sources:
                self._enqueue(source)
            self._pump()
        self._finish(lambda: progress(len(sources) - self._unfinished_sources(), len(sources)))
        if self.fault:
            raise self.fault

    def stop(self, patience: float = 5) -> None:
        """Jobs end at their next safe point. One that does not is cut off, which the journal makes safe."""
        self.stopping.set()
        if not self._lanes.wait_until_idle(patience):
            with self._lanes.changed:
                for running in self._lanes.running.values():
                    running.job.abandoned = True
        closing = threading.Thread(target=self.work.instances.close, daemon=True)
        closing.start()
        closing.join(2)

    def _finish(self, report: Callable[[], None]) -> None:
        while not self._lanes.wait_until_idle(0.2):
            self._abandon_hung()
            report()

    def _unfinished_sources(self) -> int:
        with self._lanes.changed:
            running = [each.endpoint for each in self._lanes.running.values() if each.endpoint]
            return len(self._queued | {each.id for each in running if each.kind == "source"})

    def _abandon_hung(self) -> None:
        for lane, running in self._lanes.abandon_hung():
            self.work.instances.abandon(lane)
            if running.endpoint:
                self.work.instances.abandon(running.endpoint.id)
            with self._lanes.changed:
                self._pump()

    def _enqueue(self, source: Endpoint) -> None:
        if source.id not in self._queued:
            self._queued.add(source.id)
            if source.options is None:
                self._others[source.id] = source
            else:
                self._feeds.setdefault(service_of(source.name), deque()).append(source)

    def _pump(self) -> None:
        """Start all that can start. Called with the lanes' lock held."""
        if (
            self.stopping.is_set()
            or not self._serving
            or time.monotonic() - self._faulted < _PAUSE_AFTER_FAULT
        ):
            return
        running = self._lanes.running
        busy = bool(self._queued) or any(
            each.endpoint and each.endpoint.kind == "source" for each in running.values()
        )
        calm = not busy or (not self._once and time.monotonic() - self._settled > _LONGEST_BUSY_SPELL)
        if self._unsettled and calm and _SETTLING not in running:
            self._unsettled = False
            self._lanes.start(_SETTLING, Running(Job(0), None, None), self._settle)
        self._start_sinks(calm and _SETTLING not in running)
        for source in [source for source in self._others.values() if source.id not in running]:
            self._queued.remove(self._others.pop(source.id).id)
            self._start(source.id, source, self._poll)
        self._start_feeds()

    def _start_feeds(self) -> None:
        limits = self._core.settings.fetch
        load = Counter(each.service for each in self._lanes.running.values() if each.service is not None)
        passed = 0
        # Services take turns, and one at its limit is passed over, so a slow host never holds every worker.
        while passed < len(self._feeds) and load.total() < limits.workers:
            service = next(iter(self._feeds))
            queue = self._feeds.pop(service)
            if load[service] < limits.per_host and queue[0].id not in self._lanes.running:
                feed = queue.popleft()
                self._queued.remove(feed.id)
                self._start(feed.id, feed, self._poll, service)
                load[service] += 1
                passed = 0
            else:
                passed += 1
            if queue:
                self._feeds[service] = queue

    def _start_sinks(self, calm: bool) -> None:
        """Mail is filed at once. Other sinks wait for a calm moment, to get a round's picks together."""
        if not self._core.settings.sinks:
            return
        store, now, moment = self._core.store, self._core.clock(), time.monotonic()
        owed = {sink for sink, state in store.deliveries.queues() if state != "parked"}
        names, notice = store.interests.names(), store.notices.newest_unannounced()
        for sink in store.endpoints.configured("sink"):
            lane = self._lane(sink)
            resting = sink.waits(sink.due, now) or (self._once and sink.due > 0 and sink.failures > 0)
            if resting or lane in self._lanes.running or not (calm or lane != sink.id):
                continue
            maintained, known_names = self._maintained.get(sink.id, (_NEVER, None))
            visited, known_notice = self._visited.get(sink.id, (_NEVER, None))
            maintain = (
                names != known_names or moment - maintained > _MAINTAIN_SINKS_EVERY or sink.failures > 0
            )
            news = calm and notice and notice != known_notice
            if maintain or news or sink.id in owed or moment - visited > _VISIT_SINKS_EVERY:
                self._visited[sink.id] = moment, notice
                if maintain:
                    self._maintained[sink.id] = moment, names
                self._start(lane, sink, partial(self.work.serve, feedback=not self._once, maintain=maintain))

    def _lane(self, endpoint: Endpoint) -> int:
        account = account_of(section_of(self._core, endpoint))
        source = self._core.store.endpoints.named("source", account) if account else None
        return (source or endpoint).id

    def _start(
        self,
        lane: int,
        endpoint: Endpoint,
        work: Callable[[Endpoint, Job], object],
        service: str | None = None,
    ) -> None:
        limit = section_of(self._core, endpoint).timeout
        if endpoint.type == "feed":
            limit += self._core.settings.fetch.deadline
        job = Job(limit.total_seconds(), self.stopping)
        self._lanes.start(lane, Running(job, endpoint, service), partial(work, endpoint))

    def _poll(self, queued: Endpoint, job: Job) -> None:
        source = self._core.store.endpoints.get(queued.id)
        if not source.active:
            return
        first_round = not self._rounds[source.id]
        with self._core.http.turns.taking() if source.options is not None else nullcontext():
            fetched = self.work.poll(source, job, feedback=not (self._once and first_round))
        with self._lanes.changed:
            self.new_items += fetched.new
            self._unsettled |= bool(fetched.new)
            self._rounds[source.id] = self._rounds[source.id] + 1 if fetched.more else 0
            if 0 < self._rounds[source.id] < _MOST_ROUNDS:
                self._enqueue(source)

    def _settle(self, job: Job) -> None:
        try:
            self.work.settle(self.stopping.is_set)
            upkeep(self._core, self.stopping)
            memory.give_back()
        finally:
            self._settled = time.monotonic()

    def _failed(self, endpoint: Endpoint | None, error: BaseException) -> None:
        if endpoint and not isinstance(error, StoreError):
            try:
                health.failed(self._core, self._core.store.endpoints.get(endpoint.id), error)
            except StoreError as store_error:
                error = store_error
            else:
                return
        log.error("%s", describe(error))
        log.debug("The cause", exc_info=error)
        self.fault = error
        if isinstance(error, StoreError):
            self._faulted = time.monotonic()
