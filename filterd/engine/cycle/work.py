"""The jobs of sources and sinks. Each records its own success."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from filterd.engine.cycle.delivering import Courier, Preview
from filterd.engine.cycle.feedback import PluginFeedback
from filterd.engine.cycle.health import Health
from filterd.engine.cycle.outbox import Outbox
from filterd.engine.cycle.polling import Fetched, Poll
from filterd.engine.hosting.configuration import Configuration
from filterd.engine.hosting.instances import Instances
from filterd.engine.hosting.jobs import Job
from filterd.engine.hosting.picks import Picks
from filterd.host.config import SourceSection
from filterd.kit.urls import without_secrets
from filterd.model import Clock, Endpoint
from filterd.store.store import Store

if TYPE_CHECKING:
    from filterd.engine.cycle.ingest import Ingest

log = logging.getLogger(__name__)

_GATHERING_SECONDS = 60


class Work:
    def __init__(
        self,
        store: Store,
        clock: Clock,
        configuration: Configuration,
        instances: Instances,
        picks: Picks,
        feedback: PluginFeedback,
        ingest: Ingest,
        outbox: Outbox,
        health: Health,
        preview: Preview | None = None,
    ) -> None:
        self._store = store
        self._clock = clock
        self._configuration = configuration
        self.instances = instances
        self._picks = picks
        self._feedback = feedback
        self._ingest = ingest
        self._outbox = outbox
        self._health = health
        self._preview = preview

    def feedback(self, endpoint: Endpoint, job: Job) -> None:
        with job.in_plugin():
            instance = self.instances.get(endpoint)
        instance.context.next_poll = None
        self._feedback.take(endpoint, instance, job)

    def poll(self, source: Endpoint, job: Job, *, feedback: bool) -> Fetched:
        with job.in_plugin():
            instance = self.instances.get(source)
        if feedback and not source.is_feed:
            self.feedback(source, job)
            job.spent = 0
        try:
            fetched = Poll(self._store, self._clock, self._ingest, source, instance, job).run()
            suggested = instance.context.next_poll
        finally:
            instance.context.next_poll = None
        if fetched.new:
            log.info("%s: %d new", without_secrets(source.label), fetched.new)
            if not source.is_feed and not fetched.more:
                self._outbox.release_waiting()
        section = self._configuration.section(source)
        chosen = section.interval if isinstance(section, SourceSection) else None
        self._health.succeeded(
            source, 0 if fetched.more else self._health.interval(source, chosen, suggested)
        )
        return fetched

    def serve(self, sink: Endpoint, job: Job, *, feedback: bool, maintain: bool) -> None:
        with job.in_plugin():
            courier = Courier(self._store, self._clock, self._picks, sink, self.instances.get(sink), job)
        if self._preview:
            courier.preview(self._preview)
            return
        if feedback:
            self.feedback(sink, job)
        if maintain:
            courier.maintain()
        courier.announce()
        self._health.succeeded(sink, 0 if courier.deliver() else _GATHERING_SECONDS)
