"""The jobs of sources and sinks. Each records its own success."""

import logging
from dataclasses import dataclass, field
from itertools import groupby

from filterd.api import Discovers, FilterdError, Gone, Unavailable, UsageError
from filterd.engine.delivery.courier import Courier, Preview
from filterd.engine.delivery.outbox import Outbox
from filterd.engine.feedback.from_plugins import PluginFeedback
from filterd.engine.ingest import GetIngest
from filterd.engine.ingest.polling import Fetched, Poll
from filterd.engine.plugins.configuration import Configuration
from filterd.engine.plugins.instances import Instance, Instances
from filterd.engine.plugins.jobs import Job
from filterd.engine.plugins.picks import Picks
from filterd.engine.runner.addresses import Addresses
from filterd.engine.runner.health import Health
from filterd.kit.urls import without_secrets
from filterd.model import Clock, Endpoint
from filterd.store.store import Store
from filterd.system.config import SourceSection

log = logging.getLogger(__name__)

_GATHERING_SECONDS = 60


@dataclass
class Work:
    _store: Store
    _clock: Clock
    _configuration: Configuration
    instances: Instances
    _picks: Picks
    _feedback: PluginFeedback
    _ingest: GetIngest
    _outbox: Outbox
    _health: Health
    _preview: Preview | None = None
    _unproven: dict[int, Instance] = field(default_factory=dict)
    """New feeds whose fetch has just failed. Each may still hold the page that it got instead."""

    def feedback(self, endpoint: Endpoint, job: Job) -> None:
        with job.in_plugin():
            instance = self.instances.get(endpoint)
        instance.context.next_poll = None
        self._feedback.take(endpoint, instance, job)
        if not self._preview:
            self._undo_orphans(endpoint, job)

    def _undo_orphans(self, account: Endpoint, job: Job) -> None:
        """The account itself puts back what a sink moved that has since been removed or renamed."""
        for number, deliveries in groupby(self._store.deliveries.orphans(account.id), lambda each: each.sink):
            sink = self._store.endpoints.get(number)
            with job.in_plugin():
                instance = self.instances.successor(sink, account)
            Courier(self._store, self._clock, self._picks, sink, instance, job).undo(deliveries)

    def poll(self, source: Endpoint, job: Job, *, feedback: bool) -> Fetched:
        with job.in_plugin():
            instance = self.instances.get(source)
        if feedback and not source.is_feed:
            self.feedback(source, job)
            job.spent = 0
        try:
            fetched = Poll(self._store, self._ingest, source, instance, job).run()
            suggested = instance.context.next_poll
        except FilterdError as error:
            # An imported list may give a site's address in place of its feed's.
            if unproven := source.is_feed and source.succeeded is None:
                self._unproven[source.id] = instance
            if not (unproven and source.active and (found := self.discover(source, error, job))):
                raise
            return self.poll(self._readdressed(source, found), job, feedback=feedback)
        finally:
            instance.context.next_poll = None
        if fetched.new:
            log.info("%s: %d new", without_secrets(source.label), fetched.new)
            if not source.is_feed and not fetched.more:
                self._outbox.release_waiting()
        chosen = instance.section.interval if isinstance(instance.section, SourceSection) else None
        self._health.succeeded(
            source, 0 if fetched.more else self._health.interval(source, chosen, suggested)
        )
        return fetched

    def discover(self, feed: Endpoint, error: FilterdError, job: Job) -> str | None:
        """After a fetch has failed: the feed that the page at its address names, if there is one."""
        instance = self._unproven.pop(feed.id, None)
        if feed.options is None or "found_at" in feed.options or isinstance(error, Unavailable | Gone):
            return None
        with job.in_plugin():
            plugin = (instance or self.instances.get(feed)).plugin
            found = plugin.discover() if isinstance(plugin, Discovers) else None
        return None if found == feed.name else found

    def _readdressed(self, feed: Endpoint, url: str) -> Endpoint:
        options = {**(feed.options or {}), "url": url, "found_at": feed.name}
        try:
            Addresses(self._store, self._configuration).move(feed, options)
        except UsageError:
            raise Gone(f"This site's feed, {url}, is another of your feeds.") from None
        return self._store.endpoints.get(feed.id)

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
