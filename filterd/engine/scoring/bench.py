"""What `filterd evaluate` reads in order to try other learners on the user's own items."""

from dataclasses import dataclass

from filterd.engine.scoring.profiles import Profiles
from filterd.engine.scoring.vocabulary import Vocabulary
from filterd.host.plugins import Plugins
from filterd.store.store import Store


@dataclass(frozen=True)
class Bench:
    store: Store
    plugins: Plugins
    vocabulary: Vocabulary
    profiles: Profiles
