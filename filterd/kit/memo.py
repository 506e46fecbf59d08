"""A cache for what is asked about each word of every text."""

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

_MOST = 60_000


class Memo(dict[Key, Value]):
    """A look-up takes half as long as with `lru_cache`, and `str.translate` can use it."""

    def __init__(self, compute: Callable[[Key], Value]) -> None:
        self._compute = compute

    def __missing__(self, key: Key) -> Value:
        if len(self) >= _MOST:
            self.clear()
        value = self[key] = self._compute(key)
        return value
