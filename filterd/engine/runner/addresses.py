"""Which feed an address belongs to, however it is spelled."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from filterd.api import UsageError
from filterd.engine.plugins.configuration import Configuration
from filterd.kit.urls import canonical, is_web, without_secrets
from filterd.model import Endpoint
from filterd.store.store import Store


def sameness(url: str) -> str:
    """Two addresses of one feed differ at most in scheme, `www.` and a closing slash."""
    return canonical(url.partition("?")[0]) + "?" + url.partition("?")[2] if is_web(url) else url


class Addresses:
    """As they stand when it is made."""

    def __init__(self, store: Store, configuration: Configuration) -> None:
        self._store = store
        feeds = [
            each for each in store.endpoints.every("source") if each.is_feed and (each.active or each.options)
        ]
        self._named = {feed.name: feed for feed in feeds}
        self._alike = {
            sameness(configuration.address(each)): feed
            for feed in sorted(feeds, key=lambda feed: feed.active)
            for each in (feed, replace(feed, moved_to=None))
        }

    def holder(self, url: str) -> Endpoint | None:
        """A present feed or else a removed one, and of those, the one that spells it so."""
        found = filter(None, [self._named.get(url), self._alike.get(sameness(url))])
        return max(found, key=lambda feed: feed.active, default=None)

    def other_than(self, feed: Endpoint, url: str) -> Endpoint | None:
        """The removed feed that had this address. Raises if a present one has it."""
        holders = filter(None, [self.holder(url), self._named.get(url)])
        other = next((each for each in holders if each.id != feed.id), None)
        if other and other.active:
            raise UsageError(
                f"That is the address of {without_secrets(other.label)}, another of your feeds.", field="url"
            )
        return other

    def move(self, feed: Endpoint, options: Mapping[str, Any]) -> Callable[[], None] | None:
        """To the `url` in these options. If it takes over a removed feed's items, gives the way to return them."""
        endpoints = self._store.endpoints
        with self._store.transaction():
            removed = self.other_than(feed, options["url"])
            give_back = endpoints.absorb(feed.id, removed.id) if removed else None
            endpoints.update(feed.id, name=options["url"], options=options, moved_to=None, failures=0)
        return give_back
