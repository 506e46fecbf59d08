"""What every source must do. It is run by the real host, on a throw-away store."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import pytest

from filterd.engine.facade import Filterd
from filterd.engine.plugins.jobs import Job
from filterd.model import Search
from filterd.system.config import Settings
from filterd.system.home import Home
from filterd.system.validation import validate

Publish: TypeAlias = Callable[[str], object]
Hosting: TypeAlias = Callable[[], AbstractContextManager[Filterd]]

_TITLES = [f"Story about {subject}" for subject in ("apples", "bridges", "comets", "dunes", "öl and 咖啡")]
_MOST_ROUNDS = 50


class SourceContract:
    """Define the fixtures `options`, a dict as in the config, and `publish`, a function that makes
    an item with a given title appear in the source."""

    plugin: type

    @pytest.fixture
    def options(self) -> Mapping[str, Any]:
        return {}

    @pytest.fixture
    def hosting(self, options: Mapping[str, Any], tmp_path: Path) -> Hosting:
        return partial(_hosting, self.plugin, options, tmp_path)

    def test_it_yields_what_is_there_and_then_what_is_new(self, hosting: Hosting, publish: Publish) -> None:
        with hosting() as filterd:
            assert _poll(filterd) == []
            for count, title in enumerate(_TITLES, 1):
                publish(title)
                assert _poll(filterd) == sorted(_TITLES[:count])
            assert _poll(filterd) == sorted(_TITLES)

    def test_ids_are_stable(self, hosting: Hosting, publish: Publish) -> None:
        with hosting() as filterd:
            for count, title in enumerate(_TITLES, 1):
                publish(title)
                filterd.store.endpoints.reset(filterd.catalog.source("source").id)
                assert _poll(filterd) == sorted(_TITLES[:count]), "An item's ID changed, or two share one."

    def test_the_cursor_never_skips(self, hosting: Hosting, publish: Publish) -> None:
        for title in _TITLES:
            publish(title)
        for stop_after in range(1, len(_TITLES)):
            with hosting() as filterd:
                _poll(filterd, stop_after)
                assert _poll(filterd) == sorted(_TITLES), (
                    "The cursor moved past an item before it was yielded."
                )


class _Interrupted(Job):
    def __init__(self, stop_after: int | None) -> None:
        super().__init__(60)
        self._left = stop_after or float("inf")

    @property
    def should_stop(self) -> bool:
        self._left -= 1
        return self._left <= 0


@contextmanager
def _hosting(plugin: type, options: Mapping[str, Any], folder: Path) -> Iterator[Filterd]:
    settings = validate(Settings, {"sources": {"source": {**options, "type": "tested"}}})
    with Filterd.scratch(Home(folder, folder), settings, time.time) as filterd:
        filterd.plugins.add("source", "tested", plugin)
        yield filterd


def _poll(filterd: Filterd, stop_after: int | None = None) -> list[str]:
    """With a new instance, as after a restart. Gives the titles of all that is stored."""
    work = filterd.work()
    with closing(work.instances):
        for _ in range(1 if stop_after else _MOST_ROUNDS):
            if not work.poll(filterd.catalog.source("source"), _Interrupted(stop_after), feedback=True).more:
                break
    return sorted(stored.item.title for stored in filterd.store.search.page(Search(), -1))
