"""Reads the headers of the user's sent mail, to know their threads, their correspondents and their addresses.

Not every server marks the folder, and apps name it in the user's language, so it is also known by what it holds.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Set
from datetime import timedelta
from email.message import Message
from itertools import chain

from filterd.api import Context, Sent
from filterd.kit import envelopes
from filterd_plugins.mail.mailbox import Folder, Mailbox, Refused

OWN_ADDRESSES = "own addresses"
_FOLDERS = "sent:"
"""The state key that says of each unmarked folder whether it holds sent mail."""
_SLICE = 1000
_MOST_AT_ONCE = 3000
_MOST_OLD = 20_000
_MOST_ADDRESSES = 100
_SAMPLE = 20


class SentMail:
    """One poll's look at it."""

    def __init__(self, mailbox: Mailbox, context: Context, own: Set[str]) -> None:
        self._mailbox = mailbox
        self._context = context
        self._state = context.state
        self._own = set(own)
        self._room = _MOST_AT_ONCE
        self.is_read = True
        """False if some of it is still to be read."""

    def read(self, looked_at: Mapping[Folder, bool]) -> Iterator[Sent]:
        """What is new, and a slice of what is older. A refusal only puts it off.

        `looked_at` are the user's folders that this poll has scanned, each with whether mail has come to it.
        """
        trouble = None
        try:
            marked = [each for each in self._mailbox.folders() if each.role == "sent"]
            for folder in marked:
                yield from self._written(folder)
            for folder in self._unmarked(looked_at):
                yield from self._written(folder)
        except Refused as refusal:
            self.is_read = False
            trouble = f"{refusal} Until filterd can read your sent mail, it takes nothing out of the inbox."
        self._context.warn("sent", trouble)

    def _unmarked(self, looked_at: Mapping[Folder, bool]) -> list[Folder]:
        """Those that hold sent mail and may have more. A folder is sampled when it is new, or mail has come to it."""
        before = self._state.get(_FOLDERS) or {}
        known = dict(before)
        for folder, has_news in looked_at.items():
            if folder.name not in known or (has_news and not known[folder.name]):
                uids = self._mailbox.newest(self._mailbox.open(folder.name).next_uid, _SAMPLE)
                known[folder.name] = self._shows_a_writer(self._mailbox.headers(uids).values())
        if known != before:
            self._state.set(_FOLDERS, known)
        return [
            each for each in self._mailbox.folders() if known.get(each.name) and self._is_due(each, looked_at)
        ]

    def _is_due(self, folder: Folder, looked_at: Mapping[Folder, bool]) -> bool:
        position = self._state.get(f"sent:{folder.name}")
        return folder.role != "sent" and (folder in looked_at or not position or position["below"] > 1)

    def _shows_a_writer(self, sample: Collection[Message]) -> bool:
        """Whether one address, which is then the user's, wrote a third. The rest may be automatic or redirected."""
        written = (each for each in sample if envelopes.is_written_by_user(each, self._own, in_sent=False))
        for address, count in Counter(chain.from_iterable(map(envelopes.senders, written))).most_common(1):
            if 3 * count >= len(sample):
                self._learn({address})
                return True
        return False

    def _written(self, folder: Folder) -> Iterator[Sent]:
        in_sent = folder.role == "sent"
        for header in self._unread(folder.name):
            if envelopes.is_written_by_user(header, self._own, in_sent=in_sent):
                senders = envelopes.senders(header)
                if in_sent or senders & self._own:
                    self._learn(senders)
                    yield envelopes.sent(header)

    def _learn(self, addresses: Set[str]) -> None:
        if (new := addresses - self._own) and len(self._own) < _MOST_ADDRESSES:
            self._own |= new
            self._state.set(OWN_ADDRESSES, [*(self._state.get(OWN_ADDRESSES) or ()), *sorted(new)])

    def _unread(self, folder: str) -> list[Message]:
        if self._room <= 0:
            self._ask_for_more()
            return []
        mailbox = self._mailbox
        status, earlier = mailbox.open(folder), self._state.get(f"sent:{folder}")
        position = {"epoch": status.epoch, "next": status.next_uid, "below": status.next_uid, "old": 0}
        if earlier and earlier["epoch"] == status.epoch:
            position = dict(earlier)
        new = mailbox.uids(position["next"], status.next_uid - 1)
        old = mailbox.newest(position["below"], _SLICE) if position["below"] > 1 and status.size else []
        headers = mailbox.headers(uids) if (uids := [*new[:_SLICE], *old]) else {}
        if uids and not headers:
            raise Refused(f"The server would not hand over the messages in {folder}.", "later")
        self._room -= len(uids)
        position["next"] = new[_SLICE] if len(new) > _SLICE else status.next_uid
        position["old"] += len(old)
        position["below"] = old[-1] if len(old) == _SLICE and position["old"] < _MOST_OLD else 1
        if position != earlier:
            self._state.set(f"sent:{folder}", position)
        if position["below"] > 1 or len(new) > _SLICE:
            self._ask_for_more()
        return list(headers.values())

    def _ask_for_more(self) -> None:
        self.is_read = False
        self._context.poll_again(timedelta(0))
