"""How things stand, and checks that contact the servers."""

from collections.abc import Iterator
from dataclasses import dataclass

from filterd.engine.catalog import Catalog
from filterd.engine.library.forecasts import loose_ends
from filterd.engine.plugins.configuration import Configuration
from filterd.engine.plugins.instances import Borrow
from filterd.engine.scoring.vocabulary import Vocabulary
from filterd.kit.urls import without_secrets
from filterd.model import Endpoint
from filterd.store.store import Store
from filterd.system.config import Settings
from filterd.system.home import Home
from filterd.system.plugin_loader import Plugins, describe

_PARKED_NAMED = 10


@dataclass(frozen=True, kw_only=True)
class EndpointStatus:
    name: str
    title: str
    type: str
    succeeded: float | None
    error: str | None
    paused: bool
    backlog: list[int] | None
    """Read so far, and in all."""
    pending: int
    parked: int


@dataclass(frozen=True, kw_only=True)
class Status:
    home: str
    config: str
    daemon: int | None
    items: int
    interests: int
    sources: list[EndpointStatus]
    sinks: list[EndpointStatus]
    warnings: list[str]


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    text: str


@dataclass
class Checkup:
    _store: Store
    _settings: Settings
    _home: Home
    _plugins: Plugins
    _catalog: Catalog
    _configuration: Configuration
    _vocabulary: Vocabulary
    _borrow: Borrow

    def status(self) -> Status:
        store = self._store
        broken = self._configuration.check()
        queues = store.deliveries.queues()

        def of(endpoint: Endpoint) -> EndpointStatus:
            parked = (
                store.deliveries.in_state(endpoint.id, "parked", 1)
                if (endpoint.id, "parked") in queues
                else []
            )
            stuck = next((f"Item {each.item} is parked: {each.error}" for each in parked), None)
            error = broken.get(endpoint.name) or endpoint.error or stuck
            return EndpointStatus(
                name=without_secrets(endpoint.name),
                title=without_secrets(endpoint.label),
                type=endpoint.type,
                succeeded=endpoint.succeeded,
                error=error and without_secrets(error),
                paused=endpoint.gone,
                backlog=endpoint.progress,
                pending=queues.get((endpoint.id, "pending"), 0),
                parked=queues.get((endpoint.id, "parked"), 0),
            )

        self._catalog.register_configured()
        warnings = [
            f"{each.about}: {each.text}" for each in store.notices.standing() if each.key != "failing"
        ]
        warnings += [
            f"{each.origin} failed to load: {each.error}" for each in self._plugins.in_folder() if each.error
        ]
        return Status(
            home=str(self._home.data_folder),
            config=str(self._home.config),
            daemon=self._home.runner(),
            items=store.items.total(),
            interests=len(store.interests.names()),
            sources=[of(source) for source in store.endpoints.active("source")],
            sinks=[of(sink) for sink in store.endpoints.active("sink")],
            warnings=[
                without_secrets(warning) for warning in (*warnings, *loose_ends(self._store, self._settings))
            ],
        )

    def doctor(self) -> Iterator[Finding]:
        report = self.status()
        self._vocabulary.check()
        yield Finding(
            "config",
            True,
            f"{self._home.config} is valid." if self._home.config.exists() else "None; that is fine.",
        )
        verdict = self._store.integrity()
        yield Finding(
            "database", verdict == "ok", "It passes SQLite's check." if verdict == "ok" else verdict
        )
        if self._home.database.stat().st_mode & 0o077:
            yield Finding("database", False, f"Other users can read it. Run: chmod 600 {self._home.database}")
        with self._borrow() as instances:
            for endpoint in (
                *self._store.endpoints.configured("source"),
                *self._store.endpoints.configured("sink"),
            ):
                try:
                    for text in instances.get(endpoint).plugin.check():
                        yield Finding(endpoint.name, True, text)
                except Exception as error:
                    yield Finding(endpoint.name, False, without_secrets(describe(error)))
        for sink in self._store.endpoints.configured("sink"):
            for each in self._store.deliveries.in_state(sink.id, "parked", _PARKED_NAMED):
                yield Finding(sink.name, False, f"Item {each.item} is parked: {each.error}")
            if sink.error and self._store.deliveries.in_state(sink.id, "pending", 1):
                yield Finding(sink.name, True, f"Picks are waiting. At the last try: {sink.error}")
        for feed in self._store.endpoints.feeds():
            if feed.error:
                yield Finding(without_secrets(feed.label), False, without_secrets(feed.error))
        failing = {each.text for each in self._store.notices.standing() if each.key.startswith("chore ")}
        for warning in report.warnings:
            yield Finding("warning", warning.partition(": ")[2] not in failing, warning)
