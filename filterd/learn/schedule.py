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
_OUTGROWN, _LONGEST_ROUND = 8, 4096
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


def is_due(settled: int, counted: int) -> bool:
    """Whether a round of polls that ends at `counted` items makes a new checkpoint.

    Moving in steps keeps refits rare, and lets every process derive the very same profile.
    """
    return counted - counted % _step(counted) > settled


def in_force(settled: int, counted: int) -> range:
    """From the last item whose statistics are in use to the count at which that ends.

    Within a round they stay those of the `settled` checkpoint, until the store has grown far beyond it.
    """
    start = settled
    while (stop := start + min(max((_OUTGROWN - 1) * start, _OUTGROWN), _LONGEST_ROUND)) <= counted:
        start = stop
    return range(start, stop)


def sample_priority(key: str, settled: int) -> float:
    """The sample is the items of highest priority: a stable random draw that leans to those of recent rounds.

    It goes by an item's own ID, so that the order of fetching within a round does not matter.
    """
    digest = hashlib.blake2b(key.encode(errors="replace"), digest_size=6).digest()
    uniform = (int.from_bytes(digest) + 0.5) / 2**48
    return settled - _SAMPLE_MEMORY * math.log(-math.log(uniform))


def sample_size(peers: int) -> int:
    """Small enough to be half of the relevant items' kind, mail or public, if the stream has `peers` of those."""
    return min(max(2 * peers, SMALLEST_SAMPLE), SAMPLE_SIZE) if peers >= _FEWEST_PEERS else SAMPLE_SIZE


def _step(counted: int) -> int:
    size = 1 << counted.bit_length() >> 1
    return min(max(min(size // 2, _EARLY_STEP), size // 8, 1), LONGEST_STEP)
