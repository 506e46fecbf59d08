"""Copies and moves one message so that a crash at any step neither loses nor doubles it."""

from collections.abc import Mapping
from typing import Any

from filterd.api import FilterdError, State
from filterd_plugins.mail.mailbox import DELETED, Letter, Mailbox

_SEARCHED_BLIND = 1000


class Filing:
    """`step` names the journal entry: where the folder's UIDs stood just before the message was sent there."""

    def __init__(
        self, mailbox: Mailbox, journal: State, key: str, hint: list[str] | None, step: str = "sent"
    ) -> None:
        self._mailbox = mailbox
        self._journal = journal
        self._key = key
        self._hint = hint
        self._step = step

    @property
    def begun(self) -> bool:
        return self._journal.get(self._step) is not None

    def locate(self, location: Mapping[str, Any], *, writable: bool = False) -> Letter | None:
        """Open the folder and find the message. A UID is believed only if it still names the same one."""
        if location["folder"] not in {folder.name for folder in self._mailbox.folders()}:
            return None
        status = self._mailbox.open(location["folder"], writable=writable)
        if status.epoch != location["epoch"]:
            return self.search(status.next_uid)
        # Marked as deleted, it is the user's to dispose of, unless filterd was about to do so.
        letters = self._mailbox.letters([location["uid"]])
        ours = self._journal.get(f"{self._step} removing")
        return next(
            (each for each in letters if each.key == self._key and (ours or DELETED not in each.flags)), None
        )

    def search(self, next_uid: int) -> Letter | None:
        """Look through the open folder."""
        if self._hint:
            return self._mailbox.find(self._key, reversed(self._mailbox.with_header(*self._hint)))
        return self._mailbox.find(self._key, self._mailbox.newest(next_uid, _SEARCHED_BLIND))

    def begin(self, folder: str) -> None:
        status = self._mailbox.open(folder)
        self._journal.set(self._step, [status.epoch, status.next_uid])

    def arrived(self, folder: str) -> Letter | None:
        if not self.begun:
            return None
        epoch, first = self._journal.get(self._step)
        status = self._mailbox.open(folder)
        if status.epoch != epoch:
            return self.search(status.next_uid)
        return self._mailbox.find(self._key, self._mailbox.uids(first, status.next_uid - 1))

    def transfer(self, location: Mapping[str, Any], folder: str, *, move: bool) -> bool:
        """False if the message has gone from where it was, and not by filterd's doing."""
        copy = self.arrived(folder)
        if copy is None:
            self.begin(folder)
            if (original := self.locate(location, writable=move)) is None:
                return False
            if move and self._mailbox.can_move:
                self._mailbox.move(original.uid, folder)
            else:
                self._mailbox.copy(original.uid, folder)
            copy = self.arrived(folder)
        if copy is None:
            raise FilterdError(f"The message did not turn up in {folder}, so the original was left alone.")
        if move and self._mailbox.can_remove and (original := self.locate(location, writable=True)):
            if original.size != copy.size:
                raise FilterdError(f"The copy in {folder} differs in size, so the original was left alone.")
            self._journal.set(f"{self._step} removing", True)
            self._mailbox.remove(original.uid)
        return True
