"""What a new machine needs in order to pick as well as this one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from filterd.api import UsageError
from filterd.engine.library.export_format import (
    VERSION,
    ChoiceRecord,
    FeedRecord,
    Header,
    InterestRecord,
    ItemRecord,
    JudgmentRecord,
    Line,
    MuteRecord,
    PickRecord,
    QuestionRecord,
    ThreadRecord,
    lines_of,
    read_records,
)
from filterd.kit.files import move_aside, write_atomically
from filterd.learn import schedule
from filterd.store.database import is_ours
from filterd.store.store import Store
from filterd.store.transfer import Transfer

if TYPE_CHECKING:
    from filterd.engine.scoring.profiles import Profiles

_PART = 500


def export(store: Store, profiles: Profiles) -> Iterator[Line]:
    with store.reading():
        yield Header(version=VERSION)
        addresses = {}
        for feed in (feed for feed in store.endpoints.feeds() if not feed.in_config):
            addresses[feed.name] = feed.moved_to or feed.name
            options = {name: value for name, value in (feed.options or {}).items() if name != "url"}
            yield FeedRecord(url=addresses[feed.name], title=feed.title, folder=feed.folder, options=options)
        for each in store.interests.all():
            yield InterestRecord(
                name=each.name, description=each.description, paused=each.paused, options=each.options
            )
        yield from map(MuteRecord.of_row, Transfer(store).mutes())
        yield from _sorting(store)
        yield from _items(store, profiles, addresses)


def as_bytes(lines: Iterable[Line]) -> bytes:
    return b"".join(f"{line.model_dump_json()}\n".encode() for line in lines)


def write_export(export: Iterable[Line], path: Path) -> Path | None:
    """Returns where an earlier export of that name went, if it holds work that this one lacks."""
    lines, aside = list(export), None
    if path.exists() and path.stat().st_size:
        in_the_way = UsageError(f"{path} is in the way, and is not an earlier export. Name another file.")
        # Opening and closing the database would drop this process's SQLite locks on it.
        if is_ours(path):
            raise in_the_way
        with path.open("rb") as file:
            if b'"type":"filterd"' not in file.read(100).replace(b" ", b""):
                raise in_the_way
            file.seek(0)
            try:
                earlier = set(_users_work(line for _, line in read_records(lines_of(file))))
            except UsageError:
                earlier = {"what cannot be read"}
        aside = None if earlier.issubset(_users_work(lines)) else move_aside(path)
    write_atomically(path, as_bytes(lines))
    return aside


def _users_work(lines: Iterable[Line]) -> Iterator[object]:
    for line in lines:
        if isinstance(line, ItemRecord):
            yield from ((line.source, line.id, each.interest, each.relevant) for each in line.judgments)
            yield from [(line.source, line.id)] if line.saved else []
        else:
            yield line.model_dump_json(exclude={"title", "paused", "added"})


def _sorting(store: Store) -> Iterator[ChoiceRecord | ThreadRecord]:
    """What the user chose for senders and threads, which no mailbox could tell again."""
    for each in store.choices.all():
        yield ChoiceRecord(
            source=store.endpoints.get(each.source).name,
            sender=each.sender,
            place=each.place,
            origin=each.origin,
            at=_date(each.at) if each.at else None,
            form=each.example.form if each.example else None,
            words=tuple(sorted(each.example.words)) if each.example else None,
        )
    names = store.interests.names()
    for thread, wish in store.threads.wishes().items():
        if keys := tuple(store.threads.hashes(thread)):
            interest = next(map(names.get, store.threads.standing(thread).followed), None)
            yield ThreadRecord(keys=keys, wish=wish, interest=interest)


def _items(store: Store, profiles: Profiles, addresses: dict[str, str]) -> Iterator[ItemRecord]:
    """The judged and the saved ones and, mail apart, the picks and the others that profiles rest on."""
    judgments = defaultdict(list)
    for each in store.judgments.in_force():
        judgments[each.item].append(
            JudgmentRecord(
                interest=each.interest, relevant=each.relevant, origin=each.origin, at=_date(each.at)
            )
        )
    transfer, names, saved = Transfer(store), store.interests.names(), store.states.saved_items()
    sample = set(store.counts.sample_items(store.counts.ordinal(), schedule.SAMPLE_SIZE))
    numbers = sorted(profiles.items_in_use() | saved | transfer.picked())
    interests = store.interests.all()
    first_of_story: dict[int, tuple[str, str]] = {}
    for start in range(0, len(numbers), _PART):
        part = numbers[start : start + _PART]
        picks, states, questions = (
            _picks(store, part),
            transfer.rows("states", part),
            transfer.rows("questions", part),
        )
        for number, stored in sorted(store.items.many(part).items()):
            if stored.item.private and not (judgments[number] or number in saved):
                continue
            source, roundup = addresses.get(stored.source_name, stored.source_name), stored.roundup
            first = first_of_story.setdefault(stored.story, own := (source, stored.item.id))
            yield ItemRecord.of_row(
                {
                    **vars(stored.item),
                    **next(iter(states[number]), {}),
                    "source": source,
                    "source_title": None
                    if stored.source_title == stored.source_name or "feed" in stored.item.facets
                    else stored.source_title,
                    "arrived": stored.arrived,
                    "repeats": None if first == own else first,
                    "roundup": roundup and roundup.title,
                    "roundup_id": store.items.key_of(roundup.number) if roundup and roundup.number else None,
                    "is_split": stored.is_split,
                    "sample": number in sample,
                    "neighbour_of": {
                        each.name: each.neighbours.index(number)
                        for each in interests
                        if number in each.neighbours
                    },
                    "judgments": judgments[number],
                    "picks": picks[number],
                    "questions": [
                        QuestionRecord.of_row(row | {"interest": names[row["interest"]]})
                        for row in questions[number]
                    ],
                }
            )


def _picks(store: Store, items: list[int]) -> dict[int, list[PickRecord]]:
    names, picks = store.interests.names(), defaultdict(list)
    progress = store.waiting.progress()
    fates = store.evidence.fates(items)
    for item, rows in Transfer(store).rows("decisions", items).items():
        for row in (row for row in rows if row["picked"] == 1):
            row.update(fates.get((item, row["interest"]), {}))
            row.update(backlog=row["from_backlog"], waiting=not (row["released"] or row["from_backlog"]))
            now = progress[row["interest"]]
            row.update(taught=row["lessons"] != now.lessons, edited=row["edition"] != now.edition)
            row.update(risen=row["risen"] is not None)
            picks[item].append(PickRecord.of_row(row | {"interest": names[row["interest"]]}))
    return picks


def _date(moment: float) -> datetime:
    return datetime.fromtimestamp(moment, UTC)
