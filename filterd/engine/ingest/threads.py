"""Puts mail in threads, and lets what the user made of a thread decide for its replies."""

import re
from collections.abc import Sequence
from dataclasses import replace

from filterd.api import Envelope, Item, Sent, Survey
from filterd.engine.scoring.rules import ruling
from filterd.model import FOLLOWING, Decision, Endpoint
from filterd.store.store import Store
from filterd.text.subjects import lasting_parts

_TRACKER = re.compile(r"(?:no.?reply|do.?not.?reply|notifications?|jira|bugzilla|gitlab|tracker)\b[^@]*@")


def file_message(store: Store, number: int, item: Item) -> int | None:
    """Store a message's envelope, and give its thread. Other items have neither."""
    if (envelope := item.envelope) is None:
        return None
    if len(envelope.thread_ids) > 1 and not item.backlog:
        _thread_old_mail(store)
    keys = _keys(item.title, envelope.thread_ids)
    # A program never answers an old message to start on something new, so its subject does not matter.
    if any(map(_TRACKER.match, item.facets.get("sender", ()))):
        keys += envelope.thread_ids
    thread = store.threads.link(keys)
    store.threads.put(number, thread)
    store.senders.add(number, item, envelope)
    if envelope.from_user:
        store.threads.join(thread)
        store.marks.add("wrote", envelope.thread_ids, store.endpoints.of_item(number).id)
    return thread


def revisit_message(store: Store, number: int, item: Item) -> None:
    """A stored message has been met again, perhaps elsewhere. One of an earlier format gets its envelope now."""
    store.items.relocate(number, item.location)
    stored = store.items.get(number) if item.envelope else None
    if stored and (stored.thread is None or not store.senders.header(number)):
        file_message(store, number, replace(stored.item, envelope=item.envelope, backlog=True))


def note_sent(store: Store, source: Endpoint, messages: Sequence[Sent]) -> list[int]:
    """Returns their threads. Noting one twice changes nothing."""
    threads: list[int] = []
    if not messages:
        return threads
    with store.transaction(durable=False):
        _thread_old_mail(store)
        for message in messages:
            store.senders.note_written(message.recipients, source.id)
            store.marks.add("wrote", message.thread_ids, source.id)
            if message.thread_ids:
                threads.append(store.threads.link(_keys(message.subject, message.thread_ids)))
                store.threads.join(threads[-1])
    return threads


def note_survey(store: Store, source: Endpoint, survey: Survey) -> None:
    """Noting one twice changes nothing."""
    addresses = [each for each in survey.addresses if "own" not in store.marks.of(each)]
    if addresses or survey.stars or survey.returned or survey.unseen != store.marks.unseen(source.id):
        with store.transaction(durable=False):
            store.marks.set_stars(source.id, survey.stars)
            store.marks.add("returned", survey.returned, source.id)
            store.marks.add("own", addresses, source.id)
            store.marks.set_unseen(source.id, survey.unseen)


def follow_thread(
    store: Store, source: Endpoint, thread: int, number: int, item: Item, decisions: list[Decision]
) -> list[Decision]:
    """The decisions on a new message, once its thread has had its say. Only its mute beats a rule."""
    standing = store.threads.standing(thread)
    if standing.wish == "mute":
        return []
    decisions = [each for each in decisions if each.outright or each.interest not in standing.rejected]
    envelope = item.envelope or Envelope()
    starred = envelope.starred and not (
        standing.followed or any(each.picked for each in decisions) or store.threads.pickers(thread)
    )
    if starred:
        store.threads.star(thread, True)
    if (envelope.from_user or starred) and not standing.followed and decisions:
        # The user's own post, or the one that they starred, says what the thread is about.
        store.threads.follow_for(thread, max(decisions, key=lambda each: each.probability).interest)
        return decisions
    for interest in filter(None, map(store.interests.get, standing.followed)):
        if not (interest.paused or ruling(interest, item, source.names)) and source.is_among(
            interest.options.sources
        ):
            followed = Decision(
                item=number, interest=interest.id, probability=1.0, picked=True, rule=FOLLOWING
            )
            decisions = [followed, *(each for each in decisions if each.interest != interest.id)]
    return decisions


def _thread_old_mail(store: Store) -> None:
    """Format 1 kept only a message's own ID, which is enough for its replies to find it."""
    if store.meta("unchecked items"):
        for number, stored in store.items.many(store.threads.missing()).items():
            own = stored.item.location["hint"][1]
            store.threads.put(number, store.threads.link(_keys(stored.item.title, [own])))


def _keys(subject: str, ids: Sequence[str]) -> list[str]:
    """The subject is part of each key, so a reply on another matter starts a new thread."""
    return [f"{each} {part}" for part in lasting_parts(subject) for each in ids]
