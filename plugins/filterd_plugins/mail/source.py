"""Reads new mail first, and then a slice of the backlog."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from typing import Any, TypeVar

from filterd.api import Config, Cursor, Feedback, FilterdError, Item, Source, Unavailable, UsageError
from filterd_plugins.mail.keywords import meanings
from filterd_plugins.mail.mailbox import OWN, STAR, Letter, Mailbox, Status
from filterd_plugins.mail.reading import location, read_items
from filterd_plugins.mail.trail import Trail
from filterd_plugins.mail.watching import PLACES, Watcher

_SLICE = 200
_POLL = timedelta(minutes=1)
_CLOCK_SKEW = 60
_MOST_RETRIES = 10


class MailConfig(Config):
    folders: tuple[str, ...] = ("INBOX",)
    """The folders to read. Stars and moves count in every folder."""
    relevant_keywords: tuple[str, ...] = ("filterd-yes",)
    irrelevant_keywords: tuple[str, ...] = ("filterd-no",)
    addresses: tuple[str, ...] = ()
    """Your own addresses, which help to recognise replies to you."""


MailConfigT = TypeVar("MailConfigT", bound=MailConfig)


class MailSource(Source[MailConfigT]):
    @abstractmethod
    def connect(self) -> Mailbox: ...

    @cached_property
    def mailbox(self) -> Mailbox:
        return self.connect()

    @property
    def daily_bytes(self) -> float:
        """How much backlog may be downloaded in a day."""
        return float("inf")

    @property
    def addresses(self) -> set[str]:
        return {address.lower() for address in self.config.addresses}

    def close(self) -> None:
        self.mailbox.close()

    def feedback(self) -> Iterator[Feedback]:
        config = self.config
        keywords = meanings(config.relevant_keywords, config.irrelevant_keywords, self.context.interests())
        with self.mailbox.session():
            yield from Watcher(self.mailbox, self.context, keywords).feedback()

    def fetch(self, cursor: Cursor) -> Iterator[Item]:
        self.context.poll_again(_POLL)
        positions = cursor.setdefault("folders", {})
        opened = []
        with self.mailbox.session():
            for folder in self.config.folders:
                if status := self._open(folder):
                    opened.append(folder)
                    positions[folder] = self._position(positions.get(folder), status)
                    yield from self._new_mail(folder, status, positions[folder])
            if unread := next((folder for folder in opened if positions[folder]["below"] > 1), None):
                yield from self._backlog(unread, positions[unread], cursor)
        unfinished = [positions[folder] for folder in opened if positions[folder]["below"] > 1]
        self.context.progress(
            sum(each["read"] for each in unfinished), sum(each["size"] for each in unfinished)
        )

    def own_folders(self) -> list[str]:
        ours = (self.context.state.get(PLACES) or {}).values()
        with self.mailbox.session():
            return [
                each.name
                for each in self.mailbox.folders()
                if each.role in (None, "inbox") and each.name not in ours
            ]

    def newest_in(self, folder: str, limit: int) -> list[Item]:
        with self.mailbox.session():
            names = [each.name for each in self.mailbox.folders()]
            parent, _, leaf = folder.rpartition("/")
            name = next(
                (each for each in (folder, self.mailbox.folder_name(parent, leaf)) if each in names), None
            )
            if name is None:
                raise UsageError(f"There is no folder {folder}. The folders are: {', '.join(names[:40])}.")
            status = self.mailbox.open(name)
            letters = self.mailbox.letters(self.mailbox.newest(status.next_uid, limit))
            theirs = [letter for letter in letters if not letter.key.startswith(OWN)]
            return [
                replace(item, location={})
                for item in read_items(self.mailbox, self.context, name, status, theirs)
            ]

    def check(self) -> Iterator[str]:
        with self.mailbox.session():
            for folder in self.config.folders:
                yield f"{folder} holds {self.mailbox.open(folder).size:,} messages."
            special = {each.role: each.name for each in self.mailbox.folders()}
        yield (
            f"Picks moved to {special['junk']} count as irrelevant."
            if "junk" in special
            else "No junk folder was found."
        )

    def _open(self, folder: str) -> Status | None:
        """One missing folder among several is reported, and the others are read."""
        try:
            status = self.mailbox.open(folder)
        except FilterdError as error:
            if isinstance(error, Unavailable) or len(self.config.folders) == 1:
                raise
            self.context.warn(f"folder {folder}", str(error))
            return None
        self.context.warn(f"folder {folder}", None)
        return status

    def _position(self, earlier: dict[str, Any] | None, status: Status) -> dict[str, Any]:
        """`next` and up is new mail; what is under `below` is still to be read as backlog."""
        if earlier and earlier["epoch"] == status.epoch:
            return earlier
        position = {
            "epoch": status.epoch,
            "next": status.next_uid,
            "below": status.next_uid if status.size else 1,
        }
        position |= {"read": 0, "size": status.size}
        now = self.context.now().timestamp()
        if earlier is None:
            return position | {"since": now - _CLOCK_SKEW, "new_from": None}
        # Renumbered. It is all read again, and a message not met before is new unless it is old mail
        # that the first reading had yet to reach.
        first_reading = earlier["below"] > 1 and earlier["new_from"] is None
        new_from = (
            earlier["since"] + _CLOCK_SKEW if first_reading else earlier["new_from"] or earlier["since"]
        )
        return position | {"since": earlier["since"], "new_from": int(new_from)}

    def _new_mail(self, folder: str, status: Status, position: dict[str, Any]) -> Iterator[Item]:
        uids = self.mailbox.uids(position["next"], status.next_uid - 1)
        retries = position.get("retry", {})
        wanted = [*map(int, retries), *uids[:_SLICE]]
        letters = self.mailbox.letters(wanted)
        # Old mail that the user moves into the folder keeps its date of arrival.
        yield from self._items(folder, status, letters, new_from=position["since"])
        position["next"] = uids[_SLICE] if len(uids) > _SLICE else status.next_uid
        if len(uids) > _SLICE:
            self.context.poll_again(timedelta(0))
        failed = [
            uid for uid in set(wanted) - {letter.uid for letter in letters} if self.mailbox.uids(uid, uid)
        ]
        tries = {str(uid): retries.get(str(uid), 0) + 1 for uid in failed}
        position["retry"] = {uid: count for uid, count in tries.items() if count < _MOST_RETRIES}
        if failed or retries:
            trouble = f"The server would not hand over {len(failed)} of the messages in {folder}. They stay where they are."
            self.context.warn(f"fetch {folder}", trouble if failed else None)

    def _backlog(self, folder: str, position: dict[str, Any], cursor: Cursor) -> Iterator[Item]:
        today = self.context.now().date().isoformat()
        spent = cursor["spent"] if cursor.get("day") == today else 0
        if spent >= self.daily_bytes:
            return
        status, before = self.mailbox.open(folder), self.mailbox.downloaded
        if status.epoch != position["epoch"]:
            return
        # Near the end of the budget the slices shrink, so that the last one cannot overshoot by much.
        size = int(max(min(_SLICE, (self.daily_bytes - spent) / 20_000), 1))
        uids = self.mailbox.newest(position["below"], size)
        letters = self.mailbox.letters(uids)[::-1]
        yield from self._items(folder, status, letters, new_from=position["new_from"] or float("inf"))
        position.update(below=uids[-1] if len(uids) == size else 1, read=position["read"] + len(uids))
        cursor.update(day=today, spent=spent + self.mailbox.downloaded - before)
        if any(each["below"] > 1 for name, each in cursor["folders"].items() if name in self.config.folders):
            self.context.poll_again(timedelta(0))

    def _items(self, folder: str, status: Status, letters: list[Letter], new_from: float) -> Iterator[Item]:
        unknown = []
        for letter in (letter for letter in letters if not letter.key.startswith(OWN)):
            if self.context.recall(letter.key):
                yield Item(
                    id=letter.key, private=True, backlog=True, location=location(folder, status, letter)
                )
            else:
                unknown.append(letter)
        for letter, item in zip(
            unknown, read_items(self.mailbox, self.context, folder, status, unknown), strict=True
        ):
            if STAR in letter.flags:
                # A star that was there before any pick says nothing about the pick.
                trail = Trail.load(self.context.state, letter.key)
                trail.marks.setdefault(STAR, 0)
                trail.save(self.context.state, letter.key)
            yield replace(item, backlog=letter.arrived < new_from)
