"""The `feed` source: one feed, from the web or a file."""

import base64
import hashlib
import time
from collections.abc import Generator, Iterator
from datetime import timedelta
from functools import partial
from importlib.metadata import version
from pathlib import Path

from pydantic import Field

from filterd.api import (
    Config,
    ConfigPath,
    Cursor,
    FilterdError,
    Item,
    Response,
    Source,
    Throttled,
    Unavailable,
)
from filterd.kit.extras import require_extra
from filterd.kit.urls import host_of, is_web, unwrapped
from filterd_plugins.feed.document import Document, NotAFeed
from filterd_plugins.feed.identity import Identifier, Upgrade
from filterd_plugins.feed.pace import cache_lifetime, is_one_edition, posting_pace
from filterd_plugins.feed.pages import feed_candidates, with_full_text
from filterd_plugins.feed.parser import in_worker, parse, read
from filterd_plugins.feed.unchanged import Unchanged

MAX_FILE = 256_000_000
_ACCEPT = "application/atom+xml, application/rss+xml, application/feed+json, application/xml;q=0.9, */*;q=0.5"
# Some servers answer 304 for ever, so now and then the question is not asked.
_CONDITIONAL_POLLS = 50
_CONDITIONAL_SECONDS = 3 * 86400
_REDIRECTS_TO_TRUST = 3
_FULL_TEXT_SECONDS = 40
_READER = f"filterd {version('filterd')}, feedparser {version('feedparser')}"
_MOST_AT_ONCE = 20_000
"""The host takes a source that yields many more in one fetch for one that never ends."""


class FeedConfig(Config):
    url: str
    """The feed's address, or the absolute path of a file."""
    headers: dict[str, str] = Field(default_factory=dict)
    user: str | None = None
    password_command: str | None = None
    password_file: ConfigPath | None = None
    password_credential: str | None = None
    full_text: bool = False
    """Fetch each new entry's page, for feeds that give only a teaser."""
    found_at: str | None = None
    """The page that named this feed."""


