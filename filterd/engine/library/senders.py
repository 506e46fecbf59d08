"""Who fills the inbox, and what became of their mail."""

from datetime import timedelta

from filterd.api import UsageError
from filterd.engine.plugins.guards import Guards
from filterd.model import Clock, Stored
from filterd.store.senders import BulkSender
from filterd.store.store import Store


class Senders:
    def __init__(self, store: Store, clock: Clock, guards: Guards) -> None:
        self._store = store
        self._clock = clock
        self._guards = guards

    def bulk(self, since: timedelta) -> list[BulkSender]:
        return self._store.senders.bulk(self._clock() - since.total_seconds())

    def stop_keeping(self, address: str) -> None:
        """For a sender that stays in the inbox because a message of theirs was taken back from Later."""
        if not self._store.senders.stop_keeping(address.encode(errors="replace").decode().strip(" <>")):
            raise UsageError(f"You have not taken mail of {address} back from Later.")

    def whereabouts(self, stored: Stored) -> tuple[str | None, str | None]:
        """The guard that keeps a message in the inbox, or else the folder that filterd moved it to."""
        for delivery in self._store.deliveries.of_item(stored.id):
            if delivery.state == "done" and delivery.journal.get("action") == "move":
                return None, delivery.journal.get("to")
        guard = self._guards.holding(stored) if self._guards.are_needed(stored) else None
        return guard and guard.reason, None
