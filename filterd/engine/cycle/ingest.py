"""Stores new items together with their statistics, decisions and deliveries."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from filterd.api import Item
from filterd.engine.core import Core
from filterd.engine.cycle.outbox import Outbox
from filterd.engine.cycle.stories import find_story, story_keys
from filterd.engine.scoring.deciding import decide
from filterd.learn import schedule
from filterd.model import Decision, Endpoint, Interest, topical
from filterd.text.counts import Counts

COUNTED_OLD_MAIL = 2000
"""How much of a mailbox's backlog enters the statistics. More would drown the feeds."""


@dataclass(frozen=True)
class _Arrival:
    item: Item
    counts: Counts
    counted: bool
    story_keys: list[int]


def ingest(
    core: Core,
    source: Endpoint,
    items: Sequence[Item],
    *,
    counted: bool = True,
    and_also: Callable[[], None] = lambda: None,
) -> int:
    """Returns how many of the cleaned items were new. `and_also` runs in the transaction of the last ones."""
    store = core.store
    marks = store.items.marks(source.id, [item.id for item in items])
    seen = {key: number for key, number in marks.items() if number}
    unseen = {
        item.id: replace(item, backlog=True) if item.id in marks else item
        for item in items
        if item.id not in seen
    }
    arrivals = _analyse(core, source, list(unseen.values()), counted)
    total = len(arrivals)
    if not total and not any(item.location for item in items):
        with store.transaction(durable=False):
            and_also()
        return 0
    with core.profiles.lock:
        while True:
            size = _step_size(core, arrivals)
            step, arrivals = arrivals[:size], arrivals[size:]
            scores = _score(core, source, step)
            with store.transaction(durable=False):
                _store(core, source, step, scores)
                if not arrivals:
                    for item in items:
                        if item.location and item.id in seen:
                            store.items.relocate(seen[item.id], item.location)
                    and_also()
                    return total


def _analyse(core: Core, source: Endpoint, items: list[Item], counted: bool) -> list[_Arrival]:
    if not items:
        return []
    analyser = core.analyser
    old_mail = [item.id for item in items if item.private and item.backlog]
    room = COUNTED_OLD_MAIL - core.store.counts.counted_from(source.id, COUNTED_OLD_MAIL) if old_mail else 0
    left_out = set(old_mail[room:])
    arrivals = []
    for item in items:
        is_counted = counted and item.id not in left_out
        keys = story_keys(item) if is_counted and core.settings.fold_duplicates else []
        counts = analyser.count(topical(item))
        if core.settings.semantic and not item.backlog:
            counts = replace(counts, meaning=core.meanings.of_new(topical(item)))
        arrivals.append(_Arrival(item, counts, is_counted, keys))
    return arrivals


def _step_size(core: Core, arrivals: list[_Arrival]) -> int:
    """Items that need a decision stop at the next checkpoint, where the profiles change."""
    if all(arrival.item.backlog for arrival in arrivals):
        return len(arrivals)
    ordinal = core.store.counts.ordinal()
    return schedule.next_checkpoint(ordinal) - ordinal


def _score(core: Core, source: Endpoint, step: list[_Arrival]) -> list[tuple[Interest, dict[str, float]]]:
    new = [arrival for arrival in step if not arrival.item.backlog]
    if not new:
        return []
    rows = core.profiles.weigh([arrival.counts for arrival in new])
    keys = [arrival.item.id for arrival in new]
    return [
        (interest, dict(zip(keys, core.profiles.probabilities(interest, rows), strict=True)))
        for interest in core.store.interests.all()
        if not interest.paused and source.is_among(interest.options.sources)
    ]


def _store(
    core: Core, source: Endpoint, step: list[_Arrival], scores: list[tuple[Interest, dict[str, float]]]
) -> None:
    store, now = core.store, core.clock()
    if not step:
        return
    if store.meta("languages") is None:
        store.set_meta("languages", json.dumps(core.settings.languages))
    # Another process may have stored some of them since they were analysed.
    seen = store.items.seen(source.id, [arrival.item.id for arrival in step])
    counted: dict[int, Counts] = {}
    uncounted: dict[int, Counts] = {}
    picks: list[Decision] = []
    for arrival in (arrival for arrival in step if arrival.item.id not in seen):
        item = arrival.item
        story = find_story(store, source.id, item, arrival.story_keys, now)
        number = store.items.add(source.id, item, now, story)
        store.items.add_story_keys(number, arrival.story_keys)
        if arrival.counts.meaning is not None and core.settings.semantic:
            store.meanings.add(core.settings.semantic.model, {number: arrival.counts.meaning.tobytes()})
        (counted if arrival.counted and story is None else uncounted)[number] = arrival.counts
        if item.backlog:
            continue
        settled = _settled(core, story)
        decisions = [
            decision
            for interest, probabilities in scores
            if interest.id not in settled
            and (decision := decide(interest, number, item, probabilities[item.id]))
            if decision.picked or story is None
        ]
        store.decisions.add(decisions, now)
        picks += [decision for decision in decisions if decision.picked]
    store.items.index([*counted, *uncounted])
    store.counts.add(counted, uncounted, core.analyser.version, schedule.sample_priority)
    Outbox(core).offer(picks)


def _settled(core: Core, story: int | None) -> set[int]:
    """The interests that have already picked or judged the story."""
    if story is None:
        return set()
    picked = {decision.interest for decision in core.store.decisions.of_story(story) if decision.picked}
    return picked | {verdict.interest for verdict in core.store.judgments.of_story(story)}
