"""filterd's own folders in a mailbox."""

import re
from collections.abc import Mapping
from contextlib import suppress

from filterd.api import Context, Obsolete
from filterd_plugins.mail.authorship import JOINING, SHARED_LEAF, restores
from filterd_plugins.mail.keywords import slug
from filterd_plugins.mail.mailbox import Mailbox, Refused
from filterd_plugins.mail.scanning import begin_watching
from filterd_plugins.mail.trail import REJECTED

PLACES = "places"
"""The state key under which the folders are listed, by place."""
REJECTED_LEAF = "Not interested"


class Folders:
    def __init__(self, mailbox: Mailbox, account: Context, parent: str, interests: Mapping[int, str]) -> None:
        self._mailbox = mailbox
        self._state = account.state
        self._account = account
        self.parent = parent
        self._leaves = {str(number): name for number, name in interests.items()} | {REJECTED: REJECTED_LEAF}

    def arrange(self) -> list[str]:
        """A folder for each interest, under its present name. Returns what the server refused.

        No folder is ever deleted.
        """
        troubles = []
        for place in (None, *self._leaves):
            try:
                if place is None:
                    self._meet_other_homes()
                else:
                    self._subscribe(self._arrange(place))
            except Refused as refusal:
                troubles.append(str(refusal))
        return troubles

    def ensure(self, place: str) -> str:
        folder = self.existing(place)
        if place not in self._leaves:
            raise Obsolete("its interest is gone")
        with suppress(Refused):
            self._meet_other_homes()
        return folder if folder and self._mailbox.has(folder) else self._arrange(place)

    def ensure_parent(self) -> str:
        above, _, leaf = self.parent.rpartition("/")
        name = self._mailbox.folder_name(above, leaf)
        if not self._mailbox.has(name):
            self._mailbox.create(name)
            self._mailbox.subscribe(name)
        return name

    def place_of(self, interest: str) -> str:
        for place, name in self._leaves.items():
            if name == interest:
                return place
        raise Obsolete("its interest is gone")

    def name_for(self, place: str) -> str:
        names = self._names(place)
        return recorded if (recorded := self.existing(place)) in names else names[0]

    def existing(self, place: str) -> str | None:
        return self._recorded().get(place)

    def current(self) -> dict[str, str]:
        """The folders by place, without those of interests that are gone."""
        return {place: name for place, name in self._recorded().items() if place in self._leaves}

    def _recorded(self) -> dict[str, str]:
        return dict(self._state.get(PLACES) or {})

    def _meet_other_homes(self) -> None:
        """A home that finds filterd's folders there before it has made any is not the first."""
        restores(self._account)
        if self._state.get(PLACES) is None:
            if any(each.name.endswith(REJECTED_LEAF) for each in self._mailbox.folders()):
                self._state.set(JOINING, True)
            self._state.set(PLACES, {})
        if self._state.get(JOINING):
            self._mailbox.create(self._mailbox.folder_name(self.parent, SHARED_LEAF))
            self._state.set(JOINING, None)

    def _names(self, place: str) -> list[str]:
        """The interest's own name, and then ever plainer ones for a server that refuses it."""
        leaf = self._leaves[place]
        leaves = leaf, re.sub(r"[^\w -]+", "_", leaf).strip(), f"{slug(leaf).replace('.', '_')}-{place}"
        # "node.js" and "node_js" are one name where the dot separates folders.
        earlier = list(self._leaves)[: list(self._leaves).index(place)]
        taken = {self._mailbox.folder_name(self.parent, self._leaves[other]).casefold() for other in earlier}
        taken |= {name.casefold() for other, name in self.current().items() if other != place}
        names = (self._mailbox.folder_name(self.parent, each) for each in leaves)
        return list(dict.fromkeys(f"{name}-{place}" if name.casefold() in taken else name for name in names))

    def _arrange(self, place: str) -> str:
        names, old = self._names(place), self.existing(place)
        if old is not None and self._mailbox.has(old):
            if old in names or not self._mailbox.can_rename(old):
                return old
            try:
                return self._take_first(place, names, old)
            except Refused as refusal:
                # Under another parent a new folder must do: Proton's labels cannot become folders.
                if refusal.kind == "later" or old.startswith(
                    self._mailbox.folder_name(self.parent, "_")[:-1]
                ):
                    raise
        return self._take_first(place, names, None)

    def _take_first(self, place: str, names: list[str], old: str | None) -> str:
        """The first of the names that the server allows, for a new folder or for the old one."""
        name = next(filter(self._mailbox.has, names), names[0])
        renaming = old is not None and not self._mailbox.has(name)
        try:
            if old and renaming:
                self._mailbox.rename(old, name)
            else:
                self._mailbox.create(name)
        except Refused as refusal:
            if refusal.kind == "later" or len(names) == 1:
                raise
            return self._take_first(place, names[1:], old)
        if not renaming:
            begin_watching(self._state, place, self._mailbox.open(name), restores(self._account))
        self._state.set("unsubscribed", sorted({*(self._state.get("unsubscribed") or ()), name}))
        self._state.set(
            PLACES, {other: each for other, each in self._recorded().items() if each != name} | {place: name}
        )
        return name

    def _subscribe(self, folder: str) -> None:
        if folder in (waiting := self._state.get("unsubscribed") or []):
            self._mailbox.subscribe(folder)
            self._state.set("unsubscribed", [each for each in waiting if each != folder] or None)
