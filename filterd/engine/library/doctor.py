"""Checks of the home, and of each source and sink. They contact the servers."""

from collections.abc import Iterator
from dataclasses import dataclass

from filterd.engine.library.status import Status
from filterd.engine.plugins.instances import Borrow
from filterd.engine.scoring.vocabulary import Vocabulary
from filterd.kit.urls import without_secrets
from filterd.store.store import Store
from filterd.system.home import Home
from filterd.system.plugin_loader import describe

_PARKED_NAMED = 10


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    text: str


def examine(
    store: Store, home: Home, report: Status, vocabulary: Vocabulary, borrow: Borrow
) -> Iterator[Finding]:
    vocabulary.check()
    yield Finding(
        "config",
        True,
        f"{home.config} is valid." if home.config.exists() else "None; that is fine.",
    )
    verdict = store.integrity()
    yield Finding("database", verdict == "ok", "It passes SQLite's check." if verdict == "ok" else verdict)
    if home.database.stat().st_mode & 0o077:
        yield Finding("database", False, f"Other users can read it. Run: chmod 600 {home.database}")
    with borrow() as instances:
        for endpoint in (*store.endpoints.configured("source"), *store.endpoints.configured("sink")):
            try:
                for text in instances.get(endpoint).plugin.check():
                    yield Finding(endpoint.name, True, text)
            except Exception as error:
                yield Finding(endpoint.name, False, without_secrets(describe(error)))
    for sink in store.endpoints.configured("sink"):
        for each in store.deliveries.in_state(sink.id, "parked", _PARKED_NAMED):
            yield Finding(sink.name, False, f"Item {each.item} is parked: {each.error}")
        if sink.error and store.deliveries.in_state(sink.id, "pending", 1):
            yield Finding(sink.name, True, f"Picks are waiting. At the last try: {sink.error}")
    for feed in store.endpoints.feeds():
        if feed.error:
            yield Finding(without_secrets(feed.label), False, without_secrets(feed.error))
    failing = {each.text for each in store.notices.standing() if each.key.startswith("chore ")}
    for warning in report.warnings:
        yield Finding("warning", warning.partition(": ")[2] not in failing, warning)
