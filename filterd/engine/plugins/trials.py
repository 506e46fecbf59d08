"""Running sources and sinks without storing anything."""

import itertools
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filterd.api import Cursor, FilterdError, Item, UsageError
from filterd.engine.catalog import Catalog
from filterd.engine.plugins.cleaning import clean_all
from filterd.engine.plugins.configuration import Configuration
from filterd.engine.plugins.instances import Instances
from filterd.model import Clock, Endpoint
from filterd.system.config import Settings
from filterd.system.plugin_loader import Plugins, load_file
from filterd.system.validation import validate


@dataclass(frozen=True)
class Sandbox:
    """The home's plugins and secrets, with other settings and an empty, throw-away database."""

    plugins: Plugins
    configuration: Configuration
    instances: Instances
    endpoints: Mapping[tuple[str, str], Endpoint]
    """By kind and name."""


OpenSandbox = Callable[[Settings], AbstractContextManager[Sandbox]]


@dataclass
class Trials:
    _clock: Clock
    _settings: Settings
    _plugins: Plugins
    _catalog: Catalog
    _configuration: Configuration
    _sandbox: OpenSandbox

    def source(self, target: str, options: Mapping[str, Any], limit: int) -> tuple[list[Item], Cursor]:
        """`target` is a Python file, one of the user's sources, or a plugin's name."""
        name, plugin, table = target, None, {"type": target}
        if target.endswith(".py"):
            name, plugin = Path(target).stem, _source_in(Path(target))
            table = {"type": name}
        elif target in self._settings.sources or not self._plugins.exists("source", target):
            endpoint = self._catalog.source(target)
            section = self._configuration.section(endpoint)
            name, table = endpoint.name, {"type": section.type, **section.plugin_options}
        sources = validate(Settings, {"sources": {name: {**table, **options}}}).sources
        with self._sandbox(self._settings.model_copy(update={"sources": sources, "sinks": {}})) as trial:
            if plugin:
                trial.plugins.add("source", name, plugin)
            cursor: Cursor = {}
            yielded = trial.instances.get(trial.endpoints["source", name]).plugin.fetch(cursor)
            return clean_all(itertools.islice(yielded, limit or None), self._clock()), cursor


def _source_in(path: Path) -> type:
    if not path.is_file():
        raise UsageError(f"There is no file {path}.")
    for plugin in load_file(path):
        if plugin.error:
            raise FilterdError(f"{path} failed to load: {plugin.error}")
        if plugin.kind == "source" and plugin.loaded:
            return plugin.loaded
    raise UsageError(f"{path} defines no subclass of Source.")
