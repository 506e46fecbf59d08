"""Saved items coming in from other programs, and going out to them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import islice

from filterd.api import FilterdError, Http, Item, UsageError
from filterd.engine.ingest import GetIngest
from filterd.engine.ingest.analysing import story_keys
from filterd.engine.library.reading import Reading
from filterd.engine.plugins.cleaning import clean_all
from filterd.formats.detect import fingerprint, read_saved
from filterd.formats.duplicates import Duplicates, address
from filterd.formats.entries import Imported, Skipped
from filterd.formats.export import FORMATS, Exported
from filterd.formats.references import fields_of
from filterd.kit.extras import require_extra
from filterd.kit.html import MAX_HTML
from filterd.kit.urls import without_secrets
from filterd.model import IMPORTED, Clock, Endpoint, Search
from filterd.store.store import Store
from filterd.text.wording import count

_BATCH = 250
_FETCHED_AT_ONCE = 8


@dataclass
class ImportedStars:
    """The first three account for every entry of the file."""

    added: int = 0
    known: int = 0
    """Saved already, imported before, or repeated in the file."""
    skipped: list[Skipped] = field(default_factory=list)
    unfetched: list[Skipped] = field(default_factory=list)
    """Added with only their titles, since their pages could not be read."""
    incomplete: str | None = None
    """What to do, if the file holds only some of the user's stars."""


