"""Finds the story that a new item repeats."""

import hashlib
from collections import Counter

from filterd.api import Item
from filterd.kit.similarity import same_story, sketch, tokens
from filterd.kit.urls import canonical
from filterd.model import DAY, STORY_DAYS, Stored
from filterd.store.store import Store

_STANDS_WITHOUT_TITLE = 60
_FEWEST_WORDS = 12
_MOST_COMPARED = 4


def story_keys(item: Item) -> list[int]:
    """Look-up keys: a few for the wording, and one for the link with the title."""
    words = _words(item)
    keys = sketch(words) if len(words) >= _FEWEST_WORDS else []
    if item.url and item.title:
        digest = hashlib.blake2b(_address(item).encode(), digest_size=6).digest()
        keys.append(-int.from_bytes(digest))
    return keys


def find_story(store: Store, source: int, item: Item, keys: list[int], now: float) -> int | None:
    votes = Counter(store.items.sharing_story_keys([*keys, *(key for key in keys if key < 0)]))
    likely = [number for number, shared in votes.most_common(_MOST_COMPARED) if shared > 1]
    if not likely:
        return None
    candidates = store.items.many(likely)
    for earlier in filter(None, map(candidates.get, likely)):
        if abs(now - earlier.arrived) <= STORY_DAYS * DAY and _repeats(earlier, source, item):
            return earlier.story
    return None


def _repeats(earlier: Stored, source: int, item: Item) -> bool:
    # Each message that a person sends deserves its own decision, however like another it is.
    if item.private and earlier.item.private and "list" not in item.facets:
        return False
    if earlier.source != source and item.url and item.title and _address(item) == _address(earlier.item):
        return True
    ours, theirs = _body(item), _body(earlier.item)
    if min(len(ours), len(theirs)) < _STANDS_WITHOUT_TITLE:
        ours, theirs = tokens(item.title) + ours, tokens(earlier.item.title) + theirs
    return min(len(ours), len(theirs)) >= _FEWEST_WORDS and same_story(ours, theirs)


def _words(item: Item) -> list[str]:
    body = _body(item)
    return body if len(body) >= _STANDS_WITHOUT_TITLE else tokens(item.title) + body


def _body(item: Item) -> list[str]:
    return tokens(item.topic_text or item.text)


def _address(item: Item) -> str:
    return f"{canonical(item.url or '')} {item.title.casefold()}"
