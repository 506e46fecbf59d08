"""What every sink must do. It is run by the real host, on a throw-away store."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeAlias

import pytest

from filterd.api import Item
from filterd.engine.delivery.courier import Preview
from filterd.engine.facade import Filterd
from filterd.engine.plugins.cleaning import clean
from filterd.engine.plugins.jobs import Job
from filterd.engine.scoring.rules import parse_rule
from filterd.model import DAY, InterestOptions
from filterd.system.config import Settings
from filterd.system.home import Home
from filterd.system.validation import validate

Received: TypeAlias = Callable[[], Sequence[str]]

_TITLES = {"apples": "apples", "bridges": 'bridges <b>&amp; "öl" $(true) 咖啡', "comets": "comets"}


class SinkContract:
    """Define the fixtures `options`, a dict as in the config, and `received`, a function that gives
    the text of each message, file or entry at the destination."""

    plugin: type
    exactly_once: bool = True
    """False if a crash may make it deliver a pick again."""

    @pytest.fixture
    def options(self) -> Mapping[str, Any]:
        return {}

    @pytest.fixture
    def sources(self) -> Mapping[str, Mapping[str, Any]]:
        """The config's sources, for a sink that has an `account`."""
        return {}

    @pytest.fixture
    def host(
        self, options: Mapping[str, Any], sources: Mapping[str, Any], tmp_path: Path
    ) -> Iterator[Filterd]:
        """With three picks that have waited for over a week."""
        settings = validate(Settings, {"sources": sources, "sinks": {"sink": {**options, "type": "tested"}}})
        ago = 8 * DAY
        with Filterd.scratch(Home(tmp_path, tmp_path), settings, lambda: time.time() - ago) as filterd:
            filterd.plugins.add("sink", "tested", self.plugin)
            filterd.store.interests.add(
                "news", "", InterestOptions(rules=(parse_rule("always", "site:example.org"),))
            )
            items = [
                Item(
                    id=word,
                    title=title,
                    text="Some text.",
                    url=f"https://example.org/{number}",
                    backlog=False,
                )
                for number, (word, title) in enumerate(_TITLES.items())
            ]
            feed = filterd.store.endpoints.ensure("source", "Example", "feed")
            filterd.ingest.add(feed, [clean(item, filterd.clock()) for item in items])
            ago = 0
            yield filterd

    def test_each_pick_arrives_once(self, host: Filterd, received: Received) -> None:
        _serve(host)
        _serve(host)
        assert _arrivals(received) == dict.fromkeys(_TITLES, 1)

    def test_a_delivery_repeated_after_a_crash(self, host: Filterd, received: Received) -> None:
        _serve(host)
        for item in range(1, len(_TITLES) + 1):
            for delivery in host.store.deliveries.of_item(item):
                host.store.deliveries.set_state(delivery.id, "pending", host.clock())
        _serve(host)
        allowed = {1} if self.exactly_once else {1, 2}
        assert set(_arrivals(received).values()) <= allowed, (
            "Look up `Pick.key`, or set exactly_once = False."
        )

    def test_a_preview_delivers_nothing(self, host: Filterd, received: Received) -> None:
        actions: list[str] = []
        _serve(host, lambda sink, pick, action: actions.append(action))
        assert len(actions) == len(_TITLES)
        assert _arrivals(received) == dict.fromkeys(_TITLES, 0)


def _serve(filterd: Filterd, preview: Preview | None = None) -> None:
    """With a new instance, as after a restart."""
    work, (sink,) = filterd.work(preview), filterd.store.endpoints.configured("sink")
    with closing(work.instances):
        work.serve(sink, Job(60), feedback=True, maintain=True)
    assert [each.error for each in filterd.store.deliveries.in_state(sink.id, "parked")] == []


def _arrivals(received: Received) -> dict[str, int]:
    texts = received()
    return {word: sum(word in text for text in texts) for word in _TITLES}
