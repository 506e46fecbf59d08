"""Finds the story that a new item repeats."""

import hashlib
import re
from collections import Counter

from filterd.api import Item
from filterd.engine.cycle.arrivals import FEWEST_WORDS, STANDS_WITHOUT_TITLE, address, body_words
from filterd.kit.similarity import same_story, tokens
from filterd.kit.urls import canonical
from filterd.model import DAY, STORY_DAYS, Stored
from filterd.store.store import Store

_MOST_COMPARED = 4
_TELLING_TITLE = 5
"""In words. A shorter one may head two stories."""
_REMARK = re.compile(r"\([^()]*\)$")


def find_story(
    store: Store, source: int, item: Item, keys: list[int], now: float, *, clipping: bool = False
) -> int | None:
    """`keys` are those of its wording."""
    votes = Counter(store.items.sharing_story_keys([*keys, *(key for key in keys if key < 0)]))
    likely = [number for number, shared in votes.most_common(_MOST_COMPARED) if shared > 1]
    # An item looks for its link and title among the clippings, and a clipping among all items.
    wanted = name_keys(item, clipping=True) + (name_keys(item, clipping=False) if clipping else [])
    if not (likely := store.items.sharing_story_keys(wanted)[:_MOST_COMPARED] + likely):
        return None
    candidates = store.items.many(likely)
    for earlier in filter(None, map(candidates.get, likely)):
        if abs(now - earlier.arrived) <= STORY_DAYS * DAY and _repeats(earlier, source, item, clipping):
            return earlier.story
    return None


def name_keys(item: Item, *, clipping: bool) -> list[int]:
    """Look-up keys for a roundup's retelling of a story, which has its link or its title but other words."""
    return [
        -int.from_bytes(hashlib.blake2b(f"{clipping} {name}".encode(), digest_size=6).digest())
        for name in _names(item)
    ]


def _names(item: Item) -> set[str]:
    if not item.url:
        return set()
    link, title = canonical(item.url), tokens(_REMARK.sub("", item.title))
    # A site's front page is no one story's address.
    return {
        *([link] if "/" in link or "?" in link else []),
        *([" ".join(title)] if len(title) >= _TELLING_TITLE else []),
    }


def _repeats(earlier: Stored, source: int, item: Item, clipping: bool) -> bool:
    # One newsletter may put a new story under the same heading, or the same link, in every issue.
    elsewhere = (earlier.source, earlier.item.facets.get("sender")) != (source, item.facets.get("sender"))
    if (clipping or earlier.roundup) and elsewhere and _names(item) & _names(earlier.item):
        return True
    if clipping and (item.title, item.text) == (earlier.item.title, earlier.item.text):
        return True
    # Each message that a person sends deserves its own decision, however like another it is.
    if item.private and earlier.item.private and "list" not in item.facets and not clipping:
        return False
    if earlier.source != source and item.url and item.title and address(item) == address(earlier.item):
        return True
    ours, theirs = body_words(item), body_words(earlier.item)
    # Under one subject, two people may give the same short answer.
    if item.private and item.author != earlier.item.author and min(len(ours), len(theirs)) < FEWEST_WORDS:
        return False
    if min(len(ours), len(theirs)) < STANDS_WITHOUT_TITLE:
        ours, theirs = tokens(item.title) + ours, tokens(earlier.item.title) + theirs
    return min(len(ours), len(theirs)) >= FEWEST_WORDS and same_story(ours, theirs)
