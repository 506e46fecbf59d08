"""The learners that a replay can use: every plugin, and the baselines that no interest can choose."""

from collections.abc import Iterable
from importlib.metadata import entry_points
from pathlib import Path

from filterd.api import Learner, UsageError
from filterd.system.plugin_loader import Plugins


def load_learners(names: Iterable[str], plugin_folder: Path) -> dict[str, Learner]:
    baselines, plugins = entry_points(group="filterd.baselines"), Plugins(plugin_folder)
    try:
        return {
            name: (baselines[name].load() if name in baselines.names else plugins.load("learner", name))()
            for name in names
        }
    except UsageError as error:
        raise UsageError(f"{error} A replay also takes {' and '.join(sorted(baselines.names))}.") from None
