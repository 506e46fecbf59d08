from pathlib import Path

from filterd.store.choices import Choices
from filterd.store.database import Database
from filterd.store.decisions import Decisions
from filterd.store.deliveries import Deliveries
from filterd.store.endpoints import Endpoints
from filterd.store.evidence import Evidence
from filterd.store.index import Index
from filterd.store.interests import Interests
from filterd.store.items import Items
from filterd.store.judgments import Judgments
from filterd.store.logins import AppLogins
from filterd.store.marks import Marks
from filterd.store.meanings import Meanings
from filterd.store.mutes import Mutes
from filterd.store.notices import Notices
from filterd.store.ownership import Ownership
from filterd.store.passages import RecentPassages
from filterd.store.pruning import Pruning
from filterd.store.search import ItemSearch
from filterd.store.senders import SenderRecords
from filterd.store.states import ReadingStates
from filterd.store.substitutes import Substitutes
from filterd.store.threads import Threads
from filterd.store.waiting import WaitingDecisions


class Store(Database):
    """The database, with its queries grouped by subject."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.endpoints = Endpoints(self)
        self.notices = Notices(self)
        self.index = Index(self)
        self.items = Items(self)
        self.passages = RecentPassages(self)
        self.meanings = Meanings(self)
        self.search = ItemSearch(self)
        self.interests = Interests(self)
        self.mutes = Mutes(self)
        self.decisions = Decisions(self)
        self.waiting = WaitingDecisions(self)
        self.substitutes = Substitutes(self)
        self.ownership = Ownership(self)
        self.states = ReadingStates(self)
        self.judgments = Judgments(self)
        self.threads = Threads(self)
        self.marks = Marks(self)
        self.senders = SenderRecords(self)
        self.choices = Choices(self)
        self.evidence = Evidence(self)
        self.deliveries = Deliveries(self)
        self.pruning = Pruning(self)
        self.app_logins = AppLogins(self)
        self.index.bring_up_to_date()
