"""The parts that compute scores. They need numpy, so they are built together, when first used."""

from filterd.engine.scoring.backlog import BacklogSearch
from filterd.engine.scoring.embeddings import Embeddings
from filterd.engine.scoring.explaining import Explainer
from filterd.engine.scoring.matching import Matcher
from filterd.engine.scoring.profiles import Profiles
from filterd.engine.scoring.vocabulary import Vocabulary
from filterd.model import Clock
from filterd.store.store import Store
from filterd.system.config import Settings
from filterd.system.home import Home
from filterd.system.plugin_loader import Plugins


class Scoring:
    def __init__(
        self,
        store: Store,
        clock: Clock,
        settings: Settings,
        home: Home,
        plugins: Plugins,
        vocabulary: Vocabulary,
    ) -> None:
        self.embeddings = Embeddings(store, clock, settings.semantic, home)
        self.profiles = Profiles(
            store, clock, plugins, vocabulary, self.embeddings, opens=settings.learn_from_opens
        )
        self.explainer = Explainer(store, self.profiles, vocabulary)
        self.matcher = Matcher(store, self.profiles)
        self.backlog = BacklogSearch(store, clock, self.profiles, self.embeddings, self.explainer)
