"""Puts mail in threads, and lets what the user made of a thread decide for its replies."""

from collections.abc import Sequence
from dataclasses import replace

from filterd.api import Item, Sent
from filterd.engine.scoring.rules import ruling
from filterd.model import FOLLOWING, Decision, Endpoint
from filterd.store.store import Store
from filterd.text.subjects import base_subject


def file_message(store: Store, number: int, item: Item) -> int | None:
    """Store a message's envelope, and give its thread. Other items have neither."""
    if (envelope := item.envelope) is None:
        return None
    thread = store.threads.link(_keys(item.title, envelope.thread_ids))
    store.threads.put(number, thread)
    store.senders.add(number, item, envelope)
    if envelope.from_user:
        store.threads.join(thread)
    return thread


def revisit_message(store: Store, number: int, item: Item) -> None:
    """A stored message has been met again, perhaps elsewhere. One stored without an envelope gets it now."""
    store.items.relocate(number, item.location)
    if item.envelope and (stored := store.items.get(number)) and stored.thread is None:
        file_message(store, number, replace(stored.item, envelope=item.envelope))


def note_sent(store: Store, source: Endpoint, messages: Sequence[Sent]) -> list[int]:
    """Returns their threads. Noting one twice changes nothing."""
    threads: list[int] = []
    if not messages:
        return threads
    with store.transaction(durable=False):
        for message in messages:
            store.senders.tie(message.recipients, "written to", source.id)
            if message.thread_ids:
                threads.append(store.threads.link(_keys(message.subject, message.thread_ids)))
                store.threads.join(threads[-1])
    return threads


def follow_thread(
    store: Store, source: Endpoint, thread: int, number: int, item: Item, decisions: list[Decision]
) -> list[Decision]:
    """The decisions on a new message, once its thread has had its say. Only a `never` rule beats following."""
    standing = store.threads.standing(thread)
    decisions = [decision for decision in decisions if not standing.refuses(decision.interest)]
    if item.envelope and item.envelope.from_user and not standing.followed and decisions:
        # The user's own post has come back through the list, and says what the thread is about.
        store.threads.follow_for(thread, max(decisions, key=lambda each: each.probability).interest)
        return decisions
    for interest in filter(None, map(store.interests.get, standing.followed)):
        if not (interest.paused or ruling(interest.options.rules, item)) and source.is_among(
            interest.options.sources
        ):
            followed = Decision(
                item=number, interest=interest.id, probability=1.0, picked=True, rule=FOLLOWING
            )
            decisions = [followed, *(each for each in decisions if each.interest != interest.id)]
    return decisions


def _keys(subject: str, ids: Sequence[str]) -> list[str]:
    """The subject is part of each key, so a reply that changes it starts a new thread."""
    base = base_subject(subject)
    return [f"{each} {base}" for each in ids]
