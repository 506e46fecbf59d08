"""Builds sources and sinks, and keeps them between jobs so that they can keep their connections."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from filterd.api import Source, UsageError
from filterd.engine.plugins.configuration import Configuration, account_of
from filterd.engine.plugins.context import PluginContext, Services
from filterd.engine.plugins.gate import Gate
from filterd.model import Endpoint
from filterd.system.config import Section, SinkSection
from filterd.system.plugin_loader import describe
from filterd.system.validation import validate

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Instance:
    plugin: Any
    context: PluginContext
    section: Section


class Instances:
    def __init__(self, configuration: Configuration, services: Services, *, keep_state: bool = True) -> None:
        """Without `keep_state` a plugin can be used beside the daemon, whose state it then leaves alone."""
        self._configuration = configuration
        self._services = services
        self._keep_state = keep_state
        self._kept: dict[int, Instance] = {}

    def get(self, endpoint: Endpoint) -> Instance:
        if kept := self._kept.get(endpoint.id):
            return kept
        instance = self._build(endpoint, self._configuration.section(endpoint))
        # A command may change a stored feed's options at any time.
        return self._kept.setdefault(endpoint.id, instance) if endpoint.in_config else instance

    def successor(self, sink: Endpoint, account: Endpoint) -> Instance:
        """For a sink that has left the config. Its journals say all that is needed to undo its work."""
        return self._build(sink, validate(SinkSection, {"type": sink.type, "account": account.name}))

    def _build(self, endpoint: Endpoint, section: Section) -> Instance:
        plugin, config = self._configuration.plugin(endpoint.name if endpoint.in_config else None, section)
        gate = Gate.of(self._services.store, section, config, self._configuration.sources)
        context = PluginContext(
            self._services, endpoint, section, config, gate, lambda: self._account(section)
        )
        if not self._keep_state:
            context.held_state.hold()
        return Instance(plugin(config, context), context, section)

    def abandon(self, endpoint: int) -> None:
        if instance := self._kept.pop(endpoint, None):
            instance.context.abandoned.set()

    def close(self) -> None:
        while self._kept:
            _, instance = self._kept.popitem()
            instance.context.abandoned.set()
            try:
                instance.plugin.close()
            except Exception as error:
                log.warning("%s did not close cleanly: %s", instance.context.name, describe(error))

    def _account(self, section: Section) -> Source[Any]:
        endpoint = self._services.store.endpoints.named("source", account_of(section) or "")
        if endpoint is None:
            raise UsageError("This sink needs the option `account`, naming a source.")
        source: Source[Any] = self.get(endpoint).plugin
        return source


Borrow = Callable[[], AbstractContextManager[Instances]]
"""Gives a command plugins of its own, which change no state and are closed afterwards."""
