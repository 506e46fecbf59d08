"""All that can be worked out from one item alone. It runs in the worker processes, so it imports little."""

import hashlib
from dataclasses import dataclass, replace
from functools import lru_cache

from filterd.api import Item
from filterd.engine.hosting.checking import UNSTORABLE
from filterd.engine.hosting.cleaning import tidy
from filterd.kit.quoting import unquoted
from filterd.kit.similarity import sketch, tokens
from filterd.kit.urls import canonical
from filterd.text.analysis import Analyser
from filterd.text.boilerplate import Passages
from filterd.topical import topical

STANDS_WITHOUT_TITLE = 60
FEWEST_WORDS = 12

_analyser = lru_cache(maxsize=1)(Analyser)


@dataclass(frozen=True)
class Arrival:
    item: Item
    """Cleaned."""
    counts: bytes
    story_keys: list[int]
    passages: Passages
    clippings: "tuple[Arrival, ...]" = ()
    """Its stories, if it is a roundup."""


def prepare(item: Item, languages: tuple[str, ...], now: float, split_roundups: bool = False) -> Arrival:
    """From an item as its plugin yielded it."""
    analyser = _analyser(languages)
    arrival = analyse(tidy(item, now), analyser)
    if not split_roundups or item.backlog:
        return arrival
    # Imported late, since a backlog has no need of it.
    from filterd.text.roundups import split

    # Sanitising takes away the styles that mark headlines.
    styled = replace(arrival.item, html=item.html and UNSTORABLE.sub("", item.html))
    return replace(arrival, clippings=tuple(analyse(tidy(each, now), analyser) for each in split(styled)))


def analyse(item: Item, analyser: Analyser) -> Arrival:
    return Arrival(item, analyser.count(topical(item)).to_bytes(), story_keys(item), Passages.of(item))


def story_keys(item: Item) -> list[int]:
    """Look-up keys: a few for the wording, and one for the link with the title."""
    words = body_words(item)
    if len(words) < STANDS_WITHOUT_TITLE:
        words = tokens(item.title) + words
    keys = sketch(words) if len(words) >= FEWEST_WORDS else []
    if item.url and item.title:
        digest = hashlib.blake2b(address(item).encode(), digest_size=6).digest()
        keys.append(-int.from_bytes(digest))
    return keys


def body_words(item: Item) -> list[str]:
    text = item.topic_text or item.text
    # A short answer is learned from together with what it quotes, but is no repeat of that.
    return tokens(unquoted(text) if item.private else text)


def address(item: Item) -> str:
    return f"{canonical(item.url or '')} {item.title.casefold()}"
