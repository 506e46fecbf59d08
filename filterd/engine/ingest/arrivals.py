"""The first step on a new item: cleaning it, and cutting it into passages and stories.

It runs in the worker processes, so it imports little. The second step is in `analysing`.
"""

from dataclasses import dataclass, replace

from filterd.api import Item
from filterd.engine.plugins.checking import UNSTORABLE
from filterd.engine.plugins.cleaning import MAX_TEXT, tidy
from filterd.text.boilerplate import Passages
from filterd.text.roundups import split
from filterd.text.topical import with_remainder


@dataclass(frozen=True)
class Arrival:
    item: Item
    """Cleaned."""
    passages: Passages
    clippings: "tuple[Arrival, ...]" = ()
    """Its stories, if it is a roundup."""


def prepare(item: Item, now: float, split_roundups: bool = False) -> Arrival:
    """From an item as its plugin yielded it."""
    arrival = as_arrival(tidy(item, now))
    if not split_roundups or item.backlog:
        return arrival
    # Sanitising takes away the styles that mark headlines.
    styled = replace(arrival.item, html=item.html and UNSTORABLE.sub("", item.html))
    if not (parts := split(styled)):
        return arrival
    if remainder := UNSTORABLE.sub("", parts.topic_text[:MAX_TEXT]):
        arrival = as_arrival(with_remainder(arrival.item, remainder))
    return replace(arrival, clippings=tuple(as_arrival(tidy(each, now)) for each in parts.clippings))


def as_arrival(cleaned: Item) -> Arrival:
    return Arrival(cleaned, Passages.of(cleaned))
