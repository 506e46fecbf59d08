"""The deliveries that no pick asks for: mail that goes to Later, and the rest of a thread that was moved.

A delivery with no interest is for Later. A thread's home is the interest whose folder a sink has moved it to.
A message's place is given by the first of the `LINES` that fits it.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from filterd.engine.plugins.choices import choice_for
from filterd.engine.plugins.configuration import account_of
from filterd.model import Delivery, Endpoint, Stored
from filterd.store.store import Store
from filterd.system.config import SinkSection

LINES = {
    1: "A message that a guard holds stays in the inbox.",
    2: 'With mail = "move", a pick that reaches move_above goes to its interest\'s folder, with its thread.',
    3: "Mail of a sender that you sent to Later, or of a thread that you rejected or muted, goes to Later.",
    4: "Any other pick stays in the inbox, with its thread.",
    5: "All other list and bulk mail goes to Later.",
}
EARLIER = "earlier"
"""In a journal: the journal of the move that took the message to Later."""


def has_later(section: SinkSection) -> bool:
    return bool(account_of(section) and section.plugin_options.get("rest"))


def offer_rest(
    store: Store, sinks: Mapping[str, SinkSection], source: Endpoint, messages: Sequence[int], now: float
) -> None:
    """For new messages, after their picks have been offered."""
    for sink in store.endpoints.configured("sink") if messages else ():
        if sink.name not in sinks or account_of(sinks[sink.name]) != source.name:
            continue
        for number, thread, is_rest in store.senders.undelivered(sink.id, messages):
            if (is_rest and has_later(sinks[sink.name])) or _home(store, sink.id, thread):
                store.deliveries.add(sink.id, number, [], 0, now)


def unwanted(store: Store, sink: int, stored: Sequence[int], picked: Set[int]) -> list[int]:
    """What goes to Later of these old messages and their threads, if those are to be picked."""
    wanted = set(store.threads.with_members(picked))
    return [
        number
        for number, thread, is_rest in store.senders.undelivered(sink, store.threads.with_members(stored))
        if is_rest and number not in wanted and not is_wanted(store, number, thread)
    ]


def with_thread(store: Store, stored: Stored, delivery: Delivery) -> Delivery | None:
    """A delivery that has not begun, bound for wherever its thread is. None if that is the inbox."""
    if stored.thread is None:
        return delivery
    if home := _home(store, delivery.sink, stored.thread):
        interests = list(dict.fromkeys([home.interests[0], *delivery.interests]))
        delivery = replace(
            delivery, interests=interests, probability=max(delivery.probability, home.probability)
        )
        store.deliveries.redirect(delivery)
    elif not delivery.interests and is_wanted(store, stored.id, stored.thread):
        return None
    return delivery


def gather_thread(store: Store, stored: Stored, delivery: Delivery, now: float) -> None:
    """Once a sink has dealt with a message, the rest of the thread joins it, there or in the inbox."""
    if stored.thread is None:
        return
    if not delivery.interests:
        if stored.item.backlog and _has_moved(delivery):
            # Its replies stayed in the inbox with it. Any that another guard holds will stay again.
            for other in store.deliveries.of_thread(delivery.sink, stored.thread):
                if has_stayed(other) and not other.interests:
                    store.deliveries.redirect(replace(other, state="pending"))
        return
    home = _home(store, delivery.sink, stored.thread)
    others = {each.item: each for each in store.deliveries.of_thread(delivery.sink, stored.thread)}
    if home is None and has_stayed(delivery) and _is_sent_to_later(store, stored.id, stored.thread):
        store.deliveries.redirect(replace(delivery, interests=[], state="pending"))
    elif home is None:
        _sort_again(store, stored.thread, others.values(), refused=False)
    # Only the first move gathers. Replies that come later find the home by themselves.
    if home is None or home.id != delivery.id:
        return

    def send_along(other: Delivery, journal: dict[str, Any]) -> None:
        bound = replace(other, interests=home.interests[:1], probability=home.probability)
        store.deliveries.redirect(replace(bound, state="pending", journal=journal))

    for number, backlog in store.threads.members(stored.thread).items():
        if (known := others.get(number)) is None:
            if stored.item.backlog or not backlog:
                store.deliveries.add(delivery.sink, number, home.interests[:1], home.probability, now)
        elif _has_moved(known) and not known.interests:
            send_along(known, {EARLIER: known.journal})
        elif has_stayed(known) or (known.state == "retracted" and not known.interests):
            send_along(known, {})


def sort_thread(store: Store, thread: int) -> None:
    """After the user has judged, followed or muted it, or taken that back."""
    for sink in store.endpoints.configured("sink"):
        if _home(store, sink.id, thread) is None:
            _sort_again(
                store, thread, store.deliveries.of_thread(sink.id, thread), refused=is_refused(store, thread)
            )


def _sort_again(store: Store, thread: int, deliveries: Iterable[Delivery], *, refused: bool) -> None:
    """What is wanted comes back from Later, and what has been refused gets another chance to go there."""
    for each in deliveries:
        if not each.interests and _has_moved(each):
            if is_wanted(store, each.item, thread):
                store.deliveries.set_state(each.id, "retracting", each.finished or 0)
        elif refused and (has_stayed(each) or (each.state == "retracted" and not each.interests)):
            store.deliveries.redirect(replace(each, state="pending", journal={}))


def is_refused(store: Store, thread: int | None) -> bool:
    """It is muted, or rejected for all the interests that picked it."""
    if thread is None:
        return False
    standing = store.threads.standing(thread)
    return standing.wish == "mute" or (
        bool(standing.rejected) and standing.rejected.issuperset(store.threads.pickers(thread))
    )


def is_wanted(store: Store, item: int, thread: int) -> bool:
    """Whether the message stays out of Later for its thread's sake."""
    standing = store.threads.standing(thread)
    picked = not standing.rejected.issuperset(store.threads.pickers(thread))
    return standing.wish == "follow" or (picked and not _is_sent_to_later(store, item, thread))


def as_before(delivery: Delivery) -> Delivery | None:
    """A second move that came to nothing leaves the first on record, so that it can still be undone."""
    if not (earlier := dict(delivery.journal.get(EARLIER) or {})):
        return None
    return replace(delivery, interests=[], journal=earlier, state="done")


def has_stayed(delivery: Delivery) -> bool:
    """It was dropped before it began."""
    return delivery.state == "obsolete" and not delivery.journal


def _has_moved(delivery: Delivery) -> bool:
    return delivery.state == "done" and delivery.journal.get("action") == "move"


def _home(store: Store, sink: int, thread: int) -> Delivery | None:
    """The earliest move to the folder of an interest that the thread has not been rejected for."""
    moved = [each for each in store.deliveries.of_thread(sink, thread) if each.interests and _has_moved(each)]
    if not moved:
        return None
    standing, interests = store.threads.standing(thread), store.interests.names()
    fitting = [
        each
        for each in moved
        if each.interests[0] in interests and each.interests[0] not in standing.rejected
    ]
    return min(fitting, key=lambda each: (each.finished or 0, each.id), default=None)


def _is_sent_to_later(store: Store, item: int, thread: int) -> bool:
    """What the user chose for a sender beats a score, but not a rule or a thread that they follow."""
    choice = choice_for(store, stored) if (stored := store.items.get(item)) else None
    return bool(choice and choice.place == "later") and not store.threads.has_rule(thread)
