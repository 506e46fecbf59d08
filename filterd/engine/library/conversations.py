"""A thread as one text, and following or muting it."""

from dataclasses import dataclass

from filterd.api import UsageError
from filterd.engine.catalog import Catalog
from filterd.engine.delivery.sorting import sort_thread
from filterd.engine.feedback.recorder import Recorder
from filterd.engine.scoring.revising import Revising
from filterd.model import Stored
from filterd.store.store import Store
from filterd.store.threads import Wish


@dataclass(frozen=True)
class Conversation:
    messages: list[Stored]
    """Oldest first."""
    new: set[int]
    """Those that the user has neither opened nor cleared, here or in a mail app."""
    wish: Wish | None
    said: str
    """What becomes of its replies, as a sentence. Empty if each is scored like any message."""


@dataclass
class Conversations:
    _store: Store
    _catalog: Catalog
    _recorder: Recorder
    _revising: Revising

    def of(self, stored: Stored) -> Conversation | None:
        """None for an item that is no message."""
        return None if stored.thread is None else self._conversation(stored.thread)

    def wished(self) -> list[Conversation]:
        """Those that are followed or muted outright, and still have a stored message."""
        return [each for each in map(self._conversation, self._store.threads.wishes()) if each.messages]

    def wish(self, number: int | str, wish: Wish | None, interest: str | None = None) -> Conversation:
        """Follow or mute the item's thread, or end that. It teaches nothing."""
        store, stored = self._store, self._catalog.item(number)
        if stored.thread is None:
            raise UsageError(f"Item {stored.id} is no message, so it has no thread.")
        picker = self._catalog.interest(interest) if interest else None
        if wish == "follow" and not picker:
            picker = self._recorder.interests_for([stored]).get(stored.id)
        with store.transaction():
            store.threads.wish(stored.thread, wish)
            if picker:
                store.threads.follow_for(stored.thread, picker.id)
        self._revising.follow()
        with store.transaction():
            sort_thread(store, stored.thread)
        return self._conversation(stored.thread)

    def _conversation(self, thread: int) -> Conversation:
        store = self._store
        numbers = list(store.threads.members(thread))
        items, standing, names = (
            store.items.many(numbers),
            store.threads.standing(thread),
            store.interests.names(),
        )
        read = {number for number, state in store.states.of(numbers).items() if state.opened or state.cleared}
        read |= {
            number for number in numbers if (header := store.senders.header(number)) and header.envelope.seen
        }
        followed, rejected = (
            ", ".join(names[number] for number in interests)
            for interests in (standing.followed, sorted(standing.rejected))
        )
        if standing.wish == "mute":
            said = "Muted: its replies are not picked."
        elif standing.wish or followed:
            cause = "" if standing.wish else ", since you starred, judged or posted in it"
            said = f"Followed{cause}: its replies {f'are picked for {followed}' if followed else 'stay in the inbox'}."
        else:
            said = rejected and f"Rejected: its replies are not picked for {rejected}."
        messages = [items[number] for number in numbers if number in items]
        return Conversation(messages, items.keys() - read, standing.wish, said)
