"""filterd's own folders in a mailbox."""

from collections.abc import Mapping

from filterd.api import Obsolete, State
from filterd_plugins.mail.mailbox import OWN, STAR, Mailbox
from filterd_plugins.mail.scanning import begin_watching, load_tracked, state_name
from filterd_plugins.mail.trail import REJECTED, Trail
from filterd_plugins.mail.watching import PLACES

_MOST_EXPIRED = 500


class Folders:
    def __init__(self, mailbox: Mailbox, state: State, parent: str, interests: Mapping[int, str]) -> None:
        self._mailbox = mailbox
        self._state = state
        self._parent = parent
        self._leaves = {str(number): name for number, name in interests.items()} | {
            REJECTED: "Not interested"
        }

    def arrange(self) -> None:
        """A folder for each interest, under its present name. No folder is ever deleted."""
        present = self._present()
        for place in self._leaves:
            self._ensure(place, present)

    def ensure(self, interest: str) -> tuple[str, str]:
        """The interest's place and folder."""
        place = self._place(interest)
        return place, self._ensure(place, self._present())

    def ensure_parent(self) -> str:
        above, _, leaf = self._parent.rpartition("/")
        name = self._mailbox.folder_name(above, leaf)
        if name not in self._present():
            self._mailbox.create(name)
        return name

    def name_for(self, interest: str) -> str:
        return self._wanted(self._place(interest))

    def existing(self, place: str) -> str | None:
        return self._recorded().get(place)

    def expire(self, before: float) -> None:
        """Remove old, unstarred messages that filterd itself wrote."""
        if not self._mailbox.can_remove:
            return
        for place in self._leaves:
            tracked = load_tracked(self._state, state_name("", place))
            old = [
                uid
                for uid, each in tracked.items()
                if (each.key or "").startswith(OWN) and each.arrived < before
            ]
            if old := [uid for uid in old if not tracked[uid].marks][:_MOST_EXPIRED]:
                self._mailbox.open(self._recorded()[place], writable=True)
                for letter in self._mailbox.letters(old):
                    if (
                        letter.key == tracked[letter.uid].key
                        and STAR not in letter.flags
                        and self._wrote(letter.key)
                    ):
                        self._mailbox.remove(letter.uid)

    def _wrote(self, key: str) -> bool:
        # Anyone can put filterd's header on a message. Only its own appends have this note.
        return Trail.load(self._state, key).appended

    def _place(self, interest: str) -> str:
        for place, name in self._leaves.items():
            if name == interest:
                return place
        raise Obsolete("its interest is gone")

    def _present(self) -> set[str]:
        return {folder.name for folder in self._mailbox.folders()}

    def _recorded(self) -> dict[str, str]:
        return dict(self._state.get(PLACES) or {})

    def _wanted(self, place: str) -> str:
        name = self._mailbox.folder_name(self._parent, self._leaves[place])
        # "node.js" and "node_js" are one name where the dot separates folders.
        for other, leaf in self._leaves.items():
            if other == place:
                break
            if self._mailbox.folder_name(self._parent, leaf).casefold() == name.casefold():
                return f"{name}-{place}"
        return name

    def _ensure(self, place: str, present: set[str]) -> str:
        recorded = self._recorded()
        old, wanted = recorded.get(place), self._wanted(place)
        if old == wanted and wanted in present:
            return wanted
        renaming = old is not None and old in present and wanted not in present
        if old and renaming:
            self._mailbox.rename(old, wanted)
            present.remove(old)
        else:
            self._mailbox.create(wanted)
        present.add(wanted)
        if not renaming:
            begin_watching(self._state, place, self._mailbox.open(wanted))
        self._state.set(
            PLACES, {other: name for other, name in recorded.items() if name != wanted} | {place: wanted}
        )
        return wanted
