"""Adds an export to what is there: all of it, or nothing. Importing twice changes nothing more."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from filterd.api import FilterdError, Item, UsageError
from filterd.engine.cycle.ingest import Ingest
from filterd.engine.cycle.record import Marked, summarise
from filterd.engine.hosting.cleaning import clean
from filterd.engine.library.feeds import Feeds
from filterd.engine.library.interests import Interests
from filterd.engine.library.records import FeedRecord, InterestRecord, ItemRecord, read_records, refusal
from filterd.engine.scoring.backlog import BacklogSearch
from filterd.engine.scoring.profiles import Profiles
from filterd.host.home import Home
from filterd.kit.urls import without_secrets
from filterd.model import Clock, Decision, Endpoint
from filterd.store.database import StoreError
from filterd.store.evidence import Asked
from filterd.store.store import Store


@dataclass
class Imported:
    added: Counter[str] = field(default_factory=Counter)
    """By kind of record."""
    notes: list[str] = field(default_factory=list)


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
                        elif isinstance(record, ItemRecord):
                            self._item(record)
                    except StoreError:
                        raise
                    except FilterdError as error:
                        raise refusal(number, error) from None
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
        number = self._store.interests.add(interests.free_name(record.name), description, record.options)
        self._store.interests.pause(number, record.paused)
        self._imported.added["interest"] += 1

    def _item(self, record: ItemRecord) -> None:
        store, source = self._store, self._source(record.source)
        given = record.model_dump(
            exclude={
                "type",
                "source",
                "roundup",
                "sample",
                "judgments",
                "picks",
                "questions",
                "opened",
                "cleared",
                "saved",
            }
        )
        given["enclosures"] = record.enclosures
        item = clean(Item(**given, backlog=True), self._clock())
        if record.judgments or record.saved:
            store.items.readmit(source.id, [item.id])
        is_new = self._ingest.add(source, [item], counted=record.sample)
        self._imported.added["item"] += is_new
        if not (stored := store.items.get(store.items.seen(source.id, [item.id])[item.id])):
            return
        if is_new and record.roundup:
            store.items.set_roundup([stored.id], record.roundup)
        if is_new:
            self._picks_and_questions(record, stored.id)
        if record.opened:
            store.states.set("opened", [stored.id], record.opened.timestamp())
        if record.saved:
            liked = any(judgment.relevant for judgment in record.judgments)
            store.states.set("saved", [stored.id], record.saved.timestamp(), by_judgment=liked)
        for judgment in record.judgments:
            interest, at = self._interests.get(judgment.interest), judgment.at.timestamp()
            earlier = [
                each.at for each in store.judgments.of_story(stored.story) if each.interest == interest.id
            ]
            # Dates are written to the microsecond.
            if not earlier or earlier[0] < at - 1e-3:
                summary = summarise([Marked(stored, interest, judgment.relevant)])
                store.judgments.record(
                    [(stored.id, interest.id, judgment.relevant)], judgment.origin, summary, at
                )
                self._imported.added["judgment"] += 1

    def _picks_and_questions(self, record: ItemRecord, item: int) -> None:
        store = self._store
        for pick in record.picks:
            decision = Decision(
                item=item,
                interest=self._interests.get(pick.interest).id,
                probability=pick.probability,
                standard_score=pick.standard_score,
                picked=True,
                from_backlog=pick.backlog,
            )
            store.decisions.add([decision], pick.at.timestamp())
            if not pick.backlog:
                store.decisions.release([decision], pick.at.timestamp())
            if pick.shown:
                store.states.set("shown", [item], pick.shown.timestamp())
            if pick.done:
                store.states.set("cleared", [item], (record.cleared or pick.at).timestamp())
        for each in record.questions:
            interest = self._interests.get(each.interest).id
            store.evidence.ask(Asked(item, interest, each.probability, each.standard_score), self._clock())

    def _source(self, name: str) -> Endpoint:
        """One that this machine lacks is kept as removed, and comes alive if it is added later."""
        endpoints = self._store.endpoints
        if source := endpoints.named("source", name):
            return source
        source = endpoints.ensure("source", name, "file")
        endpoints.update(source.id, active=False)
        return source

    def _note(self, text: str) -> None:
        self._imported.notes.append(without_secrets(text))
