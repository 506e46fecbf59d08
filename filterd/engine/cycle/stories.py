"""Finds the story that a new item repeats."""

from collections import Counter

from filterd.api import Item
from filterd.engine.cycle.arrivals import FEWEST_WORDS, STANDS_WITHOUT_TITLE, address, body_words
from filterd.kit.similarity import same_story, tokens
from filterd.model import DAY, STORY_DAYS, Stored
from filterd.store.store import Store

_MOST_COMPARED = 4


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
    if earlier.source != source and item.url and item.title and address(item) == address(earlier.item):
        return True
    ours, theirs = body_words(item), body_words(earlier.item)
    # Under one subject, two people may give the same short answer.
    if item.private and item.author != earlier.item.author and min(len(ours), len(theirs)) < FEWEST_WORDS:
        return False
    if min(len(ours), len(theirs)) < STANDS_WITHOUT_TITLE:
        ours, theirs = tokens(item.title) + ours, tokens(earlier.item.title) + theirs
    return min(len(ours), len(theirs)) >= FEWEST_WORDS and same_story(ours, theirs)
