"""What one feed app sees of the picks, and what its reading and starring mean."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from filterd.api import Pick, UsageError
from filterd.engine.feedback.recorder import Recorder, Report
from filterd.engine.plugins.picks import Picks
from filterd.engine.scoring.revising import Revising
from filterd.model import Interest
from filterd.store.database import PassingStoreError
from filterd.store.store import Store
from filterd.store.streams import NO_INTEREST, Place, Stream, StreamEntry, Streams

__all__ = ["NO_INTEREST", "Article", "Place", "Stream", "Syncing"]

_ORIGIN = "app"
_OTHERS = "(saved)"
_LOADED_AT_ONCE = 200


@dataclass(frozen=True)
class Article:
    entry: StreamEntry
    pick: Pick
    subscription: str


class Syncing:
    def __init__(
        self, store: Store, picks: Picks, recorder: Recorder, revising: Revising, *, mail: bool
    ) -> None:
        revising.follow()
        self._store = store
        self._picks = picks
        self._recorder = recorder
        self._streams = Streams(store, mail=mail)
        self.places = self._streams.places
        self.unread = self._streams.unread

    def subscriptions(self) -> dict[int, str]:
        """Titles by number. Apps drop an item that has no subscription, so saved items may need one of their own."""
        names = self._store.interests.names()
        return names | {NO_INTEREST: _OTHERS} if self._streams.any_without_interest() else names

    def articles(self, numbers: Sequence[int]) -> Iterator[Article]:
        """Read a few at a time. Those that have left the streams are passed over."""
        self._require_issued(numbers)
        return self._articles(list(dict.fromkeys(numbers)))

    def edit(self, numbers: Sequence[int], *, read: bool | None, starred: bool | None) -> None:
        """Items that have been pruned are passed over, or the app would send them again for ever."""
        self._require_issued(numbers)
        items = self._streams.visible(numbers)
        # At each sync, Read You stars again whatever has lost its star. That must not beat a rejection.
        stars = sorted(set(items) - self._streams.overturned(items)) if starred else []
        reports = self._stars(stars)
        if starred is False:
            reports += [Report(item, "withdraw", _ORIGIN) for item in items]
            reports += [Report(item, "unsave") for item in items]
        if read is not None:
            reports += [Report(item, "read" if read else "unread") for item in items]
        self._recorder.report(reports)
        if stars and (unsaved := set(stars) - self._store.states.saved_items()):
            # They were unsaved elsewhere while their judgment stood, so the star made no new one.
            self._recorder.report([Report(item, "save") for item in unsaved])

    def clear(self, stream: Stream) -> None:
        """Mark all as read."""
        if not stream.read:
            self._recorder.report(
                [Report(item, "clear") for _, item in self.places(replace(stream, read=False))]
            )

    def _stars(self, items: Sequence[int]) -> list[Report]:
        """A star is for the interest under which the app shows the item."""
        interests = self._interests()
        shown_under = {
            item: interests.get(entry.interest) for item, entry in self._streams.entries(items).items()
        }
        return [Report(item, "relevant", _ORIGIN, shown_under.get(item)) for item in items]

    def _articles(self, numbers: Sequence[int]) -> Iterator[Article]:
        interests = self._interests()
        for start in range(0, len(numbers), _LOADED_AT_ONCE):
            part = numbers[start : start + _LOADED_AT_ONCE]
            entries = self._streams.entries(part)
            items = self._store.items.many(entries)
            decisions = {(each.item, each.interest): each for each in self._store.decisions.of_items(items)}
            repeated = self._streams.repeated(stored.story for stored in items.values())
            for stored in filter(None, map(items.get, part)):
                entry = entries[stored.id]
                own = decisions.get((entry.item, entry.interest)) if entry.picked else None
                interest = interests.get(entry.interest)
                pick = self._picks.to_show(
                    stored, interest, own, entry.entered, repeated=stored.story in repeated
                )
                yield Article(entry, pick, interest.name if interest else _OTHERS)
            if fetched := [Report(entry.item, "show") for entry in entries.values() if not entry.shown]:
                with suppress(PassingStoreError):
                    self._recorder.report(fetched)

    def _interests(self) -> dict[int, Interest]:
        return {interest.id: interest for interest in self._store.interests.all()}

    def _require_issued(self, numbers: Sequence[int]) -> None:
        last = self._streams.last_issued()
        if unknown := [number for number in numbers if not 0 < number <= last]:
            raise UsageError(f"There has never been an item {unknown[0]}.")
