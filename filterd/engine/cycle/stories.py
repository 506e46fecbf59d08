"""Finds the story that a new item repeats."""

from collections import Counter
from collections.abc import Iterable

from filterd.api import Item
from filterd.engine.cycle.analysing import (
    FEWEST_WORDS,
    STANDS_WITHOUT_TITLE,
    StoryKeys,
    address,
    body_words,
    names,
)
from filterd.kit.similarity import same_story, tokens
from filterd.model import DAY, STORY_DAYS, Stored
from filterd.store.items import Items

_MOST_COMPARED = 4


class Stories:
    """Serves for one batch, in its transaction: `find` and `add` each item in turn, then `flush`.

    Most items share no key with any other, which one query shows for the whole batch.
    """

    def __init__(self, items: Items, source: int, batch: Iterable[StoryKeys], now: float) -> None:
        self._items = items
        self._source = source
        self._now = now
        self._known = items.known_story_keys(key for keys in batch for kind in keys for key in kind)
        self._unstored: list[tuple[int, int]] = []

    def find(self, item: Item, keys: StoryKeys, *, clipping: bool) -> int | None:
        wording = [key for key in keys.wording if key in self._known]
        wording += [key for key in wording if key < 0]
        # An item looks for its link and title among the clippings, and a clipping among all items.
        wanted = [key for key in keys.as_clipping + (keys.as_item if clipping else []) if key in self._known]
        if len(wording) < 2 and not wanted:
            return None
        self.flush()
        votes = Counter(self._items.sharing_story_keys(wording))
        likely = self._items.sharing_story_keys(wanted)[:_MOST_COMPARED]
        likely += [number for number, shared in votes.most_common(_MOST_COMPARED) if shared > 1]
        for earlier in filter(None, map(self._items.get, likely)):
            is_recent = abs(self._now - earlier.arrived) <= STORY_DAYS * DAY
            if is_recent and _repeats(earlier, self._source, item, clipping):
                return earlier.story
        return None

    def add(self, number: int, keys: StoryKeys, *, clipping: bool) -> None:
        own = keys.wording + (keys.as_clipping if clipping else keys.as_item)
        self._known.update(own)
        self._unstored += [(key, number) for key in own]

    def flush(self) -> None:
        self._items.add_story_keys(self._unstored)
        self._unstored = []


def _repeats(earlier: Stored, source: int, item: Item, clipping: bool) -> bool:
    # One newsletter may put a new story under the same heading, or the same link, in every issue.
    elsewhere = (earlier.source, earlier.item.facets.get("sender")) != (source, item.facets.get("sender"))
    if (clipping or earlier.roundup) and elsewhere and names(item) & names(earlier.item):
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
