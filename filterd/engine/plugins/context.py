"""What the host hands to a source or sink."""

import json
import logging
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

from filterd.api import Config, FilterdError, Http, Item, Pick, Source, State
from filterd.engine.plugins.access import Access
from filterd.engine.plugins.gate import Gate
from filterd.engine.plugins.picks import Picks
from filterd.engine.plugins.position import Abandoned
from filterd.kit.urls import without_secrets
from filterd.model import Clock, Endpoint, as_label
from filterd.store.endpoints import Endpoints
from filterd.store.senders import Volume
from filterd.store.store import Store
from filterd.system.config import Section, SinkSection
from filterd.system.plugin_loader import describe
from filterd.system.secrets import read_secret
from filterd.system.workers import POOL

Given = TypeVar("Given")
Result = TypeVar("Result")

wait_for_workers: ContextVar[Callable[[threading.Event], object]] = ContextVar(
    "wait_for_workers", default=threading.Event.wait
)
"""The job that calls a plugin sets this, so that the wait is not held against the plugin."""

_encoded = json.JSONEncoder(separators=(",", ":")).encode


@dataclass(frozen=True)
class Services:
    """What every plugin's context draws on."""

    store: Store
    clock: Clock
    http: Callable[[], Http]
    picks: Picks
    access: Access
    data_folder: Path


class PluginState:
    """While `holding`, changes wait in memory until the host stores them with what they describe."""

    def __init__(self, endpoints: Endpoints, endpoint: int, abandoned: threading.Event) -> None:
        self._endpoints = endpoints
        self._endpoint = endpoint
        self._abandoned = abandoned
        self._holding = False
        self._is_blank = False
        """Spares a new source, which looks many keys up, a query for each."""
        self._fresh: dict[str, str | None] = {}
        self._accepted: dict[str, str | None] = {}

    def get(self, key: str) -> Any:
        for changes in (self._fresh, self._accepted):
            if key in changes:
                return _decoded(changes[key])
        return None if self._is_blank else _decoded(self._endpoints.state(self._endpoint, key))

    def set(self, key: str, value: Any) -> None:
        self.update({key: value})

    def update(self, values: Mapping[str, Any]) -> None:
        if self._abandoned.is_set():
            raise Abandoned("filterd has stopped waiting for this plugin.")
        self._fresh |= {key: None if value is None else _encoded(value) for key, value in values.items()}
        if not self._holding:
            self.accept()
            self._endpoints.set_state(self._endpoint, self.take())

    def hold(self) -> None:
        self._holding = True
        self._is_blank = not self._endpoints.has_state(self._endpoint)

    def accept(self) -> None:
        """The changes so far belong to values that the host has in hand."""
        self._accepted |= self._fresh
        self._fresh = {}

    def take(self) -> dict[str, str | None]:
        """The accepted changes, for the caller to store."""
        accepted, self._accepted, self._is_blank = self._accepted, {}, False
        return accepted

    def release(self) -> None:
        """Stop holding, and drop what was not taken."""
        self._holding = self._is_blank = False
        self._fresh, self._accepted = {}, {}


def _decoded(value: str | None) -> Any:
    return value and json.loads(value)


def plugin_folder(data_folder: Path, endpoint: Endpoint) -> Path:
    return data_folder / f"{endpoint.kind}s" / (re.sub(r"[^\w-]", "_", endpoint.name)[-100:] or "_")


