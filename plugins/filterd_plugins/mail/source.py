"""Reads new mail first, and then a slice of the backlog."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from typing import Any, TypeVar

from filterd.api import Config, Context, Cursor, Feedback, Gesture, Item, Sent, Source, Survey, UsageError
from filterd.kit.envelopes import envelope, mailbox_of
from filterd_plugins.mail.dating import server_time
from filterd_plugins.mail.folders import PLACES
from filterd_plugins.mail.keywords import meanings
from filterd_plugins.mail.later import LATER
from filterd_plugins.mail.letters import location, read_items
from filterd_plugins.mail.mailbox import OWN, STAR, FolderState, Mailbox, Refused
from filterd_plugins.mail.pace import Pace
from filterd_plugins.mail.scanning import MOST_ARRIVALS, Scan
from filterd_plugins.mail.sent import OWN_ADDRESSES, SentMail
from filterd_plugins.mail.trail import Trail
from filterd_plugins.mail.watching import Watcher

_SLICE = 200
_POLL = timedelta(minutes=1)
_CLOCK_SKEW = 60


class MailConfig(Config):
    folders: tuple[str, ...] = ("INBOX",)
    """The folders to read. Stars and moves count in every folder."""
    relevant_keywords: tuple[str, ...] = ("filterd-yes",)
    irrelevant_keywords: tuple[str, ...] = ("filterd-no",)
    addresses: tuple[str, ...] = ()
    """Your own addresses, besides those that your sent mail shows. They tell which mail names you."""


MailConfigT = TypeVar("MailConfigT", bound=MailConfig)


class MailSource(Source[MailConfigT]):
    daily_bytes = float("inf")
    """How much backlog may be downloaded in a day."""

    def __init__(self, config: MailConfigT, context: Context, mailbox: Mailbox) -> None:
        super().__init__(config, context)
        self.mailbox = mailbox
        self._pace = Pace()
        self._watched: dict[str, Scan] = {}
        """How far the last `feedback` came in each folder. Later mail waits: where it came from is not known yet."""

    @property
    def addresses(self) -> set[str]:
        return {
            address.lower()
            for address in (*self.config.addresses, *(self.context.state.get(OWN_ADDRESSES) or ()))
        }

    def close(self) -> None:
        self.mailbox.close()

    def feedback(self) -> Iterator[Feedback | Gesture | Sent | Survey]:
        config = self.config
        keywords = meanings(config.relevant_keywords, config.irrelevant_keywords, self.context.interests())
        with self.mailbox.session():
            watcher = Watcher(self.mailbox, self.context, keywords, config.folders, self._pace)
            sent = SentMail(self.mailbox, self.context, self.addresses)
            yield from watcher.feedback()
            yield from sent.read(watcher.users_folders)
            yield replace(
                watcher.survey(sent_is_read=sent.is_read), addresses=list(map(mailbox_of, self.addresses))
            )
            self._watched.update(watcher.scans)

    def fetch(self, cursor: Cursor) -> Iterator[Item]:
        self.context.poll_again(_POLL)
        positions = cursor.setdefault("folders", {})
        opened = []
        with self.mailbox.session():
            for folder in self.config.folders:
                with self._setting_aside(folder):
                    if folder not in positions:
                        now = server_time(self.mailbox, folder, self.context.now().timestamp())
                        positions[folder] = _start(self.mailbox.open(folder)) | {"since": now - _CLOCK_SKEW}
                    yield from self._new_mail(folder, positions[folder])
                    opened.append(folder)
            for folder in (folder for folder in opened if positions[folder]["below"] > 1):
                with self._setting_aside(folder):
                    if (yield from self._backlog(folder, positions[folder], cursor)):
                        break
        for folder in opened:
            count = sum(len(positions[folder].get(name, ())) for name in ("retry", "retry_old", "stuck"))
            trouble = (
                f"The server would not hand over {count} of the messages in {folder}. filterd keeps asking."
            )
            self.context.warn(f"fetch {folder}", trouble if count else None)
        unfinished = [positions[folder] for folder in opened if positions[folder]["below"] > 1]
        self.context.progress(
            sum(each["read"] for each in unfinished), sum(each["size"] for each in unfinished)
        )

    def own_folders(self) -> list[str]:
        ours = *(self.context.state.get(PLACES) or {}).values(), self.context.state.get(LATER)
        with self.mailbox.session():
            return [
                each.name
                for each in self.mailbox.folders()
                if each.role in (None, "inbox") and each.name not in ours
            ]

    def newest_in(self, folder: str, limit: int) -> list[Item]:
        """The name "flagged" stands for the starred mail of all folders, unless a folder has it."""
        with self.mailbox.session():
            folders = self.mailbox.folders()
            names = [each.name for each in folders]
            parent, _, leaf = folder.rpartition("/")
            for name in (folder, self.mailbox.folder_name(parent, leaf or "_")):
                if name in names:
                    return self._examples(name, limit, starred=False)
            if folder.lower() != "flagged":
                raise UsageError(f"There is no folder {folder}. The folders are: {', '.join(names[:40])}.")
            starred: dict[str, Item] = {}
            for each in folders:
                if each.role in (None, "inbox", "archive", "all"):
                    try:
                        starred |= {item.id: item for item in self._examples(each.name, limit, starred=True)}
                    except Refused as refusal:
                        if refusal.kind != "gone":
                            raise
        by_age = sorted(
            starred.values(), key=lambda item: item.published.timestamp() if item.published else 0
        )
        return by_age[-limit:]

    def _examples(self, folder: str, limit: int, *, starred: bool) -> list[Item]:
        status = self.mailbox.open(folder)
        uids = (
            self.mailbox.with_flag(STAR)[-limit:] if starred else self.mailbox.newest(status.next_uid, limit)
        )
        letters, withheld = self.mailbox.fetch(uids)
        if withheld and not letters:
            raise Refused(f"The server would not hand over the messages in {folder}.", "later")
        theirs = [letter for letter in letters if not letter.key.startswith(OWN)]
        return [
            replace(item, location={})
            for _, item in read_items(self.mailbox, self.context, folder, status, theirs)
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

    @contextmanager
    def _setting_aside(self, folder: str) -> Iterator[None]:
        """One folder among several that cannot be read is reported, and the others are read."""
        try:
            yield
        except Refused as refusal:
            if len(self.config.folders) == 1:
                raise
            self.context.warn(f"folder {folder}", str(refusal))
        else:
            self.context.warn(f"folder {folder}", None)

    def _new_mail(self, folder: str, position: dict[str, Any]) -> Iterator[Item]:
        status = self.mailbox.open(folder)
        if status.epoch != position["epoch"]:
            position.update(_renumbered(position, status))
        scan = self._watched.pop(folder, Scan())
        epoch, end = scan.reached or (None, 0)
        if epoch == status.epoch:
            end = max(end, position["next"])
        else:
            scan, end = Scan(), status.next_uid
        uids = self.mailbox.uids(position["next"], end - 1)
        some, rest = uids[:MOST_ARRIVALS], uids[MOST_ARRIVALS:]
        # Old mail that the user moves into the folder keeps its date of arrival.
        withheld = yield from self._items(folder, status, some, position["since"], scan)
        retries = {"retry": position["since"], "retry_old": position["new_from"] or float("inf")}
        for name, new_from in retries.items():
            waiting = [int(uid) for uid in position.get(name, ())]
            still = yield from self._items(folder, status, waiting[:_SLICE], new_from, scan)
            position[name] = waiting[_SLICE:] + still
            if len(waiting) > _SLICE > len(still):
                self.context.poll_again(timedelta(0))
        position["retry"] = list(dict.fromkeys(position["retry"] + withheld))
        position["next"] = rest[0] if rest else end
        if (rest and len(withheld) < len(some)) or end < status.next_uid:
            self.context.poll_again(timedelta(0))

    def _backlog(self, folder: str, position: dict[str, Any], cursor: Cursor) -> Generator[Item, None, bool]:
        """Reads one slice. False if the server would hand over none of it."""
        today = self.context.now().date().isoformat()
        spent = cursor["spent"] if cursor.get("day") == today else 0
        if spent >= self.daily_bytes:
            return True
        status, before = self.mailbox.open(folder), self.mailbox.downloaded
        if status.epoch != position["epoch"]:
            return True
        # Near the end of the budget the slices shrink, so that the last one cannot overshoot by much.
        size = int(max(min(_SLICE, (self.daily_bytes - spent) / 20_000), 1))
        uids = self.mailbox.newest(position["below"], size)
        withheld = yield from self._items(folder, status, uids, position["new_from"] or float("inf"), Scan())
        cursor.update(day=today, spent=spent + self.mailbox.downloaded - before)
        position["stuck"] = withheld if len(withheld) == len(uids) > 1 else []
        if position["stuck"]:
            return False
        position.update(below=uids[-1] if len(uids) == size else 1, read=position["read"] + len(uids))
        position["retry_old"] += withheld
        unread = any(
            each["below"] > 1 for name, each in cursor["folders"].items() if name in self.config.folders
        )
        if unread and len(withheld) < size:
            self.context.poll_again(timedelta(0))
        return True

    def _items(
        self, folder: str, status: FolderState, uids: list[int], new_from: float, scan: Scan
    ) -> Generator[Item, None, list[int]]:
        """In the order of the UIDs. Returns those that the server withheld, now or from the `scan`.

        A letter that the scan has fetched is not fetched again.
        """
        in_hand = {each.letter.uid: each.letter for each in scan.changes if each.letter}
        letters, withheld = self.mailbox.fetch(sorted({*uids}.difference(in_hand, scan.unserved)))
        in_hand |= {letter.uid: letter for letter in letters}
        withheld += [uid for uid in uids if uid in scan.unserved and uid not in in_hand]
        unknown, own = {}, self.addresses
        for letter in filter(None, map(in_hand.get, uids)):
            if letter.key.startswith(OWN):
                continue
            if self.context.recall(letter.key):
                yield Item(
                    id=letter.key,
                    private=True,
                    backlog=True,
                    location=location(folder, status, letter),
                    envelope=envelope(letter.message, own, letter.thread, letter.header + letter.start),
                )
            else:
                unknown[letter.uid] = letter
        for letter, item in read_items(
            self.mailbox, self.context, folder, status, [*unknown.values()], whole=True, own=own
        ):
            del unknown[letter.uid]
            if STAR in letter.flags:
                # A star that was there before any pick says nothing about the pick.
                with Trail.editing(self.context.state, letter.key) as trail:
                    trail.marks.setdefault(STAR, 0)
            yield replace(item, backlog=letter.arrived < new_from)
        return [*withheld, *unknown]


def _start(status: FolderState) -> dict[str, Any]:
    """A folder's position.

    `next` and up is new mail, and what is under `below` is still to be read as backlog. `retry` and `retry_old`
    are the UIDs of either kind that the server has withheld, and `stuck` a slice of which it withheld all.
    """
    uids = {"epoch": status.epoch, "next": status.next_uid, "below": status.next_uid if status.size else 1}
    return uids | {
        "read": 0,
        "size": status.size,
        "new_from": None,
        "retry": [],
        "retry_old": [],
        "stuck": [],
    }


def _renumbered(earlier: dict[str, Any], status: FolderState) -> dict[str, Any]:
    """It is all read again. A message not met before is new, unless the first reading had yet to reach it."""
    first_reading = earlier["below"] > 1 and earlier["new_from"] is None
    new_from = earlier["since"] + _CLOCK_SKEW if first_reading else earlier["new_from"] or earlier["since"]
    return _start(status) | {"new_from": int(new_from)}
