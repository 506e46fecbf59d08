"""The one check on the way out to a sink: whatever comes from mail belongs to its account.

A source marks an item `private` once. Its clippings inherit that, and `owners` traces a warning or an error back to
it. Picks, near misses, questions, Later's counts and trouble all pass a sink's `Gate`, so no plugin need check.
"""

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Self

from filterd.api import Config
from filterd.engine.plugins.configuration import account_of
from filterd.kit.urls import without_secrets
from filterd.model import Endpoint, Stored
from filterd.store.notices import CORE, Warned
from filterd.store.store import Store
from filterd.system.config import Section, SinkSection, SourceSection

WITHHELD = "There is trouble. The details may quote mail, so only `filterd status` shows them."


def owners(store: Store, endpoint: Endpoint) -> set[str]:
    """The accounts whose mail a source or sink has handled, and so may quote in its errors."""
    return set() if endpoint.is_feed else store.ownership.handled_by(endpoint.id)


@dataclass(frozen=True)
class Gate:
    store: Store
    accounts: Set[str] | None
    """Those whose mail may pass, or None for all."""
    sources: tuple[str, ...] = ()
    """The sink's scope."""

    @classmethod
    def of(cls, store: Store, section: Section, config: Config, sources: Mapping[str, SourceSection]) -> Self:
        """Goes by the sink's options `mail`, `account`, `to` and `user`. A source is handed no mail."""
        if not isinstance(section, SinkSection):
            return cls(store, set())
        mail, to = getattr(config, "mail", None), getattr(config, "to", None)
        if mail is False or (mail is True and "mail" in config.model_fields_set):
            return cls(store, None if mail else set(), section.sources)
        # What a sink sends lands in the account that it logs in to, and in the one that it writes to.
        readers = [{account}] if (account := account_of(section)) else []
        named = set()
        if isinstance(to, str):
            for address in filter(None, (to, getattr(config, "user", None))):
                if names := {name for name, source in sources.items() if _receives(source, str(address))}:
                    readers.append(names)
            named = set(section.sources)
        return cls(store, set.intersection(*readers) | named if readers else None, section.sources)

    def admits(self, accounts: Set[str]) -> bool:
        return self.accounts is None or accounts <= self.accounts

    def lets_out(self, stored: Stored) -> bool:
        return not stored.item.private or self.admits({stored.source_name})

    def takes(self, stored: Stored) -> bool:
        """It may pass, and is in the sink's scope."""
        return self.lets_out(stored) and self.store.endpoints.get(stored.source).is_among(
            self.sources, stored.item
        )

    def has_had(self, stored: Stored) -> set[int]:
        """The interests for which the item only stands in for a copy that this sink takes."""
        originals = self.store.substitutes.originals(stored.id)
        items = self.store.items.many(item for item, _ in originals)
        return {interest for item, interest in originals if self.takes(items[item])}

    def warning(self, warning: Warned) -> str:
        accounts: set[str] = set()
        if warning.endpoint != CORE:
            accounts = owners(self.store, endpoint := self.store.endpoints.get(warning.endpoint))
            # A warning may be about the very first message, which is yet to be stored.
            may_be_mail = endpoint.kind == "source" and not endpoint.is_feed and warning.key != "failing"
            if may_be_mail and not self.store.ownership.has_items(endpoint.id):
                accounts.add(endpoint.name)
        return self._line(warning.about, warning.text, accounts)

    def error(self, endpoint: Endpoint) -> str:
        return self._line(endpoint.label, endpoint.error, owners(self.store, endpoint))

    def _line(self, about: str, text: str | None, accounts: Set[str]) -> str:
        return without_secrets(f"{about}: {text if self.admits(accounts) else WITHHELD}")


def _receives(source: SourceSection, address: str) -> bool:
    """Whether it is the source's user or among its addresses, a plus tag apart. A user may lack its domain."""
    options = source.plugin_options
    own = {str(each).casefold() for each in (options.get("user"), *options.get("addresses", ())) if each}
    plain = re.sub(r"\+[^@]*", "", address.casefold())
    return not own.isdisjoint({address.casefold(), plain, plain.partition("@")[0]})
