"""Which statistics and which items a profile rests on. Items are numbered from 1 as they are counted."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from filterd.api import Model

SAMPLE_SIZE = 1000
NEIGHBOURS = 30
RECENT_PICKS = 250
_EARLY_STEP, LONGEST_STEP = 128, 512
_SAMPLE_MEMORY = 5000
_FEWEST_PEERS, SMALLEST_SAMPLE = 15, 100


class UnjudgedPick(NamedTuple):
    item: int
    probability: float
    standard_score: float | None
    shown: float | None = None
    """When a list first showed it, a sink delivered it or the reader cleared it."""
    opened: float | None = None


class Pooled(NamedTuple):
    """What is known of the reader over all interests. Like the statistics, it takes effect at checkpoints."""

    model: Model
    active: float
    """When they had last judged or opened anything."""


def picks_in_evidence(
    picks: Sequence[UnjudgedPick], horizon: int, active: float
) -> Iterator[tuple[UnjudgedPick, bool]]:
    """The latest that the reader has responded to or that came by item `horizon`, and whether each was passed over.

    A pick was passed over only if the reader has been `active` since it was shown: they may be away.
    """
    kept = []
    for pick in reversed(picks):
        passed_over = pick.opened is None and pick.shown is not None and pick.shown <= active
        if passed_over or pick.opened is not None or pick.item <= horizon:
            kept.append((pick, passed_over))
            if len(kept) == RECENT_PICKS:
                break
    return reversed(kept)


def checkpoint(counted: int) -> int:
    """The last item whose statistics are in use once `counted` items have been seen.

    Moving in steps keeps refits rare, and lets every process derive the very same profile.
    """
    return counted - counted % _step(counted)


def next_checkpoint(counted: int) -> int:
    return checkpoint(counted) + _step(counted)


def sample_priority(ordinal: int) -> float:
    """The sample is the items of highest priority: a stable random draw that leans to recent ones."""
    digest = hashlib.blake2b(str(ordinal).encode(), digest_size=6).digest()
    uniform = (int.from_bytes(digest) + 0.5) / 2**48
    return ordinal - _SAMPLE_MEMORY * math.log(-math.log(uniform))


def sample_size(peers: int) -> int:
    """Small enough to be half of the relevant items' kind, mail or public, if the stream has `peers` of those."""
    return min(max(2 * peers, SMALLEST_SAMPLE), SAMPLE_SIZE) if peers >= _FEWEST_PEERS else SAMPLE_SIZE


def _step(counted: int) -> int:
    size = 1 << counted.bit_length() >> 1
    return min(max(min(size // 2, _EARLY_STEP), size // 8, 1), LONGEST_STEP)
