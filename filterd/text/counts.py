"""An item's term counts, kept raw so that its weights can follow the statistics."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

MAX_COUNT = 255


@dataclass(frozen=True, slots=True)
class Counts:
    terms: NDArray[np.uint32]
    """Term numbers, ascending."""
    title: NDArray[np.uint8]
    body: NDArray[np.uint8]

    @property
    def length(self) -> int:
        return int(self.title.sum()) + int(self.body.sum())

    def to_bytes(self) -> bytes:
        return self.terms.astype("<u4").tobytes() + self.title.tobytes() + self.body.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        size = len(data) // 6
        return cls(
            np.frombuffer(data, "<u4", size),
            np.frombuffer(data, np.uint8, size, 4 * size),
            np.frombuffer(data, np.uint8, size, 5 * size),
        )
