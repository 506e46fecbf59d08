"""Deliveries to a sink that marks its account's own entries where they are, as in a feed reader.

Such a sink is only ever given an entry of that account. A clipping, or another source's copy of a story, hands its
pick on to the entry that it stands for. An entry that stands for no pick is the rest.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from filterd.engine.plugins.configuration import account_of
from filterd.model import Decision, Delivery, Endpoint, Stored
from filterd.store.store import Store
from filterd.system.config import SinkSection


def offer_entries(
    store: Store, sinks: Mapping[str, SinkSection], source: Endpoint, entries: Sequence[int], now: float
) -> None:
    """For new items that are not mail, after their picks have been offered. `in_place` settles each one later."""
    for name, section in sinks.items():
        if account_of(section) == source.name and (sink := store.endpoints.named("sink", name)):
            for stored in store.items.many(entries).values():
                may_stand_for_a_pick = stored.is_split or stored.story != stored.id
                is_offered = may_stand_for_a_pick or section.plugin_options.get("rest")
                if is_offered and not stored.roundup and source.is_among(section.sources, stored.item):
                    store.deliveries.add(sink.id, stored.id, [], 0, now)


def in_place(
    store: Store, stored: Stored, delivery: Delivery, account: str, *, rest: bool
) -> Delivery | None:
    """A delivery that has not begun, as it should go now. None if there is nothing to do for its own item."""
    if (entry := _entry_for(store, stored, account)) != stored.id:
        picked = {pick.interest for pick in _picks(store, stored)}
        if entry and (interests := [each for each in delivery.interests if each in picked]):
            store.deliveries.add(delivery.sink, entry, interests, delivery.probability, delivery.created)
        return None
    if delivery.interests:
        return delivery
    picks = [pick for part in (stored, *store.items.clippings_of(stored.id)) for pick in _picks(store, part)]
    items = store.items.many(pick.item for pick in picks).values()
    own = [each for each in items if not each.item.private and _entry_for(store, each, account) == stored.id]
    if not own:
        # Without an interest nothing could have been picked, which is no reason to put everything away.
        return delivery if rest and not all(each.paused for each in store.interests.all()) else None
    # A pick that a daily limit holds back has no delivery yet, and hands itself on when it gets one.
    sent = [each for part in own for each in store.deliveries.of_item(part.id) if each.sink == delivery.sink]
    if not (interests := list(dict.fromkeys(number for each in sent for number in each.interests))):
        return None
    delivery = replace(delivery, interests=interests, probability=max(each.probability for each in sent))
    store.deliveries.redirect(delivery)
    return delivery


def _entry_for(store: Store, stored: Stored, account: str) -> int | None:
    new_copies = [each for each in store.items.same_story(stored) if not each.item.backlog]
    for copy in (stored, *new_copies):
        if copy.source_name == account:
            return copy.roundup.number if copy.roundup else copy.id
    return None


def _picks(store: Store, stored: Stored) -> list[Decision]:
    decisions = store.decisions.of_story(stored.story)
    return [each for each in decisions if each.picked and not (each.withdrawn or each.rejected)]
