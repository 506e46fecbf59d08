"""Adds an export to what is there: all of it, or nothing. Importing twice changes nothing more."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from itertools import groupby
from typing import Any, NamedTuple

from filterd.api import FilterdError, Item, UsageError
from filterd.engine.feedback.recorder import log_act
from filterd.engine.ingest.ingest import Ingest
from filterd.engine.library.export_format import (
    ChoiceRecord,
    FeedRecord,
    InterestRecord,
    ItemRecord,
    JudgmentRecord,
    MuteRecord,
    ThreadRecord,
    read_records,
    refusal,
)
from filterd.engine.library.feeds import Feeds
from filterd.engine.library.interests import Interests
from filterd.engine.plugins.cleaning import clean
from filterd.engine.scoring.backlog import BacklogSearch
from filterd.engine.scoring.profiles import Profiles
from filterd.kit.urls import without_secrets
from filterd.model import Clock, Endpoint, Stored, as_label
from filterd.query import parse
from filterd.store.choices import Choice
from filterd.store.database import StoreError
from filterd.store.store import Store
from filterd.store.transfer import Transfer
from filterd.system.home import Home
from filterd.text.kinds import Shape

_ITEM_FIELDS = {each.name for each in fields(Item)}


@dataclass
class Imported:
    added: Counter[str] = field(default_factory=Counter)
    """By kind of record."""
    notes: list[str] = field(default_factory=list)


class _Carried(NamedTuple):
    record: ItemRecord
    number: int
    source: int
    is_new: bool
    was_touched: bool
    """The reader has done something with it here too."""


class Importer:
    """Serves for one import."""

    def __init__(
        self,
        store: Store,
        clock: Clock,
        home: Home,
        feeds: Feeds,
        interests: Interests,
        ingest: Ingest,
        backlog: BacklogSearch,
        profiles: Profiles,
    ) -> None:
        self._store = store
        self._clock = clock
        self._home = home
        self._interests = interests
        self._ingest = ingest
        self._backlog = backlog
        self._profiles = profiles
        self._adopt = feeds.adopter()
        self._feed_options = feeds.option_names()
        self._imported = Imported()
        self._unknown: set[str] = set()
        self._transfer = Transfer(store)
        self._chosen: dict[tuple[int, str], list[Choice]] = {}
        """What was there before, by source and sender."""
        self._picks: list[dict[str, Any]] = []
        self._items: list[_Carried] = []
        self._judgments: list[tuple[JudgmentRecord, Stored, int]] = []
        self._stories: dict[tuple[str, str] | None, int] = {}

    def run(self, lines: Iterable[bytes]) -> Imported:
        if not (records := list(read_records(lines, self._unknown))):
            raise UsageError("The file is empty. Give one from `filterd export`.")
        with self._home.alone():
            with self._store.transaction():
                for number, record in records:
                    try:
                        if isinstance(record, FeedRecord):
                            self._feed(record)
                        elif isinstance(record, InterestRecord):
                            self._interest(record)
                        elif isinstance(record, MuteRecord):
                            self._mute(record)
                        elif isinstance(record, ChoiceRecord):
                            self._choice(record)
                        elif isinstance(record, ThreadRecord):
                            self._thread(record)
                        elif isinstance(record, ItemRecord):
                            self._item(record)
                    except StoreError:
                        raise
                    except FilterdError as error:
                        raise refusal(number, error) from None
                self._judge()
                self._transfer.date_picks(self._picks)
                for carried in self._items:
                    self._finish(carried)
            self._restore_neighbours()
            self._backlog.welcome(pick=False)
            self._profiles.refresh(self._store.interests.all())
        if self._unknown:
            keys = ", ".join(key[:40] for key in sorted(self._unknown)[:10])
            self._note(f"This filterd does not know these keys, and left them out: {keys}.")
        return self._imported

    def _feed(self, record: FeedRecord) -> None:
        # A file may come from anyone, so it cannot have a command run or a file sent to a server.
        secret = [name for name in record.options if name.endswith(("_command", "_file", "_credential"))]
        self._unknown |= record.options.keys() - self._feed_options
        kept = self._feed_options.difference(secret)
        options = {name: value for name, value in record.options.items() if name in kept}
        if secret:
            options.pop("user", None)
        if self._adopt(record.url, options, record.title, record.folder):
            self._imported.added["feed"] += 1
            if secret:
                self._note(f"Give the login of {record.url} again, with `filterd feed edit`.")

    def _interest(self, record: InterestRecord) -> None:
        interests = self._interests
        if record.name.casefold() in map(str.casefold, interests.names()):
            there = interests.get(record.name)
            if (there.description, there.options) != (record.description, record.options):
                self._note(f"{there.name} was already there, and keeps its own description and options.")
            return
        description, _ = interests.checked(record.description, {})
        # A broken query would stop all deciding.
        queries = [rule.value for rule in record.options.rules if rule.field == "query"]
        for query in filter(None, [record.options.must, *queries]):
            parse(query)
        number = self._store.interests.add(interests.free_name(record.name), description, record.options)
        self._store.interests.pause(number, record.paused)
        self._imported.added["interest"] += 1

    def _mute(self, record: MuteRecord) -> None:
        parse(record.query)
        self._transfer.put("mutes", record.as_row() | {"after": self._store.items.last()})

    def _choice(self, record: ChoiceRecord) -> None:
        """A choice that was made here since holds."""
        source, at = self._source(record.source).id, record.at.timestamp() if record.at else None
        example = None if record.words is None else Shape(record.form, frozenset(record.words))
        if (key := (source, record.sender)) not in self._chosen:
            self._chosen[key] = self._store.choices.of(*key)
        # Dates are written to the microsecond.
        if all((each.at or 0) < (at or 0) - 1e-3 for each in self._chosen[key]):
            self._store.choices.remove(each for each in self._chosen[key] if not (each.example and example))
            self._store.choices.add(
                Choice(
                    source=source,
                    sender=record.sender,
                    place=record.place,
                    origin=record.origin,
                    at=at,
                    example=example,
                )
            )

    def _thread(self, record: ThreadRecord) -> None:
        threads = self._store.threads
        if not threads.standing(thread := threads.link_hashes(list(record.keys))).wish:
            threads.wish(thread, record.wish)
            if record.interest:
                threads.follow_for(thread, self._interests.get(record.interest).id)

    def _item(self, record: ItemRecord) -> None:
        store, source = self._store, self._source(record.source, record.source_title)
        item = clean(Item(**{name: value for name, value in record if name in _ITEM_FIELDS}), self._clock())
        if record.judgments or record.saved:
            store.items.readmit(source.id, [item.id])
        if is_new := not store.items.seen(source.id, [item.id]):
            # As backlog, nothing is decided on it or delivered.
            self._imported.added["item"] += self._ingest.add(
                source, [replace(item, backlog=True)], counted=record.sample
            )
        if not (stored := store.items.get(store.items.seen(source.id, [item.id])[item.id])):
            return
        self._stories[record.source, record.id] = self._stories.get(record.repeats, stored.story)
        if is_new:
            self._place(record, stored)
        stored = replace(stored, story=self._stories[record.source, record.id]) if is_new else stored
        self._picks_and_questions(record, stored.id)
        self._judgments += [
            (each, stored, self._interests.get(each.interest).id) for each in record.judgments
        ]
        state = store.states.of([stored.id]).get(stored.id)
        self._items.append(_Carried(record, stored.id, stored.source, is_new, bool(state and state.changed)))

    def _place(self, record: ItemRecord, stored: Stored) -> None:
        story = self._stories[record.source, record.id]
        self._transfer.update_item(
            stored.id,
            arrived=min(record.arrived.timestamp(), stored.arrived) if record.arrived else stored.arrived,
            backlog=record.backlog,
            story=None if story == stored.id else story,
            is_split=record.is_split,
        )

    def _picks_and_questions(self, record: ItemRecord, item: int) -> None:
        earlier = {each.interest for each in self._store.decisions.of_items([item]) if each.picked}
        for pick in record.picks:
            if (interest := self._interests.get(pick.interest).id) not in earlier:
                row = pick.as_row() | {
                    "item": item,
                    "interest": interest,
                    "picked": 1,
                    "from_backlog": pick.backlog,
                }
                row["current"] = pick.probability if pick.current is None else pick.current
                row["released"] = row["released"] or (None if pick.waiting or pick.backlog else row["at"])
                self._transfer.put("decisions", row, replace=True)
                self._picks.append(row)
        for question in record.questions:
            row = question.as_row() | {"item": item, "interest": self._interests.get(question.interest).id}
            self._transfer.put("questions", row | {"at": row["at"] or self._clock()})

    def _judge(self) -> None:
        """In the order and the acts in which they were made, which is what `undo` takes back."""
        self._judgments.sort(key=lambda each: each[0].at)
        for (at, origin), act in groupby(
            self._judgments, lambda each: (each[0].at.timestamp(), each[0].origin)
        ):
            rows = [
                (stored.id, interest, each.relevant)
                for each, stored, interest in act
                if self._is_news(stored, interest, at)
            ]
            if rows:
                log_act(self._store, rows, origin, at)
                self._imported.added["judgment"] += len(rows)

    def _is_news(self, stored: Stored, interest: int, at: float) -> bool:
        verdicts = self._store.judgments.of_story(stored.story)
        # Dates are written to the microsecond.
        return all(each.at < at - 1e-3 for each in verdicts if each.interest == interest)

    def _finish(self, carried: _Carried) -> None:
        """When all items and judgments are there, since either may change another item."""
        store, record, number = self._store, carried.record, carried.number
        if carried.is_new and record.roundup:
            key = record.roundup_id or ""
            roundup = store.items.seen(carried.source, [key]).get(key)
            store.items.set_roundup(
                [number], record.roundup, roundup if store.items.key_of(roundup or 0) else None
            )
        row = _state(record)
        if carried.was_touched:
            for flag in ("opened", "cleared", "saved"):
                # What a judgment brings about has followed from the judgments in force.
                if row[flag] and not row.get(f"{flag}_by_judgment"):
                    store.states.set(flag, [number], row[flag])
        elif row["shown"] or row["changed"]:
            self._transfer.put("states", row | {"item": number}, replace=True)

    def _restore_neighbours(self) -> None:
        """Searching for them again would find others, and so give other scores."""
        store = self._store
        for interest in self._profiles.read_again(
            [each for each in store.interests.all() if not each.welcomed]
        ):
            places = {each.number: each.record.neighbour_of.get(interest.name) for each in self._items}
            if found := sorted((place, number) for number, place in places.items() if place is not None):
                store.interests.set_findings(replace(interest, neighbours=[number for _, number in found]))
                store.interests.set_welcomed(interest, store.items.last())

    def _source(self, name: str, title: str | None = None) -> Endpoint:
        """One that this machine lacks is kept as removed, and comes alive if it is added later."""
        endpoints = self._store.endpoints
        if not (source := endpoints.named("source", name)):
            source = endpoints.ensure("source", name, "file")
            endpoints.update(source.id, active=False)
        if title and not source.title:
            endpoints.update(source.id, title=as_label(title))
        return source

    def _note(self, text: str) -> None:
        self._imported.notes.append(without_secrets(text))


def _state(record: ItemRecord) -> dict[str, Any]:
    """Its row in `states`. What an older export does not say follows from its picks and judgments."""
    row = record.as_row()
    done = [pick.at.timestamp() for pick in record.picks if pick.done]
    row["cleared"] = row["cleared"] or min(done, default=None)
    row["changed"] = row["changed"] or max(row[flag] or 0 for flag in ("opened", "cleared", "saved")) or None
    liked = any(each.relevant for each in record.judgments)
    if record.cleared_by_judgment is None:
        row["cleared_by_judgment"] = liked and not done
        # A rejection used to clear an item for every interest.
        if record.judgments and not (liked or done):
            row["cleared"] = None
    if record.saved_by_judgment is None:
        row["saved_by_judgment"] = liked and bool(record.saved)
    return row
