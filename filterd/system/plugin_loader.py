"""Finding and loading plugins: by entry point, or as a file in the folder beside the config."""

import importlib.util
import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal, get_args

from filterd.api import Config, FilterdError, Learner, Sink, Source, UsageError
from filterd.system.timeouts import within
from filterd.system.validation import suggest

Kind = Literal["source", "sink", "learner"]
BASES: dict[Kind, type] = {"source": Source, "sink": Sink, "learner": Learner}
_IMPORT_SECONDS = 20


@dataclass(frozen=True)
class Plugin:
    kind: Kind | None
    """None for a file that failed before it showed what it holds."""
    name: str
    origin: str
    loaded: type | None
    error: str | None


class Plugins:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._loaded: dict[tuple[Kind, str], Plugin] = {}
        self._files: dict[Path, list[Plugin]] = {}

    def load(self, kind: Kind, name: str) -> type:
        """Raises UsageError if there is no such plugin, and FilterdError if it is broken."""
        plugin = self._find(kind, name)
        if plugin is None:
            known = [*self._entry_points[kind], *(path.stem for path in self._paths())]
            raise UsageError(f"There is no {kind} plugin called {name}. {suggest(name, known)}")
        if plugin.loaded is None:
            raise FilterdError(f"The plugin {name} ({plugin.origin}) failed to load: {plugin.error}")
        return plugin.loaded

    def all(self, kinds: Iterable[Kind] = BASES) -> list[Plugin]:
        installed = [
            self._installed(kind, name) for kind in kinds for name in sorted(self._entry_points[kind])
        ]
        return installed + self.in_folder()

    def in_folder(self) -> list[Plugin]:
        return [plugin for path in self._paths() for plugin in self._file(path)]

    def exists(self, kind: Kind, name: str) -> bool:
        return self._find(kind, name) is not None

    def add(self, kind: Kind, name: str, plugin: type) -> None:
        """For one that is being tried or tested."""
        self._loaded[kind, name] = Plugin(kind, name, plugin.__module__, _checked(plugin, kind), None)

    def _find(self, kind: Kind, name: str) -> Plugin | None:
        if (kind, name) in self._loaded or name in self._entry_points[kind]:
            return self._installed(kind, name)
        in_files = (plugin for path in self._paths() if path.stem == name for plugin in self._file(path))
        return next((plugin for plugin in in_files if plugin.kind in (kind, None)), None)

    @cached_property
    def _entry_points(self) -> dict[Kind, dict[str, Any]]:
        found = entry_points()
        return {
            kind: {entry.name: entry for entry in found.select(group=f"filterd.{kind}s")} for kind in BASES
        }

    def _installed(self, kind: Kind, name: str) -> Plugin:
        if (kind, name) not in self._loaded:
            entry = self._entry_points[kind][name]
            loaded, error = _attempt(lambda: _checked(entry.load(), kind))
            self._loaded[kind, name] = Plugin(
                kind, name, f"{entry.dist.name} {entry.dist.version}", loaded, error
            )
        return self._loaded[kind, name]

    def _paths(self) -> list[Path]:
        return sorted(self._folder.glob("[!._]*.py"))

    def _file(self, path: Path) -> list[Plugin]:
        if path not in self._files:
            self._files[path] = load_file(path)
        return self._files[path]


def load_file(path: Path) -> list[Plugin]:
    """The plugins that a file defines, at most one of each kind. They take the file's name."""
    classes, error = _attempt(partial(_classes_in, path))
    if error:
        return [Plugin(None, path.stem, str(path), None, error)]
    return [Plugin(kind, path.stem, str(path), loaded, None) for kind, loaded in classes.items()]


def config_model(plugin: type) -> type[Config]:
    """The `X` in `class Plugin(Source[X])`."""
    for ancestor in plugin.__mro__:
        for base in vars(ancestor).get("__orig_bases__", ()):
            for argument in get_args(base):
                if isinstance(argument, type) and issubclass(argument, Config):
                    return argument
    return Config


def _classes_in(path: Path) -> dict[Kind, type]:
    spec = importlib.util.spec_from_file_location(f"filterd_local_{path.stem}", path)
    if spec is None or spec.loader is None:
        raise FilterdError("it is not a Python file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    own = [
        value for value in vars(module).values() if inspect.isclass(value) and value.__module__ == spec.name
    ]
    found = {kind: value for kind, base in BASES.items() for value in own if issubclass(value, base)}
    if not found:
        raise FilterdError("it defines no subclass of Source, Sink or Learner")
    return {kind: _checked(value, kind) for kind, value in found.items()}


def _checked(value: Any, kind: Kind) -> type:
    if not (inspect.isclass(value) and issubclass(value, BASES[kind])):
        raise FilterdError(f"it is not a subclass of {BASES[kind].__name__}")
    if missing := getattr(value, "__abstractmethods__", None):
        raise FilterdError(f"{value.__name__} lacks the method {', '.join(sorted(missing))}")
    return value


def _attempt(load: Callable[[], Any]) -> tuple[Any, str | None]:
    """A module that hangs or exits must not take filterd with it."""
    try:
        return within(_IMPORT_SECONDS, load), None
    except Exception as error:
        return None, describe(error)


def describe(error: BaseException) -> str:
    """One line for the user. An unexpected error keeps its type, since its text may mean little alone."""
    text = str(error) if isinstance(error, FilterdError) else f"{type(error).__name__}: {error}"
    return " ".join(text.encode(errors="replace").decode().split())[:1000]
