"""Which statistics and which items a profile rests on. Items are numbered from 1 as they are counted."""

import hashlib
import math

SAMPLE_SIZE = 1000
NEIGHBOURS = 30
RECENT_PICKS = 250
_EARLY_STEP, _LONGEST_STEP = 128, 512
_SAMPLE_MEMORY = 5000
_FEWEST_PEERS, _SMALLEST_SAMPLE = 15, 100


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
    return min(max(2 * peers, _SMALLEST_SAMPLE), SAMPLE_SIZE) if peers >= _FEWEST_PEERS else SAMPLE_SIZE


def _step(counted: int) -> int:
    size = 1 << counted.bit_length() >> 1
    return min(max(min(size // 2, _EARLY_STEP), size // 8, 1), _LONGEST_STEP)
