"""What a new machine needs in order to pick as well as this one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from filterd.api import UsageError
from filterd.engine.library.records import (
    VERSION,
    FeedRecord,
    Header,
    InterestRecord,
    ItemRecord,
    JudgmentRecord,
    Line,
    PickRecord,
    QuestionRecord,
    lines_of,
    read_records,
)
from filterd.engine.scoring.profiles import Profiles
from filterd.kit.files import move_aside, write_atomically
from filterd.learn import schedule
from filterd.model import ReadingState
from filterd.store.database import is_ours
from filterd.store.store import Store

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
            yield line.model_dump_json(exclude={"title", "paused"})


def _items(store: Store, profiles: Profiles, addresses: dict[str, str]) -> Iterator[ItemRecord]:
    """The judged and the saved ones and, mail apart, the others that profiles rest on."""
    judgments = defaultdict(list)
    for each in store.judgments.in_force():
        judgments[each.item].append(
            JudgmentRecord(
                interest=each.interest, relevant=each.relevant, origin=each.origin, at=_date(each.at)
            )
        )
    sample = set(store.counts.sample_items(store.counts.ordinal(), schedule.SAMPLE_SIZE))
    numbers = sorted(profiles.items_in_use() | store.states.saved_items())
    for start in range(0, len(numbers), _PART):
        part = numbers[start : start + _PART]
        picks, questions = _picks(store, part), _questions(store, part)
        states = store.states.of(part)
        for number, stored in sorted(store.items.many(part).items()):
            item, state = stored.item, states.get(number, ReadingState())
            if judgments[number] or state.saved or not item.private:
                yield ItemRecord(
                    source=addresses.get(stored.source_name, stored.source_name),
                    **{name: value for name, value in vars(item).items() if name in ItemRecord.model_fields},
                    roundup=stored.roundup.title if stored.roundup else None,
                    sample=number in sample,
                    opened=_date(state.opened) if state.opened else None,
                    cleared=_date(state.cleared) if state.cleared else None,
                    saved=_date(state.saved) if state.saved else None,
                    judgments=tuple(judgments[number]),
                    picks=tuple(picks[number]),
                    questions=tuple(questions[number]),
                )


def _picks(store: Store, items: list[int]) -> dict[int, list[PickRecord]]:
    names, picks = store.interests.names(), defaultdict(list)
    for pick in store.evidence.picks_of(items):
        picks[pick.item].append(
            PickRecord(
                interest=names[pick.interest],
                probability=pick.probability,
                standard_score=pick.standard_score,
                at=_date(pick.at),
                shown=_date(pick.shown) if pick.shown else None,
                done=bool(pick.done),
                backlog=bool(pick.from_backlog),
            )
        )
    return picks


def _questions(store: Store, items: list[int]) -> dict[int, list[QuestionRecord]]:
    names, questions = store.interests.names(), defaultdict(list)
    for item, interest, probability, score in store.evidence.questions_on(items):
        questions[item].append(
            QuestionRecord(interest=names[interest], probability=probability, standard_score=score)
        )
    return questions


def _date(moment: float) -> datetime:
    return datetime.fromtimestamp(moment, UTC)
