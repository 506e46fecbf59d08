"""How things stand. Nothing is contacted."""

from dataclasses import dataclass

from filterd.engine.catalog import Catalog
from filterd.engine.library.forecasts import loose_ends
from filterd.engine.plugins.configuration import Configuration
from filterd.kit.urls import without_secrets
from filterd.model import Endpoint
from filterd.store.store import Store
from filterd.system.config import Settings
from filterd.system.home import Home
from filterd.system.plugin_loader import Plugins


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


def status_of(
    store: Store,
    settings: Settings,
    home: Home,
    plugins: Plugins,
    catalog: Catalog,
    configuration: Configuration,
) -> Status:
    broken = configuration.check()
    queues = store.deliveries.queues()

    def of(endpoint: Endpoint) -> EndpointStatus:
        parked = (
            store.deliveries.in_state(endpoint.id, "parked", 1) if (endpoint.id, "parked") in queues else []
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

    catalog.register_configured()
    warnings = [f"{each.about}: {each.text}" for each in store.notices.standing() if each.key != "failing"]
    warnings += [f"{each.origin} failed to load: {each.error}" for each in plugins.in_folder() if each.error]
    return Status(
        home=str(home.data_folder),
        config=str(home.config),
        daemon=home.runner(),
        items=store.items.total(),
        interests=len(store.interests.names()),
        sources=[of(source) for source in store.endpoints.active("source")],
        sinks=[of(sink) for sink in store.endpoints.active("sink")],
        warnings=[without_secrets(warning) for warning in (*warnings, *loose_ends(store, settings))],
    )