class FeedSource(Source[FeedConfig]):
    _page: Response | None = None
    """What was there in place of a feed, so that `discover` need not ask for it again."""

    def fetch(self, cursor: Cursor) -> Iterator[Item]:
        self._follow_edit(cursor)
        now = self.context.now().timestamp()
        asked = (
            cursor.get("reader") == _READER
            and cursor.get("unchanged", 0) < _CONDITIONAL_POLLS
            and 0 <= now - cursor.get("read", 0) < _CONDITIONAL_SECONDS
        )
        response, document = self._download(cursor, conditional=asked and not cursor.get("frozen"))
        if document is not None and not (yield from self._new_entries(cursor, response, document, asked)):
            return
        if response.status == 304:
            cursor["unchanged"] = cursor.get("unchanged", 0) + 1
        else:
            cursor.update(
                _validators(response), digest=_digest(response), unchanged=0, read=now, reader=_READER
            )
        self._note_redirect(cursor, response)
        self.context.moved_to(cursor.get("moved_to"))
        hurried = cursor.get("hurried") and not cursor.get("editions")
        pace = 0 if hurried else max(cursor.get("pace", 0), cache_lifetime(response.headers))
        if pace > 0:
            self.context.poll_again(timedelta(seconds=min(pace, 10**8)))

    def discover(self) -> str | None:
        if is_web(self.config.url):
            page, self._page = self._page or self._get(self.config.url), None
            for candidate, is_declared in in_worker(self.context, feed_candidates, page).items():
                try:
                    response = self._get(candidate)
                    in_worker(self.context, partial(parse, url=response.url), response.body)
                except FilterdError as error:
                    # The page may have used up the host's turn, as it would every time.
                    if not (is_declared and isinstance(error, Throttled)):
                        continue
                return candidate
        return None

    def _follow_edit(self, cursor: Cursor) -> None:
        """Given a new address, forget what the old server said, and keep what is known of the entries."""
        if cursor.setdefault("url", self.config.url) != self.config.url:
            for key in ("etag", "modified", "frozen", "redirect", "moved_to"):
                cursor.pop(key, None)
            cursor.update(url=self.config.url, **({"digest": ""} if "digest" in cursor else {}))

    def _download(self, cursor: Cursor, *, conditional: bool) -> tuple[Response, Document | None]:
        """The document is None if it has not changed."""
        if not is_web(self.config.url):
            return self._parsed(cursor, self._read_file())
        names = {"etag": "if-none-match", "modified": "if-modified-since"} if conditional else {}
        conditions = {header: cursor[key] for key, header in names.items() if cursor.get(key)}
        if moved_to := cursor.get("moved_to"):
            try:
                return self._parsed(cursor, self._get(moved_to, conditions))
            except FilterdError as error:
                if isinstance(error, Unavailable) and error.retry_after:
                    raise
                # The redirect may have been a mistake, and the old address may know of a newer one.
                del cursor["moved_to"]
        return self._parsed(cursor, self._get(self.config.url, conditions))

    def _parsed(self, cursor: Cursor, response: Response) -> tuple[Response, Document | None]:
        # After an upgrade, an unchanged document shows for certain how the old entries are now read.
        is_known = _digest(response) == cursor.get("digest") and cursor.get("reader") == _READER
        if response.status == 304 or is_known:
            return response, None
        base = response.url if is_web(response.url) else None
        content_type = response.headers.get("content-type", "")
        known = self._unchanged(cursor).digests
        try:
            return response, read(self.context, response.body, base, content_type, known)
        except NotAFeed:
            self._page = None if "digest" in cursor else response
            raise

    def _unchanged(self, cursor: Cursor) -> Unchanged:
        return Unchanged(
            self.context.state, cursor.get("listed", []) if cursor.get("reader") == _READER else []
        )

    def _new_entries(
        self, cursor: Cursor, response: Response, document: Document, asked: bool
    ) -> Generator[Item, None, bool]:
        """Returns False if it stopped early, and so must see this document again."""
        self.context.describe(document.title)
        self.context.warn("cut off", "The feed breaks off before its end." if document.cut_off else None)
        listed = cursor.get("listed", [])
        identifier = Identifier(self.context.state, self.context.recall, listed, _upgrade(cursor, response))
        unchanged = self._unchanged(cursor)
        document = unchanged.filled_in(document)
        entries = identifier.sort(document.entries, document.traits, unchanged.ids)
        started = time.monotonic()
        # Feeds list the newest first; item numbers should rise with time.
        for count, item in enumerate(reversed(entries.new)):
            wants_page = self.config.full_text and "digest" in cursor
            if count >= _MOST_AT_ONCE or (wants_page and time.monotonic() - started > _FULL_TEXT_SECONDS):
                self.context.poll_again(timedelta(0))
                return False
            if wants_page:
                item = self._with_full_text(item)
            identifier.remember(item)
            yield item
        cursor["hurried"] = bool(cursor.get("listed")) and 0 < len(entries.new) == len(entries.listed)
        cursor["editions"] = is_one_edition(document, cursor.get("read", 0))
        if cursor["hurried"] and cursor["editions"]:
            self.context.warn("gap", None)
        elif cursor["hurried"] and not cursor.get("gap"):
            cursor["gap"] = True
            self.context.warn(
                "gap",
                "Two fetches in a row shared no entry, so items were probably missed. "
                "Edit the feed to give it a shorter interval.",
            )
        validators = _validators(response)
        if entries.new and not asked and any(validators.values()) and validators.items() <= cursor.items():
            cursor["frozen"] = True
            self.context.warn(
                "stale", "The server calls the feed unchanged when it is not. It is now always fetched whole."
            )
        cursor["listed"] = entries.listed or cursor.get("listed", [])
        unchanged.keep(document, entries.ids)
        cursor["pace"] = posting_pace(document, self.context.now())
        return True

    def _note_redirect(self, cursor: Cursor, response: Response) -> None:
        """Adopt a new address once it has given this same feed several times running."""
        target, times = cursor.pop("redirect", (None, 0))
        if response.moved_permanently and not cursor.get("hurried"):
            times = times + 1 if target == response.url else 1
            if times < _REDIRECTS_TO_TRUST:
                cursor["redirect"] = response.url, times
            else:
                cursor["moved_to"] = response.url

    def _with_full_text(self, item: Item) -> Item:
        try:
            require_extra("fulltext", "trafilatura")
            if item.url:
                page = self._get(unwrapped(item.url), {"accept": "text/html, */*;q=0.5"})
                item = in_worker(self.context, partial(with_full_text, item), page)
        except FilterdError as error:
            self.context.warn("full text", f"An entry kept its teaser. {error}")
        return item

    def _get(self, url: str, headers: dict[str, str] | None = None) -> Response:
        config = self.config
        own = config.found_at or config.url
        # Credentials stay with the host that they were given for, and are never sent with less protection.
        is_own = host_of(url) == host_of(own) and (url.startswith("https:") or not own.startswith("https:"))
        sent = {"accept": _ACCEPT, **(config.headers if is_own else {}), **(headers or {})}
        if is_own and config.user:
            pair = f"{config.user}:{self.context.secret('password')}"
            sent["authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        return self.context.http.request("GET", url, headers=sent, found_at=own)

    def _read_file(self) -> Response:
        path = Path(self.config.url).expanduser()
        try:
            if path.stat().st_size > MAX_FILE or not path.is_file():
                raise FilterdError(f"{path} is not a file of at most {MAX_FILE // 10**6} MB.")
            return Response(url=str(path), status=200, headers={}, body=path.read_bytes())
        except OSError as error:
            raise FilterdError(f"Cannot read {path}: {error.strerror}.") from None


def _upgrade(cursor: Cursor, response: Response) -> Upgrade | None:
    if cursor.get("listed") and cursor.get("reader") != _READER:
        cursor["upgraded"] = cursor.get("read", 0)
        return Upgrade(cursor["upgraded"], True, _digest(response) == cursor.get("digest"))
    return Upgrade(cursor["upgraded"]) if cursor.get("upgraded") else None


def _validators(response: Response) -> dict[str, str | None]:
    return {"etag": response.headers.get("etag"), "modified": response.headers.get("last-modified")}


def _digest(response: Response) -> str:
    return hashlib.blake2b(response.body, digest_size=12).hexdigest()
