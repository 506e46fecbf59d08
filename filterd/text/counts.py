"""An item's term counts, kept raw so that its weights can follow the statistics."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

MAX_COUNT = 255


@dataclass(frozen=True)
class Counts:
    terms: NDArray[np.uint32]
    """Term numbers, ascending."""
    title: NDArray[np.uint8]
    body: NDArray[np.uint8]
    sequence: bytes = b""
    """Its words in order, as `phrases` describes."""
    meaning: NDArray[np.int8] | None = None
    """Its embedding, where one is in use. It is stored apart from the counts."""

    @property
    def length(self) -> int:
        return int(self.title.sum()) + int(self.body.sum())

    @cached_property
    def key(self) -> bytes:
        """The same for items with the same counts."""
        return hashlib.blake2b(self.to_bytes(), digest_size=16).digest()

    def to_bytes(self) -> bytes:
        return self.terms.astype("<u4").tobytes() + self.title.tobytes() + self.body.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes, sequence: bytes = b"", meaning: bytes | None = None) -> Self:
        size = len(data) // 6
        return cls(
            np.frombuffer(data, "<u4", size),
            np.frombuffer(data, np.uint8, size, 4 * size),
            np.frombuffer(data, np.uint8, size, 5 * size),
            sequence,
            np.frombuffer(meaning, np.int8) if meaning else None,
        )


def fingerprints(items: Sequence[Counts]) -> NDArray[np.uint64]:
    return np.frombuffer(b"".join(counts.key for counts in items), "<u8")[::2]


def total_length(items: Sequence[Counts]) -> int:
    parts = [part for item in items for part in (item.title, item.body)]
    return int(np.concatenate(parts).sum()) if parts else 0
