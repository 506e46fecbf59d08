"""What one feed app sees of the picks, and what its reading and starring mean."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from filterd.api import Pick, UsageError
from filterd.engine.cycle.record import Record, Report
from filterd.engine.hosting.picks import Picks
from filterd.model import Interest
from filterd.store.database import PassingStoreError
from filterd.store.store import Store
from filterd.store.streams import NO_INTEREST, Stream, StreamEntry, Streams

__all__ = ["NO_INTEREST", "Article", "Stream", "Syncing"]

_ORIGIN = "app"
_LOADED_AT_ONCE = 200


@dataclass(frozen=True)
class Article:
    entry: StreamEntry
    pick: Pick
    subscription: str


class Syncing:
    def __init__(self, store: Store, picks: Picks, record: Record, *, mail: bool) -> None:
        self._store = store
        self._picks = picks
        self._record = record
        self._streams = Streams(store, mail=mail)
        self.numbers = self._streams.numbers
        self.unread = self._streams.unread

    def subscriptions(self) -> dict[int, str]:
        """Titles by number. Apps drop an item that has no subscription, so saved items may need one of their own."""
        names = self._store.interests.names()
        return self._titles(names) if self._streams.any_without_interest() else names

    def articles(self, numbers: Sequence[int]) -> Iterator[Article]:
        """Read a few at a time. Those that have left the streams are passed over."""
        self._require_issued(numbers)
        return self._articles(list(dict.fromkeys(numbers)))

    def edit(self, numbers: Sequence[int], *, read: bool | None, starred: bool | None) -> None:
        """Items that have been pruned are passed over, or the app would send them again for ever."""
        self._require_issued(numbers)
        items = self._streams.visible(numbers)
        reports = self._stars(items) if starred else []
        if starred is False:
            reports += [Report(item, "withdraw", _ORIGIN) for item in items]
            reports += [Report(item, "unsave") for item in items]
        if read is not None:
            reports += [Report(item, "read" if read else "unread") for item in items]
        self._record.report(reports)
        if starred and (unsaved := set(items) - self._store.states.saved_items()):
            # They were unsaved elsewhere while their judgment stood, so the star made no new one.
            self._record.report([Report(item, "save") for item in unsaved])

    def clear(self, stream: Stream) -> None:
        """Mark all as read."""
        if not stream.read:
            self._record.report([Report(item, "clear") for item in self.numbers(replace(stream, read=False))])

    def _stars(self, items: Sequence[int]) -> list[Report]:
        """A star is for the interest under which the app shows the item."""
        interests = self._interests()
        shown_under = {
            item: interests.get(entry.interest) for item, entry in self._streams.entries(items).items()
        }
        return [Report(item, "relevant", _ORIGIN, shown_under.get(item)) for item in items]

    def _articles(self, numbers: Sequence[int]) -> Iterator[Article]:
        interests = self._interests()
        titles = self._titles({number: interest.name for number, interest in interests.items()})
        for start in range(0, len(numbers), _LOADED_AT_ONCE):
            part = numbers[start : start + _LOADED_AT_ONCE]
            entries = self._streams.entries(part)
            items = self._store.items.many(entries)
            for entry in (entries[number] for number in part if number in items):
                if entry.interest in titles:
                    pickers = [interests[entry.interest]] if entry.picked else []
                    pick = self._picks.make(items[entry.item], pickers, entry.probability)
                    pick = replace(pick, picked=datetime.fromtimestamp(entry.entered, UTC))
                    yield Article(entry, pick, titles[entry.interest])
            if fetched := [Report(entry.item, "show") for entry in entries.values() if not entry.shown]:
                with suppress(PassingStoreError):
                    self._record.report(fetched)

    def _interests(self) -> dict[int, Interest]:
        return {interest.id: interest for interest in self._store.interests.all()}

    def _titles(self, names: Mapping[int, str]) -> dict[int, str]:
        return {**names, NO_INTEREST: "(saved)"}

    def _require_issued(self, numbers: Sequence[int]) -> None:
        last = self._streams.last_issued()
        if unknown := [number for number in numbers if not 0 < number <= last]:
            raise UsageError(f"There has never been an item {unknown[0]}.")
