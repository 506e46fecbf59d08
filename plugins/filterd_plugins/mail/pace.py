"""Decides which folders a poll looks at, so that those that rarely change are rarely asked about."""

import time
from dataclasses import dataclass


@dataclass
class _Rest:
    polls: int
    remaining: int
    since: float


class Pace:
    """Each look that finds nothing doubles a folder's rest. A new process starts by looking everywhere."""

    def __init__(self) -> None:
        self._rests: dict[str, _Rest] = {}

    def is_due(self, folder: str, longest: int) -> bool:
        """Counts as a poll. `longest` bounds the rest both in polls and in minutes."""
        if (rest := self._rests.get(folder)) is None:
            return True
        rest.remaining -= 1
        return rest.remaining <= 0 or time.monotonic() - rest.since >= 60 * longest

    def looked(self, folder: str, longest: int, *, changed: bool) -> None:
        earlier = self._rests.get(folder)
        polls = 1 if changed or earlier is None else min(2 * earlier.polls, longest)
        self._rests[folder] = _Rest(polls, polls, time.monotonic())
