"""How things stand, and checks that contact the servers."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from filterd.engine.core import Core, analyser_for
from filterd.engine.hosting.context import Instances, check_config
from filterd.host.plugins import describe
from filterd.host.validation import suggest
from filterd.kit.urls import without_secrets
from filterd.model import Endpoint


@dataclass(frozen=True, kw_only=True)
class Health:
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
    sources: list[Health]
    sinks: list[Health]
    warnings: list[str]


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    text: str


def status(core: Core) -> Status:
    store = core.store
    broken = check_config(core)
    queues = store.deliveries.queues()

    def health(endpoint: Endpoint) -> Health:
        parked = (
            store.deliveries.in_state(endpoint.id, "parked", 1) if (endpoint.id, "parked") in queues else []
        )
        stuck = next((f"Item {each.item} is parked: {each.error}" for each in parked), None)
        return Health(
            name=without_secrets(endpoint.name),
            title=without_secrets(endpoint.label),
            type=endpoint.type,
            succeeded=endpoint.succeeded,
            error=broken.get(endpoint.name) or endpoint.error or stuck,
            paused=endpoint.gone,
            backlog=endpoint.progress,
            pending=queues.get((endpoint.id, "pending"), 0),
            parked=queues.get((endpoint.id, "parked"), 0),
        )

    core.register_configured()
    warnings = [f"{each.about}: {each.text}" for each in store.notices.standing() if each.key != "failing"]
    warnings += [
        f"{each.origin} failed to load: {each.error}" for each in core.plugins.in_folder() if each.error
    ]
    return Status(
        home=str(core.home.data_folder),
        config=str(core.home.config),
        daemon=core.home.runner(),
        items=store.items.total(),
        interests=len(store.interests.names()),
        sources=[health(source) for source in store.endpoints.active("source")],
        sinks=[health(sink) for sink in store.endpoints.active("sink")],
        warnings=[without_secrets(warning) for warning in (*warnings, *_dangling_scopes(core))],
    )


def doctor(core: Core) -> Iterator[Finding]:
    report = status(core)
    analyser_for(core.settings.languages)
    yield Finding(
        "config",
        True,
        f"{core.home.config} is valid." if core.home.config.exists() else "None; that is fine.",
    )
    verdict = core.store.integrity()
    yield Finding("database", verdict == "ok", "It passes SQLite's check." if verdict == "ok" else verdict)
    if core.home.database.stat().st_mode & 0o077:
        yield Finding("database", False, f"Other users can read it. Run: chmod 600 {core.home.database}")
    with closing(Instances(core, keep_state=False)) as instances:
        for endpoint in (
            *core.store.endpoints.configured("source"),
            *core.store.endpoints.configured("sink"),
        ):
            try:
                for text in instances.get(endpoint).plugin.check():
                    yield Finding(endpoint.name, True, text)
            except Exception as error:
                yield Finding(endpoint.name, False, without_secrets(describe(error)))
    for feed in report.sources:
        if feed.type == "feed" and feed.error:
            yield Finding(feed.title, False, feed.error)
    for warning in report.warnings:
        yield Finding("warning", True, warning)


def _dangling_scopes(core: Core) -> Iterator[str]:
    """Names in a sink's `interests` or `sources` that match nothing, so that picks quietly go nowhere."""
    names = core.store.interests.names().values()
    for sink, section in core.settings.sinks.items():
        for name in section.interests:
            if name.casefold() not in map(str.casefold, names):
                yield f"sinks.{sink}.interests: There is no interest called {name}. {suggest(name, names)}"
        sources = core.store.endpoints.active("source") if section.sources else []
        for name in section.sources:
            if name != "feeds" and not any(source.is_among([name]) for source in sources):
                yield f"sinks.{sink}.sources: There is no source or feed folder called {name}."
