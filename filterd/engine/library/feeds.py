"""Managing feeds."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit
from urllib.request import url2pathname

from filterd.api import FilterdError, Throttled, UsageError
from filterd.engine.catalog import Catalog
from filterd.engine.plugins.configuration import Configuration
from filterd.engine.plugins.jobs import Job
from filterd.engine.runner.addresses import Addresses, sameness
from filterd.engine.runner.housekeeping import Housekeeping
from filterd.engine.runner.work import Work
from filterd.formats.opml import Subscription, read_opml, write_opml
from filterd.kit.advice import Advice
from filterd.kit.urls import is_web, without_secrets
from filterd.model import DAY, Clock, Endpoint, as_label
from filterd.store.removals import Removals
from filterd.store.store import Store
from filterd.system.config import SourceSection
from filterd.system.validation import validate

RECENT_DAYS = 30


@dataclass(frozen=True, kw_only=True)
class Feed:
    id: int
    url: str
    title: str | None
    folder: str | None
    error: str | None
    paused: bool
    succeeded: float | None
    due: float
    items: int
    picks: int
    """Like `items`, over the last 30 days."""


@dataclass(frozen=True)
class Added:
    url: str
    outcome: Literal["added", "already there", "failed"]
    title: str | None = None
    error: str | None = None
    items: int = 0


def address_of(text: str, *, files: bool = True) -> str:
    """An address as people paste it, or a file's path, made exact."""
    text = re.sub(r"^feed:(//)?(?=https?:)", "", text.strip().strip("<>"))
    text = re.sub(r"^feed://", "http://", text)
    if is_web(text) and text.isprintable():
        return text.replace(" ", "%20")
    path = Path(url2pathname(urlsplit(text).path) if text.startswith("file:") else text)
    if files and text and len(text) < 1000 and "\0" not in text and (path := path.expanduser()).exists():
        return str(path.absolute())
    looks_like_file = text.endswith((".xml", ".rss", ".atom", ".json", ".opml")) and "/" not in text
    if re.fullmatch(r"\w[\w-]*(\.[\w-]+)+(:\d+)?([/?]\S*)?", text) and not looks_like_file:
        return f"https://{text}"
    shown = without_secrets(text) or "An empty text"
    raise UsageError(
        f"{shown} is not an http or https address{', and there is no such file' if files else ''}.",
        field="url",
    )


def parse_headers(lines: Iterable[str]) -> dict[str, str]:
    pairs = [line.partition(":") for line in lines]
    if not all(colon for _, colon, _ in pairs):
        raise UsageError('Write a header as "Name: value".', field="headers")
    return {name.strip(): value.strip() for name, _, value in pairs}


