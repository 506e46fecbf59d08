"""Finds the story that a new item repeats."""

from collections import Counter
from collections.abc import Iterable

from filterd.api import Item
from filterd.engine.ingest.analysing import (
    FEWEST_WORDS,
    STANDS_WITHOUT_TITLE,
    StoryKeys,
    address,
    article_link,
    body_words,
    names,
)
from filterd.kit.similarity import same_story, tokens
from filterd.learn.schedule import sample_priority
from filterd.model import DAY, STORY_DAYS, Stored
from filterd.store.items import Items
from filterd.store.store import Store
from filterd.text.subjects import base_subject

_MOST_COMPARED = 4


class Stories:
    """Serves for one transaction: `find` and `add` each item in turn, then `flush`.

    Most items share no key with any other, which one query shows for them all.
    """

    def __init__(self, items: Items, batch: Iterable[StoryKeys], now: float) -> None:
        self._items = items
        self._now = now
        self._known = items.known_story_keys(
            key for keys in batch for key in (*keys.wording, *keys.as_item, *keys.as_retelling)
        )
        self._unstored: list[tuple[int, int]] = []

    def find(self, source: int, item: Item, keys: StoryKeys, *, clipping: bool, surely: bool) -> int | None:
        """With `surely`, like words are not enough."""
        wording = [key for key in keys.wording if key in self._known]
        wording += [key for key in wording if key < 0]
        # An item looks for its link and title among the retellings, and a retelling among all items.
        others = keys.as_item if clipping or keys.is_link_post else []
        wanted = [key for key in keys.as_retelling + others if key in self._known]
        if len(wording) < 2 and not wanted:
            return None
        self.flush()
        votes = Counter(self._items.sharing_story_keys(wording))
        likely = self._items.sharing_story_keys(wanted)[:_MOST_COMPARED]
        likely += [number for number, shared in votes.most_common(_MOST_COMPARED) if shared > 1]
        stored = self._items.many(likely)
        for earlier in filter(None, map(stored.get, dict.fromkeys(likely))):
            is_recent = abs(self._now - earlier.arrived) <= STORY_DAYS * DAY
            if surely and not _is_same_article(earlier, source, item, clipping):
                continue
            if is_recent and _repeats(earlier, source, item, clipping):
                return earlier.story
        return None

    def add(self, number: int, keys: StoryKeys, *, clipping: bool) -> None:
        own = keys.wording + (keys.as_retelling if clipping or keys.is_link_post else keys.as_item)
        self._known.update(own)
        self._unstored += [(key, number) for key in own]

    def flush(self) -> None:
        self._items.add_story_keys(self._unstored)
        self._unstored = []


def choose_first_copies(store: Store, settled: int) -> None:
    """In the backlog since a checkpoint, a story's earliest copy stands for it, and not the one fetched soonest."""
    if copies := store.items.earlier_copies(store.counts.item_at(settled)):
        store.counts.count_instead(
            [(story, number, sample_priority(key, settled)) for story, number, key in copies]
        )
    for story, number, _ in copies:
        store.items.lead_story(story, number)


def _is_elsewhere(earlier: Stored, source: int, item: Item) -> bool:
    return _is_other_feed(earlier, source, item) or earlier.item.facets.get("sender") != item.facets.get(
        "sender"
    )


def _is_other_feed(earlier: Stored, source: int, item: Item) -> bool:
    return (earlier.source, earlier.item.facets.get("feed")) != (source, item.facets.get("feed"))


def _is_same_article(earlier: Stored, source: int, item: Item, clipping: bool) -> bool:
    """Another publisher's, under the same headline or link. A message is an event of its own."""
    named = item.title.casefold() == earlier.item.title.casefold() or bool(names(item) & names(earlier.item))
    return named and (clipping or (not item.private and _is_elsewhere(earlier, source, item)))


def _repeats(earlier: Stored, source: int, item: Item, clipping: bool) -> bool:
    # One newsletter may put a new story under the same heading, or the same link, in every issue.
    elsewhere = _is_elsewhere(earlier, source, item)
    if (clipping or earlier.roundup) and elsewhere and names(item) & names(earlier.item):
        return True
    # Whoever posts a link chooses its title.
    is_link_post = item.discussion or earlier.item.discussion
    if (
        is_link_post
        and article_link(item) == article_link(earlier.item) != ""
        and (elsewhere or not item.text)
    ):
        return True
    if clipping and (item.title, item.text) == (earlier.item.title, earlier.item.text):
        return True
    if item.private and earlier.item.private and not clipping:
        # Each message that a person sends deserves its own decision, however like another it is.
        if "list" not in item.facets:
            return False
        # Notices from one template differ in a word, and that word is the news.
        if not earlier.roundup and base_subject(item.title) != base_subject(earlier.item.title):
            return False
        if (
            not elsewhere
            and item.facets["list"] == earlier.item.facets.get("list")
            and item.text != earlier.item.text
        ):
            return False
    if (
        _is_other_feed(earlier, source, item)
        and item.url
        and item.title
        and address(item) == address(earlier.item)
    ):
        return True
    ours, theirs = body_words(item), body_words(earlier.item)
    # Under one subject, two people may give the same short answer.
    if item.private and item.author != earlier.item.author and min(len(ours), len(theirs)) < FEWEST_WORDS:
        return False
    if min(len(ours), len(theirs)) < STANDS_WITHOUT_TITLE:
        ours, theirs = tokens(item.title) + ours, tokens(earlier.item.title) + theirs
    if min(len(ours), len(theirs)) < FEWEST_WORDS or not same_story(ours, theirs):
        return False
    # What one feed keeps repeating may be a form, and the figures in it are the news.
    is_stripped = item.boilerplate or earlier.item.boilerplate
    if is_stripped and not (elsewhere or item.private):
        return same_story(tokens(item.text), tokens(earlier.item.text))
    return True
