"""What every part of the engine shares. Costly parts are imported and built on first use."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from filterd.api import UsageError
from filterd.host.config import Settings, load_settings
from filterd.host.home import Home
from filterd.host.plugins import Plugins
from filterd.host.validation import suggest
from filterd.kit.urls import without_secrets
from filterd.model import Endpoint, Interest, Stored
from filterd.store.store import Store

if TYPE_CHECKING:
    from filterd.engine.scoring.embeddings import Meanings
    from filterd.engine.scoring.profiles import Profiles
    from filterd.host.http import HttpClient
    from filterd.text.analysis import Analyser


class Core:
    def __init__(
        self,
        home: Home,
        clock: Callable[[], float] = time.time,
        database: Path | None = None,
        settings: Settings | None = None,
    ) -> None:
        self.home = home
        self.clock = clock
        self.settings = settings or load_settings(home.config)
        self.plugins = Plugins(home.plugins)
        self.store = Store(database or home.database)

    @cached_property
    def http(self) -> HttpClient:
        from filterd.host.http import HttpClient

        return HttpClient(self.settings.fetch, self.clock)

    @cached_property
    def profiles(self) -> Profiles:
        from filterd.engine.scoring.profiles import Profiles

        return Profiles(self)

    @cached_property
    def meanings(self) -> Meanings:
        from filterd.engine.scoring.embeddings import Meanings

        return Meanings(self)

    @property
    def analyser(self) -> Analyser:
        """For the languages of the stored counts. Only the runner moves those on to the config's."""
        stored = self.store.meta("languages")
        return analyser_for(tuple(json.loads(stored)) if stored else self.settings.languages)

    def catch_up(self) -> None:
        """Bring the stored scores in line with the latest judgments."""
        if judged := self.store.interests.ahead_of_profiles():
            self.profiles.refresh(judged)

    def interest(self, name: str) -> Interest:
        interests = self.store.interests.all()
        for interest in interests:
            if interest.name.casefold() == name.casefold():
                return interest
        hint = suggest(name, [each.name for each in interests]) or "Add one with `filterd interest add`."
        raise UsageError(f"There is no interest called {name}. {hint}")

    def item(self, number: int) -> Stored:
        if 0 < number < 2**63 and (stored := self.store.items.get(number)):
            return stored
        raise UsageError(f"There is no item {number}. `filterd items` lists them.")

    def source(self, name: str) -> Endpoint:
        """By its name in the config, or a feed's address or title. Removed sources are found too."""
        self.register_configured()
        sources = self.store.endpoints.every("source")
        matches = [source for source in sources if source.name == name] or [
            source for source in sources if source.label.casefold() == name.casefold() and source.active
        ]
        if len(matches) > 1:
            raise UsageError(f"Several feeds are called {name}. Give the address.")
        if not matches:
            known = [label for source in sources if source.active for label in (source.name, source.label)]
            raise UsageError(
                without_secrets(f"There is no source called {name}. {suggest(name, set(known))}")
            )
        return matches[0]

    def register_configured(self) -> None:
        """Give each source and sink of the config a row, and retire the rows of those that left it."""
        endpoints = self.store.endpoints
        for kind, sections in (("source", self.settings.sources), ("sink", self.settings.sinks)):
            wanted = {(name, section.type) for name, section in sections.items()}
            present = {(each.name, each.type): each for each in endpoints.configured(kind)}
            for key in present.keys() - wanted:
                endpoints.update(present[key].id, active=False)
            for name, plugin in sorted(wanted - present.keys()):
                endpoints.ensure(kind, name, plugin)


@lru_cache(maxsize=2)
def analyser_for(languages: tuple[str, ...]) -> Analyser:
    from filterd.text.analysis import Analyser

    return Analyser(languages)
