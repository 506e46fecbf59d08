"""Finds one message again, wherever the user or the server has put it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from filterd_plugins.mail.mailbox import DELETED, Letter, Mailbox, Refused

Spot = Mapping[str, Any]
"""A `folder`, its `epoch` and a `uid`, as JSON data."""


@dataclass(frozen=True)
class Found:
    folder: str
    epoch: int
    letter: Letter

    @property
    def spot(self) -> dict[str, Any]:
        return {"folder": self.folder, "epoch": self.epoch, "uid": self.letter.uid}


class Finder:
    """Finding nothing means that the message is not there: a refusal raises.

    Twins, such as one message delivered to two of the user's addresses, share a key and are all found.
    """

    def __init__(self, mailbox: Mailbox, key: str, hint: Sequence[str] | None = None) -> None:
        """`hint` is the name and value of a header to search by."""
        self._mailbox = mailbox
        self._key = key
        self._hint = hint

    def at(self, spot: Spot, *, deleted: bool = False, writable: bool = False) -> Found | None:
        """By its UID alone. One that is marked as deleted counts only if asked for."""
        folder = spot["folder"]
        if (
            not self._mailbox.has(folder)
            or self._mailbox.open(folder, writable=writable).epoch != spot["epoch"]
        ):
            return None
        return next(iter(self._among(folder, spot["epoch"], [spot["uid"]], deleted)), None)

    def near(self, spot: Spot) -> Found | None:
        """By its UID, or else anywhere in that folder."""
        return self.at(spot) or next(iter(self.within(spot["folder"])), None)

    def is_renumbered(self, spot: Spot) -> bool:
        folder = spot["folder"]
        return self._mailbox.has(folder) and self._mailbox.open(folder).epoch != int(spot["epoch"])

    def within(self, folder: str, start: Spot | None = None) -> list[Found]:
        """`start` is a spot in it. What was there before that is left out, as long as the UIDs tell."""
        if not self._mailbox.has(folder):
            return []
        status = self._mailbox.open(folder)
        first = start["uid"] if start and start["epoch"] == status.epoch else 1
        uids = (
            self._mailbox.with_header(self._hint[0], self._hint[1], first)
            if self._hint
            else self._mailbox.with_key(folder, self._key, first)
        )
        return self._among(folder, status.epoch, uids)

    def since(self, folder: str, epoch: int, first: int, *, deleted: bool = False) -> list[Found]:
        """Among what has come since the folder's next UID was `first`."""
        if not self._mailbox.has(folder):
            return []
        status = self._mailbox.open(folder)
        if status.epoch != epoch:
            return self.within(folder)
        uids = self._mailbox.uids(first, status.next_uid - 1)
        marked = self._mailbox.with_flag(DELETED, first) if deleted else []
        return self._among(folder, epoch, [*uids, *marked], deleted)

    def anywhere(self, first: str) -> Iterator[Found]:
        """Starting in one folder, and ending in Junk and Trash. A folder that refuses raises at the end."""
        views = ("view",) if self._mailbox.has_labels else ("view", "all")
        folders = sorted(
            (each for each in self._mailbox.folders() if each.role not in views),
            key=lambda each: (each.name != first, each.is_emptied, each.role is None),
        )
        refusal = None
        for folder in folders:
            try:
                yield from self.within(folder.name)
            except Refused as error:
                refusal = refusal if error.kind == "gone" else error
        if refusal:
            raise refusal

    def _among(self, folder: str, epoch: int, uids: list[int], deleted: bool = False) -> list[Found]:
        return [
            Found(folder, epoch, letter)
            for letter in self._mailbox.letters(uids)
            if letter.key == self._key and (deleted or DELETED not in letter.flags)
        ]
