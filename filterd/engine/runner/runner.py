"""Does what the schedule says, on threads: for the daemon tick by tick, or once through."""

from __future__ import annotations

import logging
import math
import threading
import time
from bisect import insort
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

from filterd.api import Throttled
from filterd.engine.plugins.configuration import Configuration, account_of
from filterd.engine.plugins.jobs import Job
from filterd.engine.runner.health import Health
from filterd.engine.runner.housekeeping import Housekeeping
from filterd.engine.runner.lanes import Lanes, Running
from filterd.engine.runner.schedule import SinkSituation, Situation, Task, plan
from filterd.engine.runner.work import Work
from filterd.kit.urls import service_of
from filterd.model import Clock, Endpoint
from filterd.store.database import StoreError
from filterd.store.store import Store
from filterd.system import memory
from filterd.system.config import Fetch
from filterd.system.cpu_lock import CPU_LOCK
from filterd.system.pacing import SHORT_WAIT, Pacer
from filterd.system.plugin_loader import describe

log = logging.getLogger(__name__)

_PAUSE_AFTER_FAULT = 30
_MOST_ROUNDS = 2000
_LONGEST_LINGERING = 300
"""A single run stays so many seconds at most for feeds that wait for their host."""
_NEVER = -math.inf, None


class Runner:
    """The caller holds the home's runner lock."""

    def __init__(
        self,
        store: Store,
        clock: Clock,
        limits: Fetch,
        configuration: Configuration,
        work: Work,
        housekeeping: Housekeeping,
        health: Health,
        pacer: Pacer,
        *,
        feeds_only: bool = False,
    ) -> None:
        memory.share_one_heap()
        store.endpoints.wake_configured()
        self._store = store
        self._clock = clock
        self._limits = limits
        self._configuration = configuration
        self.work = work
        self._housekeeping = housekeeping
        self._health = health
        self._pacer = pacer
        self._feeds_only = feeds_only
        self.stopping = threading.Event()
        self.fault: BaseException | None = None
        """The last failure of filterd's own, as opposed to a source's or a sink's. Good housekeeping clears it."""
        self.new_items = 0
        self._lanes = Lanes(self._failed, self._pump)
        self._once = False
        self._failures: dict[int, int] = {}
        """As a single run found them. It does not try again what fails during it."""
        self._serving = True
        self._queued: dict[int, Endpoint] = {}
        self._sources: list[int] = []
        self._feeds: dict[str, list[int]] = {}
        """By service, the longest untried first."""
        self._rounds: Counter[int] = Counter()
        self._housekeeping_due = True
        self._last_housekeeping = time.monotonic()
        self._paused_until = -math.inf
        # By sink: when, and the newest notice or the interests' names at that time.
        self._visited: dict[int, tuple[float, object]] = {}
        self._maintained: dict[int, tuple[float, object]] = {}

    def tick(self) -> None:
        """Start whatever is due, and return at once."""
        self._abandon_hung()
        with self._lanes.changed:
            for source in self._store.endpoints.due_sources(self._clock()):
                if source.id not in self._lanes.running:
                    self._enqueue(source)
            self._pump()

    def wake(self, source: Endpoint) -> None:
        with self._lanes.changed:
            self._enqueue(source)
            self._pump()

    def run_once(
        self, progress: Callable[[int, int], None] = lambda done, total: None, *, fetch: bool = True
    ) -> None:
        """Read all feedback, then poll every source, then deliver."""
        store, now = self._store, self._clock()
        self._once, self._serving = True, False
        configured = [*store.endpoints.configured("source"), *store.endpoints.configured("sink")]
        self._failures = {each.id: each.failures for each in configured}
        waiting = {each.id: each for each in configured if not self._feeds_only}
        # A sink shares its account's lane, so it may have to wait for a second round.
        while waiting:
            with self._lanes.changed:
                for endpoint in list(waiting.values()):
                    if (lane := self._lane(endpoint)) not in self._lanes.running:
                        self._start(
                            Task("feedback", lane, endpoint.id), waiting.pop(endpoint.id), self.work.feedback
                        )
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
        last = time.monotonic() + _LONGEST_LINGERING
        while True:
            self._finish(lambda: progress(len(sources) - self._unfinished_sources(), len(sources)))
            with self._lanes.changed:
                waits = self._pacer.waits()
                wait = min((waits.get(service, 0) for service in self._feeds), default=math.inf)
            if wait > SHORT_WAIT or time.monotonic() > last or self.fault or self.stopping.wait(wait):
                break
            with self._lanes.changed:
                self._pump()
        if self.fault:
            raise self.fault

    @property
    def waiting(self) -> int:
        """The feeds that are due, and wait for their host."""
        return sum(map(len, self._feeds.values()))

    def stop(self, timeout: float = 5) -> None:
        """Jobs end at their next safe point. One that does not is cut off, which the journal makes safe."""
        self.stopping.set()
        if not self._lanes.wait_until_idle(timeout):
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
            polling = {
                each.task.endpoint for each in self._lanes.running.values() if each.task.kind == "poll"
            }
            return len(self._queued.keys() | polling)

    def _abandon_hung(self) -> None:
        for lane, running in self._lanes.abandon_hung():
            self.work.instances.abandon(lane)
            self.work.instances.abandon(running.task.endpoint)
            with self._lanes.changed:
                self._pump()

    def _enqueue(self, source: Endpoint) -> None:
        if source.id in self._queued or (self._feeds_only and not source.is_feed):
            return
        self._queued[source.id] = source
        if source.is_feed:
            line = self._feeds.setdefault(self._service(source), [])
            insort(line, source.id, key=lambda number: self._queued[number].tried or 0)
        else:
            self._sources.append(source.id)

    def _service(self, feed: Endpoint) -> str:
        return service_of(self._configuration.address(feed))

    def _in_turn(self) -> dict[str, list[int]]:
        """The due feeds that may start. Those of a host that needs a gap go one by one, and hold no lane meanwhile."""
        waits = self._pacer.waits() if self._feeds else {}
        busy = {each.task.service for each in self._lanes.running.values()}
        return {
            service: line[:1] if service in waits else line
            for service, line in self._feeds.items()
            if service not in waits or not (waits[service] or service in busy)
        }

    def _pump(self) -> None:
        """Start all that can start. Called with the lanes' lock held."""
        moment = time.monotonic()
        if self.stopping.is_set() or not self._serving or moment < self._paused_until:
            return
        sinks = {sink.id: sink for sink in self._store.endpoints.configured("sink") if not self._feeds_only}
        names = self._store.interests.names() if sinks else {}
        notice = self._store.notices.newest_unannounced() if sinks else 0
        situation = Situation(
            running=[each.task for each in self._lanes.running.values()],
            sources=self._sources,
            feeds=self._in_turn(),
            sinks=self._sink_situations(list(sinks.values()), names, notice),
            housekeeping_due=self._housekeeping_due,
            since_housekeeping=moment - self._last_housekeeping,
            once=self._once,
            # The HTTP client holds the requests to the limit. The rest are being parsed, or are next in line.
            workers=2 * self._limits.workers,
            per_host=self._limits.per_host,
        )
        for task in plan(situation):
            if task.kind == "housekeeping":
                self._housekeeping_due = False
                self._lanes.start(Running(Job(0), None, task), self._run_housekeeping)
            elif task.kind == "serve":
                self._visited[task.endpoint] = moment, notice
                if task.maintain:
                    self._maintained[task.endpoint] = moment, names
                serve = partial(self.work.serve, feedback=not self._once, maintain=task.maintain)
                self._start(task, sinks[task.endpoint], serve)
            else:
                self._start(task, self._dequeue(task), self._poll)

    def _sink_situations(self, sinks: list[Endpoint], names: object, notice: int) -> list[SinkSituation]:
        now, moment = self._clock(), time.monotonic()
        owed = self._store.deliveries.owed_sinks() if sinks else set()
        situations = []
        for sink in sinks:
            maintained, known_names = self._maintained.get(sink.id, _NEVER)
            visited, known_notice = self._visited.get(sink.id, _NEVER)
            situations.append(
                SinkSituation(
                    id=sink.id,
                    lane=self._lane(sink),
                    resting=sink.waits(sink.due, now)
                    or (self._once and sink.failures > self._failures.get(sink.id, 0)),
                    owed=sink.id in owed,
                    has_notice=notice not in (0, known_notice),
                    disturbed=names != known_names or sink.failures > 0,
                    since_visited=moment - visited,
                    since_maintained=moment - maintained,
                )
            )
        return situations

    def _dequeue(self, task: Task) -> Endpoint:
        if task.service is None:
            self._sources.remove(task.endpoint)
        else:
            # Putting the service back at the end gives the others their turn.
            rest = self._feeds.pop(task.service)
            rest.remove(task.endpoint)
            if rest:
                self._feeds[task.service] = rest
        return self._queued.pop(task.endpoint)

    def _lane(self, endpoint: Endpoint) -> int:
        account = account_of(self._configuration.section(endpoint))
        source = self._store.endpoints.named("source", account) if account else None
        return (source or endpoint).id

    def _start(self, task: Task, endpoint: Endpoint, work: Callable[[Endpoint, Job], object]) -> None:
        limit = self._configuration.section(endpoint).timeout
        if endpoint.is_feed:
            limit += self._limits.deadline
        job = Job(limit.total_seconds(), self.stopping)
        self._lanes.start(Running(job, endpoint, task), partial(work, endpoint))

    def _poll(self, queued: Endpoint, job: Job) -> None:
        source = self._store.endpoints.get(queued.id)
        if not source.active:
            return
        first_round = not self._rounds[source.id]
        try:
            with CPU_LOCK.held() if source.is_feed else nullcontext():
                fetched = self.work.poll(source, job, feedback=not (self._once and first_round))
        except Throttled:
            with self._lanes.changed:
                if source.is_feed and self._pacer.waits().get(self._service(source)):
                    self._enqueue(source)
            raise
        with self._lanes.changed:
            self.new_items += fetched.new
            self._housekeeping_due |= bool(fetched.new)
            self._rounds[source.id] = self._rounds[source.id] + 1 if fetched.more else 0
            if 0 < self._rounds[source.id] < _MOST_ROUNDS:
                self._enqueue(self._store.endpoints.get(source.id))

    def _run_housekeeping(self, job: Job) -> None:
        try:
            self._housekeeping.run(self.stopping.is_set)
            if not self._once:
                self.fault = None
        finally:
            self._last_housekeeping = time.monotonic()
            if not self._once:
                self._store.drop_cache()
                memory.give_back()

    def _failed(self, endpoint: Endpoint | None, error: BaseException) -> None:
        if endpoint and not isinstance(error, StoreError):
            try:
                self._health.failed(self._store.endpoints.get(endpoint.id), error)
            except StoreError as store_error:
                error = store_error
            else:
                return
        if describe(error) != (self.fault and describe(self.fault)):
            log.error("%s", describe(error))
        log.debug("The cause", exc_info=error)
        self.fault = error
        if isinstance(error, StoreError):
            self._paused_until = time.monotonic() + _PAUSE_AFTER_FAULT
