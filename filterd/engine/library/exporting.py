"""What a new machine needs in order to pick as well as this one."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime

from filterd.engine.core import Core
from filterd.engine.library.feeds import current_url
from filterd.engine.library.records import (
    VERSION,
    FeedRecord,
    Header,
    InterestRecord,
    ItemRecord,
    JudgmentRecord,
    PickRecord,
    Record,
)
from filterd.learn import schedule

_PART = 500


def export(core: Core) -> Iterator[Record]:
    store = core.store
    with store.reading():
        yield Header(version=VERSION)
        addresses = {}
        for feed in store.endpoints.feeds():
            addresses[feed.name] = current_url(feed)
            options = {name: value for name, value in (feed.options or {}).items() if name != "url"}
            yield FeedRecord(url=addresses[feed.name], title=feed.title, folder=feed.folder, options=options)
        for each in store.interests.all():
            yield InterestRecord(
                name=each.name, description=each.description, paused=each.paused, options=each.options
            )
        yield from _items(core, addresses)


def _items(core: Core, addresses: dict[str, str]) -> Iterator[ItemRecord]:
    """The judged ones and, mail apart, the others that profiles rest on."""
    store, names = core.store, core.store.interests.names()
    judgments = defaultdict(list)
    for each in store.judgments.in_force():
        judgments[each.item].append(
            JudgmentRecord(
                interest=each.interest, relevant=each.relevant, origin=each.origin, at=_date(each.at)
            )
        )
    sample = set(store.counts.sample_items(store.counts.ordinal(), schedule.SAMPLE_SIZE))
    numbers = sorted(core.profiles.items_in_use())
    for start in range(0, len(numbers), _PART):
        part, picks = numbers[start : start + _PART], defaultdict(list)
        for number, interest, probability, at, done in store.decisions.delivered(part):
            picks[number].append(
                PickRecord(interest=names[interest], probability=probability, at=_date(at), done=done)
            )
        for number, stored in sorted(store.items.many(part).items()):
            item = stored.item
            if judgments[number] or not item.private:
                yield ItemRecord(
                    source=addresses.get(stored.source_name, stored.source_name),
                    **{name: value for name, value in vars(item).items() if name in ItemRecord.model_fields},
                    sample=number in sample,
                    judgments=tuple(judgments[number]),
                    picks=tuple(picks[number]),
                )


def _date(moment: float) -> datetime:
    return datetime.fromtimestamp(moment, UTC)
