"""What the host hands to a source or sink, and the building of both."""

import json
import logging
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from filterd.api import Config, FilterdError, Http, Item, Pick, Source, State, UsageError
from filterd.engine.core import Core
from filterd.engine.hosting.access import Access
from filterd.host.config import Section, SinkSection, SourceSection
from filterd.host.plugins import config_model, describe
from filterd.host.secrets import read_secret
from filterd.host.validation import suggest, validate
from filterd.kit.urls import without_secrets
from filterd.model import Endpoint, as_label

log = logging.getLogger(__name__)


class Abandoned(FilterdError):
    """Raised into a plugin that the host has given up on, so that it changes nothing more."""


class PluginState:
    """While `holding`, changes wait in memory until the host stores them with what they describe."""

    def __init__(self, core: Core, endpoint: int, abandoned: threading.Event) -> None:
        self._endpoints = core.store.endpoints
        self._endpoint = endpoint
        self._abandoned = abandoned
        self._holding = False
        self._fresh: dict[str, str | None] = {}
        self._accepted: dict[str, str | None] = {}

    def get(self, key: str) -> Any:
        for changes in (self._fresh, self._accepted):
            if key in changes:
                return json.loads(changes[key] or "null")
        return json.loads(self._endpoints.state(self._endpoint, key) or "null")

    def set(self, key: str, value: Any) -> None:
        if self._abandoned.is_set():
            raise Abandoned("filterd has stopped waiting for this plugin.")
        self._fresh[key] = None if value is None else json.dumps(value, separators=(",", ":"))
        if not self._holding:
            self.accept()
            self.flush()

    def hold(self) -> None:
        self._holding = True

    def accept(self) -> None:
        """The changes so far belong to values that the host has in hand."""
        self._accepted |= self._fresh
        self._fresh = {}

    def flush(self) -> None:
        accepted, self._accepted = self._accepted, {}
        if accepted:
            self._endpoints.set_state(self._endpoint, accepted)

    def release(self) -> None:
        """Stop holding, and drop what was not flushed."""
        self._holding = False
        self._fresh, self._accepted = {}, {}


class PluginContext:
    def __init__(
        self, core: Core, endpoint: Endpoint, config: Config, account: Callable[[], Source[Any]]
    ) -> None:
        self._core = core
        self._endpoint = endpoint
        self._config = config
        self._account = account
        self.abandoned = threading.Event()
        self.name = endpoint.name
        self.log = logging.getLogger(f"filterd.plugin.{endpoint.type}")
        self.held_state = PluginState(core, endpoint.id, self.abandoned)
        self.state: State = self.held_state
        safe_name = re.sub(r"[^\w-]", "_", endpoint.name)[-100:]
        self.folder = core.home.data_folder / f"{endpoint.kind}s" / safe_name
        self.next_poll: timedelta | None = None

    @property
    def http(self) -> Http:
        return self._core.http

    def now(self) -> datetime:
        return datetime.fromtimestamp(self._core.clock(), UTC)

    def secret(self, name: str) -> str:
        return read_secret(self._config, name)

    def interests(self) -> Mapping[int, str]:
        names = self._core.store.interests.names()
        section = self._core.settings.sinks.get(self.name) if self._endpoint.kind == "sink" else None
        wanted = {name.casefold() for name in section.interests} if section else set()
        return {number: name for number, name in names.items() if not wanted or name.casefold() in wanted}

    def account(self) -> Source[Any]:
        return self._account()

    def recall(self, item_id: str) -> Item | None:
        items = self._core.store.items
        if (number := items.seen(self._endpoint.id, [item_id]).get(item_id)) is None:
            return None
        return stored.item if (stored := items.get(number)) else Item(id=item_id)

    def describe(self, title: str) -> None:
        if not self._endpoint.title and (label := as_label(title)):
            self._core.store.endpoints.update(self._endpoint.id, title=label)

    def poll_again(self, after: timedelta) -> None:
        self.next_poll = after if self.next_poll is None else min(after, self.next_poll)

    def progress(self, done: int, total: int) -> None:
        self._core.store.endpoints.update(self._endpoint.id, progress=[done, total] if done < total else None)

    def warn(self, key: str, text: str | None) -> None:
        shown = text and without_secrets(describe(FilterdError(text)))
        self._core.store.notices.set(self._endpoint.id, key, shown, self._core.clock())

    def near_misses(self, since: datetime, limit: int) -> Sequence[Pick]:
        from filterd.engine.hosting.picks import near_misses

        return near_misses(self._core, self._core.settings.sinks.get(self.name), since.timestamp(), limit)

    def troubles(self) -> Sequence[str]:
        sources = self._core.store.endpoints.active("source")
        return [without_secrets(f"{source.label}: {source.error}") for source in sources if source.error]

    def links(self, pick: Pick) -> Mapping[str, str]:
        return Access(self._core).judging_links(pick)


