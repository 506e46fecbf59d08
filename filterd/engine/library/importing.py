"""Adds an export to what is there: all of it, or nothing. Importing twice changes nothing more."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from filterd.api import FilterdError, Item, UsageError
from filterd.engine.core import Core
from filterd.engine.cycle.ingest import ingest
from filterd.engine.hosting.cleaning import clean
from filterd.engine.library.feeds import Feeds
from filterd.engine.library.interests import Interests
from filterd.engine.library.judging import summarise
from filterd.engine.library.records import FeedRecord, InterestRecord, ItemRecord, read_records, refusal
from filterd.engine.scoring.backlog import welcome
from filterd.kit.urls import without_secrets
from filterd.model import Decision, Endpoint
from filterd.store.database import StoreError


@dataclass
class Imported:
    added: Counter[str] = field(default_factory=Counter)
    """By kind of record."""
    notes: list[str] = field(default_factory=list)


def import_records(core: Core, lines: Iterable[bytes]) -> Imported:
    if not (records := list(read_records(lines))):
        raise UsageError("The file is empty. Give one from `filterd export`.")
    importer = _Importer(core)
    with core.home.alone():
        with core.store.transaction():
            for number, record in records:
                try:
                    if isinstance(record, FeedRecord):
                        importer.feed(record)
                    elif isinstance(record, InterestRecord):
                        importer.interest(record)
                    elif isinstance(record, ItemRecord):
                        importer.item(record)
                except StoreError:
                    raise
                except FilterdError as error:
                    raise refusal(number, error) from None
        core.meanings.catch_up()
        welcome(core, pick=False)
        core.profiles.refresh(core.store.interests.all())
    return importer.outcome


class _Importer:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store
        self._adopt = Feeds(core).adopter()
        self.outcome = Imported()

    def feed(self, record: FeedRecord) -> None:
        # A file may come from anyone, so it cannot have a command run or a file sent to a server.
        secret = [name for name in record.options if name.endswith(("_command", "_file", "_credential"))]
        options = {name: value for name, value in record.options.items() if name not in secret}
        if secret:
            options.pop("user", None)
        if self._adopt(record.url, options, record.title, record.folder):
            self.outcome.added["feed"] += 1
            if secret:
                self._note(f"Give the login of {record.url} again, with `filterd feed edit`.")

    def interest(self, record: InterestRecord) -> None:
        interests = Interests(self._core)
        if record.name.casefold() in map(str.casefold, interests.names()):
            there = interests.get(record.name)
            if (there.description, there.options) != (record.description, record.options):
                self._note(f"{there.name} was already there, and keeps its own description and options.")
            return
        description, _ = interests.checked(record.description, {})
        number = self._store.interests.add(interests.free_name(record.name), description, record.options)
        self._store.interests.pause(number, record.paused)
        self.outcome.added["interest"] += 1

    def item(self, record: ItemRecord) -> None:
        core, store, source = self._core, self._store, self._source(record.source)
        given = record.model_dump(exclude={"type", "source", "sample", "judgments", "picks"})
        item = clean(Item(**given, backlog=True), core.clock())
        if record.judgments:
            store.items.readmit(source.id, [item.id])
        is_new = ingest(core, source, [item], counted=record.sample)
        self.outcome.added["item"] += is_new
        if not (stored := store.items.get(store.items.seen(source.id, [item.id])[item.id])):
            return
        for pick in record.picks if is_new else ():
            number = core.interest(pick.interest).id
            decision = Decision(item=stored.id, interest=number, probability=pick.probability, picked=True)
            store.decisions.add([decision], pick.at.timestamp())
            store.decisions.release([decision], pick.at.timestamp())
            store.decisions.set_done([stored.id], pick.done)
        for judgment in record.judgments:
            interest, at = core.interest(judgment.interest), judgment.at.timestamp()
            earlier = [
                each.at for each in store.judgments.of_story(stored.story) if each.interest == interest.id
            ]
            # Dates are written to the microsecond.
            if not earlier or earlier[0] < at - 1e-3:
                summary = summarise([(stored, interest, judgment.relevant)])
                store.judgments.record(
                    [(stored.id, interest.id, judgment.relevant)], judgment.origin, summary, at
                )
                self.outcome.added["judgment"] += 1

    def _source(self, name: str) -> Endpoint:
        """One that this machine lacks is kept as removed, and comes alive if it is added later."""
        endpoints = self._store.endpoints
        if source := endpoints.named("source", name):
            return source
        source = endpoints.ensure("source", name, "file")
        endpoints.update(source.id, active=False)
        return source

    def _note(self, text: str) -> None:
        self.outcome.notes.append(without_secrets(text))
