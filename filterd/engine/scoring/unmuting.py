"""Ends mutes, and has what they hid decided on."""

from contextlib import suppress

from filterd.engine.scoring import GetScoring
from filterd.engine.scoring.errors import FitError
from filterd.model import DAY, INBOX_DAYS, Clock, Mute, Search
from filterd.store.database import PassingStoreError
from filterd.store.store import Store


class Unmuting:
    def __init__(self, store: Store, clock: Clock, scoring: GetScoring) -> None:
        self._store = store
        self._clock = clock
        self._scoring = scoring

    def left(self, mute: Mute) -> float | None:
        """In seconds. Only time that has surely passed counts."""
        if not mute.seconds:
            return mute.seconds
        return min(max(self._clock.in_the_past(mute.added) - self._clock.ago(mute.seconds), 0), mute.seconds)

    def expire(self) -> None:
        """Finish with those that were removed or have run out. What fails is tried again at the next call."""
        store = self._store
        for mute in store.mutes.all():
            with suppress(PassingStoreError, FitError):
                if mute.seconds:
                    # Until a step of the clock is noted, the time since counts on both sides of it.
                    self._clock.note()
                if self.left(mute) == 0:
                    store.mutes.end(mute.id)
                    matching = store.search.numbers(Search(query=mute.query), after=mute.after)
                    if hidden := store.mutes.arrived_since(matching, self._clock.ago(INBOX_DAYS * DAY)):
                        self._scoring().backlog.pick_late(hidden)
                    store.mutes.drop(mute.id)
