"""Tells one sender's kinds of mail apart, such as offers and receipts, by the words that a template repeats."""

import heapq
import statistics
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from filterd.kit.similarity import tokens

READ = 6000
"""How many characters of a text are looked at."""
_APART = 0.5
_CHANCE = 0.2
"""Overlaps that differ by less may differ only because their topics do."""
_SIZES = 4


class Shape(NamedTuple):
    form: int | None
    """As `Envelope.form`."""
    words: frozenset[int]
    """Hashes, so that it can outlive its message."""


def shape_of(form: int | None, text: str) -> Shape:
    words = set(tokens(text[:READ].casefold()))
    return Shape(form, frozenset(zlib.crc32(word.encode(errors="replace")) for word in words))


def overlap(one: Shape, other: Shape) -> float:
    return len(one.words & other.words) / (len(one.words | other.words) or 1)


def are_apart(one: Shape, other: Shape, rest: Sequence[Shape]) -> bool:
    """Whether two messages are of different kinds, in the light of the `rest` of their sender's mail.

    They are if they are put together differently, if one is far longer, or if either is much closer to others.
    """
    fewer, more = sorted((len(one.words), len(other.words)))
    if one.form != other.form or more > _SIZES * fewer:
        return True
    near, others = overlap(one, other), set(rest) - {one, other}
    # The two closest, since a message that was sent twice is no kind of its own.
    closest = max(
        statistics.fmean(heapq.nlargest(2, [overlap(own, each) for each in others] or [0]))
        for own in (one, other)
    )
    return near < min(_APART * closest, closest - _CHANCE)
