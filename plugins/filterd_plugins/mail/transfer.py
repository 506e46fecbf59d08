"""Copies and moves one message so that a crash at any step neither loses nor doubles it.

Under a step's name, a delivery's journal holds:

    STEP            the target's epoch and next UID, noted just before the message is sent there
    STEP from       the spot of the message that was sent
    STEP removing   the spot of a message that filterd is about to mark as deleted and expunge
"""

from filterd.api import Context, FilterdError, Pick
from filterd.kit.mail import OWN_HEADER
from filterd_plugins.mail.finding import Finder, Found, Spot
from filterd_plugins.mail.mailbox import DELETED, OWN, Mailbox
from filterd_plugins.mail.removal import remove


def is_mail(pick: Pick) -> bool:
    """Whether there is a message to file. For any other pick, filterd writes one."""
    return pick.item.private and not pick.roundup


def key_of(pick: Pick) -> str:
    return pick.item.id if is_mail(pick) else OWN + pick.ref


class Transfer:
    """What filing a pick and taking it back have in common."""

    _step: str

    def __init__(self, mailbox: Mailbox, account: Context, pick: Pick) -> None:
        self._mailbox = mailbox
        self._account = account
        self._state = account.state
        self._pick = pick
        self._journal = pick.journal
        self._key = key_of(pick)
        origin = pick.journal.get("origin") or pick.item.location
        self._finder = Finder(mailbox, self._key, origin["hint"] if is_mail(pick) else [OWN_HEADER, pick.ref])

    @property
    def _sent_from(self) -> Spot | None:
        spot: Spot | None = self._journal.get(f"{self._step} from")
        return spot

    def _begin(self, folder: str) -> None:
        status = self._mailbox.open(folder)
        self._journal.set(self._step, [status.epoch, status.next_uid])

    def _arrivals(self, folder: str) -> list[Found]:
        """What has come to the folder since the step began."""
        begun = self._journal.get(self._step)
        return self._finder.since(folder, *begun) if begun else []

    def _may_have_passed(self, folder: str) -> bool:
        """Whether something has come to the folder and left again since the step began."""
        if not (begun := self._journal.get(self._step)):
            return False
        epoch, first = map(int, begun)
        status = self._mailbox.open(folder)
        return (
            epoch != status.epoch
            or len(self._mailbox.uids(first, status.next_uid - 1)) < status.next_uid - first
        )

    def _send(self, original: Found, folder: str, *, move: bool) -> Found | None:
        """The message in its new folder, or None if it had gone. `_finish` ends a move."""
        self._journal.set(f"{self._step} from", original.spot)
        self._begin(folder)
        if self._finder.at(original.spot, writable=move) is None:
            return None
        if move and self._mailbox.can_move:
            self._mailbox.move(original.letter.uid, folder)
        else:
            self._mailbox.copy(original.letter.uid, folder)
        if not (arrivals := self._arrivals(folder)):
            raise FilterdError(f"The message did not turn up in {folder}.")
        return next((each for each in arrivals if each.letter.is_same(original.letter)), arrivals[0])

    def _finish(self, source: Spot, copy: Found) -> None:
        """The second half of a move, unless the server has done it."""
        if not self._mailbox.can_remove:
            return
        original = self._finder.at(source, deleted=self._is_removing)
        if original is None and not self._mailbox.can_move and self._finder.is_renumbered(source):
            there = self._finder.within(source["folder"])
            original = next((each for each in there if each.letter.is_copy_of(copy.letter)), None)
        if original:
            self._remove(original, keeper=copy)

    @property
    def _is_removing(self) -> bool:
        return bool(self._journal.get(f"{self._step} removing"))

    def _remove(self, doomed: Found, *, keeper: Found | None) -> None:
        self._journal.set(f"{self._step} removing", doomed.spot)
        remove(self._mailbox, self._state, doomed, keeper=keeper)

    def _spare(self, spot: Spot) -> None:
        """Take off the mark that a removal left when it was cut short."""
        if self._is_removing:
            found = self._finder.at(spot, deleted=True, writable=True)
            if found and DELETED in found.letter.flags:
                self._mailbox.set_flag(found.letter.uid, DELETED, False)
            self._journal.set(f"{self._step} removing", None)

    def _set_keyword(self, spot: Spot, keyword: str, present: bool) -> None:
        if found := self._finder.at(spot, writable=True):
            self._mailbox.set_flag(found.letter.uid, keyword, present)