@dataclass(frozen=True)
class Instance:
    plugin: Any
    context: PluginContext


def section_of(core: Core, endpoint: Endpoint) -> Section:
    if endpoint.options is not None:
        return validate(SourceSection, {"type": endpoint.type, **endpoint.options})
    sections = core.settings.sources if endpoint.kind == "source" else core.settings.sinks
    if endpoint.name not in sections:
        raise UsageError(f"The {endpoint.kind} {endpoint.name} is not in {core.home.config}.")
    return sections[endpoint.name]


def account_of(section: Section) -> str | None:
    account = section.plugin_options.get("account") if isinstance(section, SinkSection) else None
    return account if isinstance(account, str) else None


def configure(core: Core, name: str | None, section: Section) -> tuple[type, Config]:
    """The section's plugin and its checked options. `name` is its name in the config, if it is there."""
    is_sink = isinstance(section, SinkSection)
    where = f"{'sinks' if is_sink else 'sources'}.{name}" if name else ""
    try:
        plugin = core.plugins.load("sink" if is_sink else "source", section.type)
    except UsageError as error:
        raise UsageError(f"{where}.type: {error}") from None
    config = validate(
        config_model(plugin),
        section.plugin_options,
        section=where,
        folder=core.home.config_folder,
        other_keys=type(section).model_fields,
    )
    if (account := account_of(section)) and account not in core.settings.sources:
        raise UsageError(
            f"{where}.account: There is no source called {account}. {suggest(account, core.settings.sources)}"
        )
    return plugin, config


def check_config(core: Core) -> dict[str, str]:
    """Raises UsageError for a wrong config. Returns the errors of plugins that are merely broken."""
    broken = {}
    for name, section in [*core.settings.sources.items(), *core.settings.sinks.items()]:
        try:
            configure(core, name, section)
        except UsageError as error:
            raise UsageError(f"{core.home.config}: {error}") from None
        except Exception as error:
            broken[name] = describe(error)
    return broken


class Instances:
    """Configured plugins are kept between jobs, so that they can keep their connections."""

    def __init__(self, core: Core, *, keep_state: bool = True) -> None:
        """Without `keep_state` a plugin can be used beside the daemon, whose state it then leaves alone."""
        self._core = core
        self._keep_state = keep_state
        self._kept: dict[int, Instance] = {}

    def get(self, endpoint: Endpoint) -> Instance:
        if kept := self._kept.get(endpoint.id):
            return kept
        section = section_of(self._core, endpoint)
        plugin, config = configure(self._core, endpoint.name if endpoint.options is None else None, section)
        context = PluginContext(self._core, endpoint, config, lambda: self._account(section))
        if not self._keep_state:
            context.held_state.hold()
        instance = Instance(plugin(config, context), context)
        return self._kept.setdefault(endpoint.id, instance) if endpoint.options is None else instance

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
        endpoint = self._core.store.endpoints.named("source", account_of(section) or "")
        if endpoint is None:
            raise UsageError("This sink needs the option `account`, naming a source.")
        source: Source[Any] = self.get(endpoint).plugin
        return source
