"""The first step on a new item: cleaning it, and cutting it into passages and stories.

It runs in the worker processes, so it imports little. The second step is in `analysing`.
"""

from dataclasses import dataclass, replace

from filterd.api import Item
from filterd.engine.plugins.checking import UNSTORABLE
from filterd.engine.plugins.cleaning import tidy
from filterd.text.boilerplate import Passages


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
    if not split_roundups or item.backlog or _is_personal(item):
        return arrival
    # Imported late, since a backlog has no need of it.
    from filterd.text.roundups import split

    # Sanitising takes away the styles that mark headlines.
    styled = replace(arrival.item, html=item.html and UNSTORABLE.sub("", item.html))
    return replace(arrival, clippings=tuple(as_arrival(tidy(each, now)) for each in split(styled)))


def _is_personal(item: Item) -> bool:
    """A letter is about what its writer says, whatever links it also lists."""
    return (mail := item.envelope) is not None and (not mail.bulk or mail.names_user or mail.from_user)


def as_arrival(cleaned: Item) -> Arrival:
    return Arrival(cleaned, Passages.of(cleaned))
