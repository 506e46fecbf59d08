"""Running sources and sinks without storing anything."""

import itertools
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filterd.api import Cursor, FilterdError, Item, UsageError
from filterd.engine.core import Core
from filterd.engine.hosting.cleaning import clean
from filterd.engine.hosting.context import Instances, section_of
from filterd.host.config import Settings
from filterd.host.home import Home
from filterd.host.plugins import load_file
from filterd.host.validation import validate


@contextmanager
def scratch_core(home: Home, settings: Settings, clock: Callable[[], float]) -> Iterator[Core]:
    """The home's plugins and secrets, with these settings and an empty, throw-away database."""
    with tempfile.TemporaryDirectory() as folder:
        core = Core(home, clock, Path(folder, "trial.db"), settings)
        with closing(core.store):
            yield core


def try_source(core: Core, target: str, options: Mapping[str, Any], limit: int) -> tuple[list[Item], Cursor]:
    """`target` is a Python file, one of the user's sources, or a plugin's name."""
    name, plugin, table = target, None, {"type": target}
    if target.endswith(".py"):
        name, plugin = Path(target).stem, _source_in(Path(target))
        table = {"type": name}
    elif target in core.settings.sources or not core.plugins.exists("source", target):
        endpoint = core.source(target)
        section = section_of(core, endpoint)
        name, table = endpoint.name, {"type": section.type, **section.plugin_options}
    sources = validate(Settings, {"sources": {name: {**table, **options}}}).sources
    settings = core.settings.model_copy(update={"sources": sources, "sinks": {}})
    with scratch_core(core.home, settings, core.clock) as trial, closing(Instances(trial)) as instances:
        if plugin:
            trial.plugins.add("source", name, plugin)
        cursor: Cursor = {}
        yielded = instances.get(trial.source(name)).plugin.fetch(cursor)
        return [clean(item, core.clock()) for item in itertools.islice(yielded, limit or None)], cursor


def _source_in(path: Path) -> type:
    if not path.is_file():
        raise UsageError(f"There is no file {path}.")
    for plugin in load_file(path):
        if plugin.error:
            raise FilterdError(f"{path} failed to load: {plugin.error}")
        if plugin.kind == "source" and plugin.loaded:
            return plugin.loaded
    raise UsageError(f"{path} defines no subclass of Source.")