@dataclass
class Stars:
    _store: Store
    _clock: Clock
    _reading: Reading
    _ingest: GetIngest
    _http: Http

    def import_file(
        self,
        data: bytes,
        *,
        fetch: bool = False,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> ImportedStars:
        """An import that was cut short is finished by the next. `fetch` reads the pages of new entries without text."""
        if fetch:
            require_extra("fulltext", "trafilatura")
        found, skipped, incomplete = read_saved(data)
        outcome = ImportedStars(skipped=skipped, incomplete=incomplete)
        with self._store.transaction():
            source = self._store.endpoints.ensure("source", IMPORTED, "file")
            self._store.endpoints.update(source.id, active=False)
        entries, from_feeds = self._distinct(source, found)
        for start in range(0, len(entries), _BATCH):
            self._add(source, entries[start : start + _BATCH], from_feeds, outcome, fetch)
            progress(min(start + _BATCH, len(entries)), len(entries))
        outcome.known = len(found) - outcome.added
        return outcome

    def export(
        self, kind: str, search: Search | None = None, *, mail: bool = False, limit: int | None = None
    ) -> str:
        if kind.lower() not in FORMATS:
            raise UsageError(f"There is no format called {kind}. There are: {', '.join(FORMATS)}.")
        search = replace(search or Search(), private=None if mail else False)
        return FORMATS[kind.lower()].write(self._exported(search, limit))

    def left_out(self, kind: str, search: Search, *, mail: bool = False) -> Iterator[str]:
        """A sentence on each kind of item that matches, but that `export` does not write."""
        if not mail and (private := sum(1 for _ in self._reading.saved(replace(search, private=True)))):
            yield f"Left out {count(private, 'item')} from mail. Add --mail to have them."
        if FORMATS[kind.lower()].needs_link:
            saved = self._reading.saved(replace(search, private=None if mail else False))
            if linkless := sum(not each.item.url for each in saved):
                yield f"Left out {count(linkless, 'item')} without a link. The other formats have them."

    def _distinct(self, source: Endpoint, found: Sequence[Imported]) -> tuple[list[Imported], dict[str, int]]:
        """One entry for each item, the last first, and by `Item.id` the numbers of those that a feed has brought."""
        items, wanted = self._store.items, {address(entry.item.url) for entry in found if entry.item.url}
        saved, known, from_feeds = self._store.states.saved_items(), Duplicates(), {}
        numbers = [number for number, url in items.addresses().items() if address(url) in wanted]
        in_mail = set()
        numbers.sort(key=lambda number: number not in saved)
        for start in range(0, len(numbers), _BATCH):
            batch = items.many(part := numbers[start : start + _BATCH])
            for stored in filter(None, map(batch.get, part)):
                key = stored.item.id
                if stored.source != source.id:
                    from_feeds[key := f"item {stored.id}"] = stored.id
                if stored.roundup or stored.item.private:
                    in_mail.add(key)
                known.add(stored.item, key)
        entries: dict[str, Imported] = {}
        for entry in found:
            same = known.find(entry) if entry.item.url else entry.item.id
            # A reference is kept in `location`, which in a message or a clipping is the mail sink's to read.
            if not same or (same in in_mail and fields_of(entry.item)):
                known.add(entry.item, same := fingerprint(entry.item))
            entries.setdefault(same, replace(entry, item=replace(entry.item, id=same)))
        return [*entries.values()][::-1], from_feeds

    def _add(
        self,
        source: Endpoint,
        entries: Sequence[Imported],
        from_feeds: dict[str, int],
        outcome: ImportedStars,
        fetch: bool,
    ) -> None:
        store, now = self._store, self._clock()
        keys = [entry.item.id for entry in entries]
        store.items.readmit(source.id, keys)
        earlier = store.items.seen(source.id, keys)
        items = [
            entry.item
            for entry in entries
            if entry.item.id not in earlier and entry.item.id not in from_feeds
        ]
        if fetch:
            with ThreadPoolExecutor(_FETCHED_AT_ONCE) as pool:
                items = list(pool.map(lambda item: self._with_page(item, outcome.unfetched), items))
        items = clean_all(items, now)
        # Stars are a few subjects' best, so counting them would make those subjects' words look common.
        self._ingest().add(source, items, counted=False)
        with store.transaction():
            brought = {key: from_feeds[key] for key in keys if key in from_feeds}
            numbers = store.items.seen(source.id, keys) | brought
            states = self._reading.states([numbers[key] for key in keys])
            for entry in entries:
                key, number = entry.item.id, numbers[entry.item.id]
                # One that was imported and then unsaved stays so.
                if not (states[number].saved or (key in earlier and states[number].changed)):
                    saved = min(entry.saved.timestamp(), now) if entry.saved else now
                    store.states.set("saved", [number], saved)
                    outcome.added += 1
            self._add_references({numbers[entry.item.id]: fields_of(entry.item) for entry in entries})
            store.items.note_seen(source.id, brought)
            for item in items:
                # When a feed brings it again, it is then no news.
                (found,) = story_keys([Item(id="", title=item.title, url=item.url)])
                store.items.add_story_keys([(key, numbers[item.id]) for key in found.wording])

    def _add_references(self, references: dict[int, dict[str, str]]) -> None:
        """To the items that came without one: from a feed, a bookmark or an earlier release."""
        items = self._store.items
        for number, stored in items.many([number for number, fields in references.items() if fields]).items():
            if not fields_of(stored.item):
                items.relocate(number, {**stored.item.location, "reference": references[number]})

    def _with_page(self, item: Item, failures: list[Skipped]) -> Item:
        import trafilatura

        if item.text or item.html or not item.url:
            return item
        try:
            # The links are other people's, so none may lead to a private address.
            page = self._http.request("GET", item.url, found_at="file:")
        except FilterdError as error:
            failures.append(Skipped(without_secrets(item.url), without_secrets(str(error))))
            return item
        if not (text := trafilatura.extract(page.body[: 5 * MAX_HTML], include_comments=False)):
            failures.append(Skipped(without_secrets(item.url), "The page has no article."))
        return replace(item, text=text or "")

    def _exported(self, search: Search, limit: int | None) -> Iterator[Exported]:
        saved = self._reading.saved(search, limit)
        while page := list(islice(saved, _BATCH)):
            numbers = [each.id for each in page]
            states, interests = self._reading.states(numbers), self._reading.interests_of(numbers)
            for each in page:
                imported = each.source_name == IMPORTED
                yield Exported(
                    number=each.id,
                    item=each.item,
                    source=str(each.item.location.get("publication", ""))
                    if imported
                    else without_secrets(each.source_title),
                    saved=datetime.fromtimestamp(states[each.id].saved or self._clock(), UTC),
                    interests=interests[each.id],
                )
