"""The pieces of work that the runner schedules. Each records its own outcome."""

import logging
from collections.abc import Callable

from filterd.engine.core import Core
from filterd.engine.cycle import health
from filterd.engine.cycle.delivering import Courier, Preview
from filterd.engine.cycle.feedback import take_feedback
from filterd.engine.cycle.outbox import Outbox
from filterd.engine.cycle.polling import Fetched, Poll
from filterd.engine.hosting.context import Instances, section_of
from filterd.engine.hosting.jobs import Job
from filterd.host.config import SourceSection
from filterd.kit.urls import without_secrets
from filterd.model import Endpoint

log = logging.getLogger(__name__)

_GATHERING_SECONDS = 60


class Work:
    def __init__(self, core: Core, preview: Preview | None = None) -> None:
        self._core = core
        self._preview = preview
        self.instances = Instances(core)

    def feedback(self, endpoint: Endpoint, job: Job) -> None:
        with job.in_plugin():
            instance = self.instances.get(endpoint)
        instance.context.next_poll = None
        take_feedback(self._core, endpoint, instance, job)

    def poll(self, source: Endpoint, job: Job, *, feedback: bool) -> Fetched:
        with job.in_plugin():
            instance = self.instances.get(source)
        if feedback and source.options is None:
            self.feedback(source, job)
            job.spent = 0
        try:
            fetched = Poll(self._core, source, instance, job).run()
            suggested = instance.context.next_poll
        finally:
            instance.context.next_poll = None
        if fetched.new:
            log.info("%s: %d new", without_secrets(source.label), fetched.new)
            if source.options is None and not fetched.more:
                Outbox(self._core).release_waiting()
        section = section_of(self._core, source)
        chosen = section.interval if isinstance(section, SourceSection) else None
        wait = 0 if fetched.more else health.interval(self._core, source, chosen, suggested)
        health.succeeded(self._core, source, wait)
        return fetched

    def serve(self, sink: Endpoint, job: Job, *, feedback: bool, maintain: bool) -> None:
        with job.in_plugin():
            courier = Courier(self._core, sink, self.instances.get(sink), job)
        if self._preview:
            courier.preview(self._preview)
            return
        if feedback:
            self.feedback(sink, job)
        if maintain:
            courier.maintain()
        courier.announce()
        health.succeeded(self._core, sink, 0 if courier.deliver() else _GATHERING_SECONDS)

    def settle(self, should_stop: Callable[[], bool] = lambda: False) -> None:
        """What follows from a round of fetching, done once instead of after every feed."""
        core = self._core
        if interests := core.store.interests.all():
            from filterd.engine.scoring.backlog import welcome

            core.meanings.catch_up(should_stop)
            welcome(core)
            core.profiles.refresh([interest for interest in interests if not interest.paused])
            core.profiles.rest()
        Outbox(core).release_waiting()