@dataclass
class Feeds:
    _store: Store
    _clock: Clock
    _catalog: Catalog
    _configuration: Configuration
    _work: Work
    _housekeeping: Housekeeping

    @property
    def _removals(self) -> Removals:
        return Removals(self._store, self._store.path.parent)

    def all(self) -> list[Feed]:
        since = self._clock() - RECENT_DAYS * DAY
        items, picks = self._store.items.volume(since), self._store.decisions.picks_by_source(since)
        return [
            Feed(
                id=feed.id,
                url=self._configuration.address(feed),
                title=feed.title,
                folder=feed.folder,
                error=feed.error,
                paused=feed.gone,
                succeeded=feed.succeeded,
                due=feed.due,
                items=items.get(feed.id, 0),
                picks=picks.get(feed.id, 0),
            )
            for feed in self._feeds()
        ]

    def add(
        self,
        text: str,
        options: Mapping[str, Any] | None = None,
        *,
        folder: str | None = None,
        check: bool = True,
        files: bool = True,
    ) -> Added:
        """With `check`, the feed is found and its backlog read before it is added."""
        url, options = address_of(text, files=files), dict(options or {})
        if (existing := self._addresses().holder(url)) and existing.active:
            if existing.gone:
                self._store.endpoints.update(existing.id, gone=False, due=0)
            return Added(self._configuration.address(existing), "already there", existing.title)
        feed = self._register(url, options, None, folder, existing, active=not check)
        if not check:
            return Added(url, "added")
        kept = self._store.items.volume(0)[feed.id] if existing else 0
        try:
            new = self._read_backlog(feed)
        except Throttled as error:
            self._store.endpoints.update(feed.id, active=True)
            return Added(url, "added", error=f"{error} The feed will be read when its turn comes.")
        except FilterdError as error:
            found = self._work.discover(feed, error, Job(math.inf))
            self._store.endpoints.discard_if_unused(feed.id)
            if found is None:
                raise
            return self.add(found, options | {"found_at": url}, folder=folder, files=False)
        self._store.endpoints.update(feed.id, active=True)
        self._housekeeping.run(prune=False)
        return Added(url, "added", self._store.endpoints.get(feed.id).title, items=kept + new)

    def _read_backlog(self, feed: Endpoint) -> int:
        new = 0
        while True:
            fetched = self._work.poll(self._store.endpoints.get(feed.id), Job(math.inf), feedback=False)
            new += fetched.new
            if not (fetched.more and fetched.new):
                return new

    def options(self, name: str | int) -> dict[str, Any]:
        return dict(self._find(name).options or {})

    def edit(
        self, name: str | int, options: Mapping[str, Any], *, check: bool = False, **labels: str | None
    ) -> Callable[[], None] | None:
        """Changes the options given, and `title` or `folder`. A feed with a new `url` keeps its history.

        With `check`, a new address is tried at once, as by `add`. Otherwise the next fetch finds a site's feed.
        If it takes over a removed feed's items, this gives the way to return them.
        """
        feed = self._find(name)
        merged = {
            key: value for key, value in {**(feed.options or {}), **options}.items() if value is not None
        }
        if "url" in options:
            merged.pop("found_at", None)
            merged["url"] = address_of(options["url"])
        self._check(merged)
        if "url" in options and check:
            merged = self._tried(feed, merged)
        with self._store.transaction():
            give_back = self._addresses().move(feed, merged) if "url" in options else None
            if "url" in options and not check:
                self._store.endpoints.update(feed.id, succeeded=None)
            self._store.endpoints.update(feed.id, options=merged, gone=False, due=0, held_until=0, **labels)
        if merged.get("password_file") != (feed.options or {}).get("password_file"):
            self._removals.drop_password(feed)
        return give_back

    def _tried(self, feed: Endpoint, options: dict[str, Any]) -> dict[str, Any]:
        """The options under which it can be read: if the address is a site's, with that of its feed."""
        # A removed feed's address is known to be a feed's, and until it is taken over its items would come again.
        if self._addresses().other_than(feed, options["url"]):
            return options
        feed = self._store.endpoints.get(feed.id)
        trial = replace(feed, name=options["url"], options=options, moved_to=None, active=False)
        try:
            # It is stored under its old name still, and a poll checks that.
            with suppress(Throttled):
                self._work.poll(replace(trial, name=feed.name), Job(math.inf), feedback=False)
        except FilterdError as error:
            if (found := self._work.discover(trial, error, Job(math.inf))) is None:
                error.field = "url"
                raise
            return self._tried(feed, options | {"url": found, "found_at": options["url"]})
        return options

    def remove(self, name: str | int) -> Endpoint:
        """Its login goes. Its items and judgments stay."""
        feed = self._find(name)
        self._removals.remove_feed(feed)
        return feed

    def import_opml(self, data: bytes) -> list[Added]:
        """Nothing is fetched now. A list may come from anyone, so it cannot name local files."""
        subscriptions = read_opml(data)
        adopt = self.adopter()
        outcomes = []
        with self._store.transaction():
            for each in subscriptions:
                try:
                    if each.fault:
                        raise UsageError(each.fault)
                    url = address_of(each.url, files=False)
                except UsageError as error:
                    outcomes.append(Added(each.url, "failed", each.title, str(error)))
                    continue
                is_new = adopt(url, {}, each.title, each.folder)
                outcomes.append(Added(url, "added" if is_new else "already there", each.title))
        return outcomes

    def adopter(self) -> Callable[[str, Mapping[str, Any], str | None, str | None], bool]:
        """For adding many feeds unfetched, reading the present ones just once. False means already there."""
        addresses, added = self._addresses(), set()

        def adopt(url: str, options: Mapping[str, Any], title: str | None, folder: str | None) -> bool:
            holder = addresses.holder(url)
            if is_new := sameness(url) not in added and not (holder and holder.active):
                self._register(url, options, title, folder, holder, active=True)
                added.add(sameness(url))
            return is_new

        return adopt

    def option_names(self) -> set[str]:
        return self._configuration.source_options("feed")

    def export_opml(self) -> str:
        feeds = self._feeds()
        return write_opml(
            Subscription(self._configuration.address(feed), feed.title, feed.folder) for feed in feeds
        )

    def _feeds(self) -> list[Endpoint]:
        self._catalog.register_configured()
        return self._store.endpoints.feeds()

    def _addresses(self) -> Addresses:
        self._catalog.register_configured()
        return Addresses(self._store, self._configuration)

    def _find(self, name: str | int) -> Endpoint:
        """By its number, address or title."""
        if isinstance(name, int):
            name = (feed := self._store.endpoints.get(name)).name
        else:
            holders = map(self._addresses().holder, (name, str(Path(name).expanduser().absolute())))
            feed = next((each for each in holders if each and each.active), None) or self._catalog.source(
                name
            )
        if not (feed.is_feed and feed.active):
            raise UsageError(f"{without_secrets(name)} is not among your feeds.", advice=Advice.LIST_FEEDS)
        if feed.in_config:
            raise UsageError(f"This feed is [sources.{feed.name}] in the config. Change or remove it there.")
        return feed

    def _check(self, options: Mapping[str, Any]) -> None:
        for name, value in options.get("headers", {}).items():
            if not re.fullmatch(r"[\w-]+", name, re.ASCII) or not (value.isascii() and value.isprintable()):
                raise UsageError(
                    'Write a header as "Name: value", in ASCII and on one line.', field="headers"
                )
        self._configuration.plugin(None, validate(SourceSection, {"type": "feed", **options}))

    def _register(
        self,
        url: str,
        options: Mapping[str, Any],
        title: str | None,
        folder: str | None,
        removed: Endpoint | None,
        *,
        active: bool,
    ) -> Endpoint:
        options = {**options, "url": url}
        self._check(options)
        with self._store.transaction():
            if removed:
                self._store.endpoints.update(removed.id, name=url)
            feed = self._store.endpoints.ensure("source", url, "feed")
            self._store.endpoints.update(
                feed.id,
                options=options,
                title=as_label(title) or feed.title,
                folder=as_label(folder) or feed.folder,
                active=active,
            )
            # What a feed gathered while it was removed is backlog again.
            self._store.endpoints.reset(feed.id)
        return self._store.endpoints.get(feed.id)
