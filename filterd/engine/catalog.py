"""Finds interests, items and sources by what users call them, or says what there is instead."""

from filterd.api import UsageError
from filterd.kit.advice import Advice
from filterd.kit.urls import canonical, is_web, without_secrets
from filterd.model import Endpoint, Interest, Stored
from filterd.query import parse
from filterd.query.tree import Source, leaves
from filterd.store.store import Store
from filterd.system.config import Settings
from filterd.system.validation import suggest


class Catalog:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._settings = settings

    def interest(self, name: str) -> Interest:
        interests = self._store.interests.all()
        for interest in interests:
            if interest.name.casefold() == name.casefold():
                return interest
        hint = suggest(name, [each.name for each in interests]) or Advice.ADD_INTEREST
        raise UsageError(f"There is no interest called {name}.", advice=hint)

    def item(self, name: int | str) -> Stored:
        """By its ID or its URL."""
        text = str(name).strip().strip("<>").encode(errors="replace").decode()
        if is_web(text):
            number = self._item_at(text)
        elif text.isdecimal():
            number = int(text[:20])
        else:
            raise UsageError(
                f"{without_secrets(text) or 'An empty text'} is neither an item's ID nor its URL."
            )
        if 0 < number < 2**63 and (stored := self._store.items.get(number)):
            return stored
        raise UsageError(f"There is no item {without_secrets(text)}.", advice=Advice.LIST_ITEMS)

    def source(self, name: str) -> Endpoint:
        """By its name in the config, or a feed's address or title. Removed sources are found too."""
        self.register_configured()
        sources = self._store.endpoints.every("source")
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

    def scope(self, name: str, *, removed: bool = True) -> str:
        """The name, if it is that of a source, a reader's feed, a folder or "feeds"."""
        self.register_configured()
        sources = [each for each in self._store.endpoints.every("source") if removed or each.active]
        if name != "feeds" and not self._store.search.reached([name], sources):
            known = {label for each in sources for label in (each.name, each.label, each.folder) if label}
            refusal = f"There is no source or feed folder called {name}. {suggest(name, known)}"
            raise UsageError(without_secrets(refusal), field="sources")
        return name

    def query(self, text: str) -> str:
        """Fit to be stored, if it is well formed and names only sources that there are."""
        text = text.encode(errors="replace").decode().replace("\0", " ").strip()
        for leaf in leaves(parse(text)):
            if isinstance(leaf, Source):
                self.scope(leaf.name)
        return " ".join(text.split())

    def register_configured(self) -> None:
        """Give each source and sink of the config a row, and retire the rows of those that left it."""
        endpoints = self._store.endpoints
        for kind, sections in (("source", self._settings.sources), ("sink", self._settings.sinks)):
            wanted = {(name, section.type) for name, section in sections.items()}
            present = {(each.name, each.type): each for each in endpoints.configured(kind)}
            for key in present.keys() - wanted:
                endpoints.update(present[key].id, active=False)
            for name, plugin in sorted(wanted - present.keys()):
                endpoints.ensure(kind, name, plugin)

    def _item_at(self, url: str) -> int:
        """An address copied from a browser may differ from the feed's in scheme, `www.` or tracking."""
        wanted = canonical(url)
        site, _, path = wanted.partition("#")[0].partition("?")[0].partition("/")
        found = self._store.search.addresses_with(path or site)
        return next((number for number, other in found.items() if canonical(other) == wanted), 0)
