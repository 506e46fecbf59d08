"""Reads a reader's entries, and what the user does with them.

Each poll lists the starred, the unread and the newest entries. What changed in the first two lists is feedback, and
what the host has not seen in the last two is fetched. No request names a time: Miniflux would compare it with the
date of publication, and so hide an entry that arrives late.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import Self

from pydantic import Field, model_validator

from filterd.api import RESTORED, Config, ConfigPath, Context, Cursor, Feedback, Gesture, Item, Source
from filterd_plugins.greader.client import AT_ONCE, EVERYTHING, READ, STARRED, Client
from filterd_plugins.greader.entries import Entry

_FIRST_PAGE = 1000
# These keep one call within the host's limits. The rest follows at once.
_MOST_FETCHED, _MOST_STARS, _MOST_GESTURES = 5000, 500, 4000
_MOST_KEPT = 5000


class ReaderConfig(Config):
    url: str = Field(pattern=r"^https?://\S+$")
    """The address of FreshRSS, Miniflux or another server of the Google Reader API."""
    user: str
    password_command: str | None = None
    password_file: ConfigPath | None = None
    password_credential: str | None = None
    backlog: int = Field(default=20_000, ge=_FIRST_PAGE)
    """How far back to read, in entries. Starred ones are read whatever their age."""

    @model_validator(mode="after")
    def _one_password(self) -> Self:
        ways = "password_command", "password_file", "password_credential"
        if sum(getattr(self, way) is not None for way in ways) != 1:
            raise ValueError(f"set exactly one of {', '.join(ways)}")
        return self


class ReaderSource(Source[ReaderConfig]):
    """Entries of FreshRSS or Miniflux, with your stars and what you read there.

    Its state holds lists of IDs:

    starred, unread: as far as they have been reported.
    old stars, to clear: what is still to be reported.
    marking: filterd has asked for these to be marked read, and has no answer yet.
    kept: the user marked these unread again.
    """

    def __init__(self, config: ReaderConfig, context: Context) -> None:
        super().__init__(config, context)
        self.client = Client(config.url, config.user, context)
        self._listed_unread: list[str] | None = None
        """Handed from `feedback` to the `fetch` that follows it."""

    def check(self) -> Iterator[str]:
        feeds, stars = self.client.subscriptions(), self.client.ids(STARRED)
        yield f"Logged in as {self.config.user}. Feeds: {len(feeds)}. Starred entries: {len(stars)}."
        if self.config.url.startswith("http:"):
            yield "The address is plain http, so any network on the way can read the password."

    def fetch(self, cursor: Cursor) -> Iterator[Item]:
        unread, self._listed_unread = self._listed_unread, None
        wanted = self._unseen(self.client.ids(EVERYTHING, xt=READ) if unread is None else unread)
        started = cursor.setdefault("started", self.client.server_time)
        # Of the second in which filterd started, only what it did not find at first is new.
        new_from = 1000 * (started if cursor.get("caught up") else started + 1)
        feeds, fetched, self.client.fault = self.client.subscriptions() if wanted else {}, 0, None
        for start in range(0, min(len(wanted), _MOST_FETCHED), AT_ONCE):
            entries = self.client.entries(wanted[start : start + AT_ONCE]).values()
            new = {
                each.id
                for each in entries
                if (each.arrived_ms >= new_from if each.arrived_ms else cursor.get("caught up"))
            }
            if new:
                # Each began unread, so that one that the user was quicker to read is reported too.
                self._note("unread", self.noted("unread") | new)
            self._clear_later(each for each in entries if each.id not in new)
            fetched += len(entries)
            for each in entries:
                yield each.as_item(feeds, backlog=each.id not in new or each.is_read)
        self.context.warn("malformed", self.client.fault)
        if fetched and len(wanted) > _MOST_FETCHED:
            cursor["fetched"] = cursor.get("fetched", 0) + fetched
            self.context.progress(cursor["fetched"], cursor["fetched"] + len(wanted) - fetched)
            self._go_on()
        else:
            self.context.progress(0, 0)
            cursor.update({"caught up": True, "fetched": 0})

    def _unseen(self, unread: list[str]) -> list[str]:
        """Oldest first, so that after a crash the list's head still leads to all that is missing."""
        newest: list[str] = []
        for page in self.client.pages(EVERYTHING, first=_FIRST_PAGE):
            newest += page
            if len(newest) >= self.config.backlog or not self.context.unseen(page):
                break
        return self.context.unseen([*newest[: self.config.backlog], *unread[: self.config.backlog]])[::-1]

    def feedback(self) -> Iterator[Feedback | Gesture]:
        state = self.context.state
        starred = set(self.client.ids(STARRED))
        self._listed_unread = self.client.ids(EVERYTHING, xt=READ)
        if state.get("starred") is None:
            state.update({"starred": [], "old stars": list(starred), "unread": self._listed_unread})
        if state.get(RESTORED):
            # filterd may have marked entries since the backup, and no longer knows which.
            state.update({"unread": self._listed_unread, RESTORED: None})
        # A star clears its item, so it comes last: an entry may be starred and unread.
        yield from self._reading(set(self._listed_unread))
        yield from self._stars(starred)

    def _stars(self, starred: set[str]) -> Iterator[Feedback | Gesture]:
        known, old = self.noted("starred"), self.noted("old stars")
        added, missing = sorted(starred - known, key=int), sorted(known - starred, key=int)
        if max(len(added), len(missing)) > _MOST_STARS:
            added, missing = added[:_MOST_STARS], missing[:_MOST_STARS]
            self._go_on()
        # An entry also leaves the list when it is purged, or is skipped between two pages.
        entries = self.client.entries([*added, *missing])
        feeds = self.client.subscriptions() if added else {}
        for entry in entries.values():
            if entry.id in starred:
                item = entry.as_item(feeds, backlog=True)
                if entry.id in old:
                    yield Gesture(item=item, kind="save")
                else:
                    yield Feedback(item=item, relevant=True, origin="star")
            elif entry.is_starred:
                missing.remove(entry.id)
            else:
                yield Feedback(item=entry.id, relevant=None, origin="star")
                yield Gesture(item=entry.id, kind="unsave")
        self._clear_later(each for each in entries.values() if each.id in old)
        self._note("starred", known.union(added).difference(missing))
        self._note("old stars", old.difference(added))

    def _reading(self, unread: set[str]) -> Iterator[Gesture]:
        known, marking, to_clear = self.noted("unread"), self.noted("marking"), self.noted("to clear")
        gone, back = self._stored(known - unread - marking), self._stored(unread - known)[-_MOST_GESTURES:]
        if len(gone) > AT_ONCE:
            # Nobody opened so many, so they need no closer look.
            to_clear.update(gone)
        else:
            for entry in self.client.entries(gone).values():
                if entry.is_read:
                    yield Gesture(item=entry.id, kind="read")
                else:
                    unread.add(entry.id)
        yield from (Gesture(item=each, kind="unread") for each in back)
        clearing = sorted(to_clear - unread)
        yield from (Gesture(item=each, kind="clear") for each in clearing[:_MOST_GESTURES])
        if len(clearing) > _MOST_GESTURES:
            self._go_on()
        self._note("to clear", clearing[_MOST_GESTURES:])
        self._note("marking", marking & unread)
        self._note("kept", sorted(self.noted("kept").union(back) & unread, key=int)[-_MOST_KEPT:])
        self._note("unread", unread)

    def _clear_later(self, old: Iterable[Entry]) -> None:
        """Of an old entry that is read, nobody knows whether it was opened: only that the user is done with it."""
        if read := {each.id for each in old if each.is_read}:
            self._note("to clear", self.noted("to clear") | read)
            self._go_on()

    def mark(self, ids: Sequence[str], *, read: bool) -> None:
        """As filterd's own doing, which is never reported as the user's."""
        if read:
            self._note("marking", self.noted("marking").union(ids))
        self.client.tag(ids, READ, on=read)
        unread = self.noted("unread")
        self._note("unread", unread.difference(ids) if read else unread.union(ids))
        self._note("marking", self.noted("marking").difference(ids))

    def noted(self, key: str) -> set[str]:
        return set(self.context.state.get(key) or ())

    def _note(self, key: str, ids: Iterable[str]) -> None:
        if (now := set(ids)) != self.noted(key):
            self.context.state.set(key, list(now))

    def _stored(self, ids: set[str]) -> list[str]:
        return sorted(ids.difference(self.context.unseen(ids)), key=int)

    def _go_on(self) -> None:
        self.context.poll_again(timedelta(0))