class PluginContext:
    def __init__(
        self,
        services: Services,
        endpoint: Endpoint,
        section: Section,
        config: Config,
        gate: Gate,
        account: Callable[[], Source[Any]],
    ) -> None:
        self._services = services
        self._store = services.store
        self._scope = section if isinstance(section, SinkSection) else None
        self._endpoint = endpoint
        self._config = config
        self.account = account
        self.gate = gate
        self.abandoned = threading.Event()
        self.name = endpoint.name
        self.log = logging.getLogger(f"filterd.plugin.{endpoint.type}")
        self.held_state = PluginState(self._store.endpoints, endpoint.id, self.abandoned)
        self.state: State = self.held_state
        self.folder = plugin_folder(services.data_folder, endpoint)
        self.next_poll: timedelta | None = None

    @property
    def http(self) -> Http:
        return self._services.http()

    def now(self) -> datetime:
        return datetime.fromtimestamp(self._services.clock(), UTC)

    def ago(self, age: timedelta) -> datetime:
        return datetime.fromtimestamp(max(self._services.clock.ago(age.total_seconds()), 0), UTC)

    def parse(
        self, function: Callable[[Given], Result], inputs: Iterable[Given]
    ) -> Iterator[Result | FilterdError]:
        return POOL.map(function, inputs, lambda done: wait_for_workers.get()(done))

    def secret(self, name: str) -> str:
        return read_secret(self._config, name)

    def interests(self) -> Mapping[int, str]:
        names = self._store.interests.names()
        wanted = {name.casefold() for name in self._scope.interests} if self._scope else set()
        return {number: name for number, name in names.items() if not wanted or name.casefold() in wanted}

    def recall(self, item_id: str) -> Item | None:
        items = self._store.items
        if (number := items.seen(self._endpoint.id, [item_id]).get(item_id)) is None:
            return None
        return stored.item if (stored := items.get(number)) else Item(id=item_id)

    def unseen(self, item_ids: Iterable[str]) -> list[str]:
        seen = self._store.items.seen(self._endpoint.id, given := dict.fromkeys(item_ids))
        return [each for each in given if each not in seen]

    def describe(self, title: str) -> None:
        if not self._endpoint.title and (label := as_label(title)):
            with self._store.transaction(durable=False):
                self._store.endpoints.update(self._endpoint.id, title=label)

    def moved_to(self, url: str | None) -> None:
        stored = self._store.endpoints.get(self._endpoint.id)
        # A command may have given the feed another address during this fetch.
        if stored.moved_to != url and stored.name == self._endpoint.name:
            self._store.endpoints.update(stored.id, moved_to=url)

    def poll_again(self, after: timedelta) -> None:
        self.next_poll = after if self.next_poll is None else min(after, self.next_poll)

    def progress(self, done: int, total: int) -> None:
        self._store.endpoints.update(self._endpoint.id, progress=[done, total] if done < total else None)

    def warn(self, key: str, text: str | None) -> None:
        shown = text and without_secrets(describe(FilterdError(text)))
        self._store.notices.set(self._endpoint.id, key, shown, self._services.clock())

    def near_misses(self, since: datetime, limit: int) -> Sequence[Pick]:
        return self._services.picks.near_misses(
            self.gate, self.interests(), since.timestamp(), self._services.clock(), limit
        )

    def question(self) -> Pick | None:
        return self._services.picks.question(self.gate, self.interests(), self._services.clock())

    def left_for_later(self, since: datetime) -> Mapping[str, int]:
        counts: Counter[str] = Counter()
        for each in self._moved(since):
            counts[each.sender] += each.later
        return dict(counts.most_common())

    def keeping_links(self, since: datetime) -> Mapping[str, str]:
        link = self._services.access.keeping_link
        return {each.sender: url for each in self._moved(since) if each.sender and (url := link(each.item))}

    def _moved(self, since: datetime) -> list[Volume]:
        sources = [
            each.id
            for each in self._store.endpoints.every("source")
            if each.is_among(self.gate.sources) and self.gate.admits({each.name})
        ]
        return self._store.senders.moved(since.timestamp(), self._services.clock(), sources)

    def troubles(self) -> Sequence[str]:
        sources = self._store.endpoints.active("source")
        return [self.gate.error(source) for source in sources if source.error]

    def links(self, pick: Pick) -> Mapping[str, str]:
        return self._services.access.judging_links(pick)
