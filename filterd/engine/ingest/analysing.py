"""The second step on new items, once their source's boilerplate is known: counting words, and making keys and rows.

It runs in the worker processes, on many items at a time.
"""

import hashlib
import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from filterd.api import Item
from filterd.kit.quoting import unquoted
from filterd.kit.similarity import tokens
from filterd.kit.urls import canonical
from filterd.store.rows import Encoded
from filterd.text.analysis import Analyser
from filterd.text.boilerplate import Passages, Repeats
from filterd.text.topical import topical

STANDS_WITHOUT_TITLE = 60
FEWEST_WORDS = 12
_TELLING_TITLE = 5
"""In words. A shorter one may head two stories."""
_SHINGLE = 4
_SKETCH = 6
_REMARK = re.compile(r"\([^()]*\)$")

_analyser = lru_cache(maxsize=1)(Analyser)

Text = tuple[Item, Passages, Repeats]


class StoryKeys(NamedTuple):
    wording: list[int]
    """A few for the text, and a negative one for the link with the title."""
    as_item: list[int]
    """For its link and for its title. A clipping or a link post retells a story with one of these, but other words."""
    as_retelling: list[int]
    is_link_post: bool


class Analysis(NamedTuple):
    topic_text: str | None
    boilerplate: str
    counts: tuple[bytes, bytes]
    keys: StoryKeys
    encoded: Encoded


def analyse(texts: Sequence[Text], languages: tuple[str, ...]) -> list[Analysis]:
    items = [stripped(*text) for text in texts]
    counts = _analyser(languages).count_all([topical(item) for item in items])
    return [
        Analysis(
            item.topic_text,
            item.boilerplate,
            (its_counts.to_bytes(), its_counts.sequence),
            keys,
            Encoded.of(item),
        )
        for item, its_counts, keys in zip(items, counts, story_keys(items), strict=True)
    ]


def stripped(item: Item, passages: Passages, repeats: Repeats) -> Item:
    own, boilerplate = passages.split(repeats)
    if not boilerplate:
        return item
    return replace(item, topic_text=own, boilerplate=f"{item.boilerplate}\n{boilerplate}".strip())


def story_keys(items: Sequence[Item]) -> list[StoryKeys]:
    keys = []
    for item, wording in zip(items, _sketches(list(map(_telling_words, items))), strict=True):
        if item.url and item.title:
            wording.append(_key(address(item)))
        its_names = names(item)
        as_item, as_retelling = ([_key(f"{kind} {name}") for name in its_names] for kind in (False, True))
        keys.append(StoryKeys(wording, as_item, as_retelling, bool(item.discussion)))
    return keys


def body_words(item: Item) -> list[str]:
    text = item.topic_text or item.text
    # A short answer is learned from together with what it quotes, but is no repeat of that.
    return tokens(unquoted(text) if item.private else text)


def address(item: Item) -> str:
    return f"{canonical(item.url or '')} {item.title.casefold()}"


def names(item: Item) -> set[str]:
    if not item.url:
        return set()
    title = tokens(_REMARK.sub("", item.title))
    return {article_link(item), " ".join(title) if len(title) >= _TELLING_TITLE else ""} - {""}


def article_link(item: Item) -> str:
    """Empty for a site's front page, which is no one story's address."""
    link = canonical(item.url or "")
    return link if "/" in link or "?" in link else ""


def _telling_words(item: Item) -> list[str]:
    words = body_words(item)
    if len(words) < STANDS_WITHOUT_TITLE:
        words = tokens(item.title) + words
    return words if len(words) >= FEWEST_WORDS else []


def _sketches(texts: Sequence[Sequence[str]]) -> list[list[int]]:
    """The smallest hashes of each text's four-word runs. Texts that mostly agree share several."""
    words = " ".join(map(" ".join, texts)).lower().encode().split()
    hashes = np.fromiter(map(zlib.crc32, words), np.uint64, len(words))
    runs = np.zeros(max(len(hashes) - _SHINGLE + 1, 0), np.uint64)
    for offset in range(_SHINGLE):
        runs = (runs ^ hashes[offset : offset + len(runs)]) * np.uint64(0x9E3779B97F4A7C15)
    runs >>= np.uint64(17)
    found = []
    for start, stop in pairwise(accumulate(map(len, texts), initial=0)):
        own = runs[start : max(stop - _SHINGLE + 1, start)]
        own.sort()
        found.append(sorted(set(own[:_SKETCH].tolist())))
    return found


def _key(text: str) -> int:
    return -int.from_bytes(hashlib.blake2b(text.encode(), digest_size=6).digest())
