"""Finds out whether a server's COPY leaves the original, with a message of filterd's own."""

import secrets
from datetime import datetime

from filterd.api import State
from filterd.kit import mail
from filterd_plugins.mail.finding import Finder
from filterd_plugins.mail.mailbox import OWN, Mailbox, Refused
from filterd_plugins.mail.removal import remove
from filterd_plugins.mail.trail import Trail

_KEY = "probe"


class Probe:
    """Where a message can be in one folder only, a copy is a move, and would pass every guard on moving."""

    def __init__(self, mailbox: Mailbox, state: State, parent: str) -> None:
        self._mailbox = mailbox
        self._state = state
        self._outcome = f"copy moves:{parent}"

    def known(self, folder: str) -> bool | None:
        """Whether copying to the folder moves, if that can be told without writing."""
        told = self._mailbox.copy_moves(folder)
        return self._state.get(self._outcome) if told is None else told

    def run(self, folder: str, other: str, now: datetime) -> None:
        """Both folders are filterd's own."""
        self.clear_up()
        if self.known(folder) is not None or not self._mailbox.can_remove:
            return
        ref = f"probe-{secrets.token_hex(8)}"
        message = mail.own_message("filterd", "filterd is trying out how this server copies", ref, now)
        message.set_content("filterd removes this message again at once.")
        starts = {name: self._mailbox.open(name) for name in (other, folder)}
        ranges = [[name, status.epoch, status.next_uid] for name, status in starts.items()]
        self._state.set(_KEY, {"ref": ref, "ranges": ranges})
        finder = self._finder(ref)
        try:
            self._mailbox.append(other, message.as_bytes())
            for found in finder.since(other, starts[other].epoch, starts[other].next_uid):
                self._mailbox.copy(found.letter.uid, folder)
                self._state.set(self._outcome, finder.at(found.spot) is None)
        except Refused as refusal:
            # A server that takes no new messages may still copy.
            if refusal.kind == "later":
                self.clear_up()
                raise
        self.clear_up()

    def clear_up(self) -> None:
        if not (probe := self._state.get(_KEY)):
            return
        Trail(appended=True).save(self._state, OWN + probe["ref"])
        for name, epoch, first in probe["ranges"]:
            for found in self._finder(probe["ref"]).since(name, epoch, first, deleted=True):
                remove(self._mailbox, self._state, found)
        self._state.set(_KEY, None)
        Trail().save(self._state, OWN + probe["ref"])

    def _finder(self, ref: str) -> Finder:
        return Finder(self._mailbox, OWN + ref, [mail.OWN_HEADER, ref])
