"""The date, and how old things surely are when the date cannot be trusted.

The wall clock may be set either way at any moment. So filterd keeps a list of spans: the first and last
reading of each stretch in which the wall clock kept pace with the time since boot. A step, or a restart of
the machine, begins a new span. Time within a span has surely passed. Time between two spans may not have.
"""

import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from filterd.store.store import Store

_DRIFT = 60
_NOTE_EVERY = 600
_MOST_SPANS = 1000
_BELIEVED_SHARE = 0.1
"""A gap between two spans counts for at most this share of an age."""


class _Span(NamedTuple):
    first: float
    last: float
    used: bool
    """Whether anything bears a date from it."""
    stepped: bool = False
    """It began with a step and not a restart, so it probably followed the one before at once."""


class GuardedClock:
    """See `model.Clock`."""

    def __init__(self, store: Store, given: Callable[[], float] = time.time) -> None:
        """Any other clock than the system's is a simulation's, and is believed."""
        self._store = store
        self._given = None if given is time.time else given

    def __call__(self) -> float:
        return (self._given or time.time)()

    def note(self, *, used: bool = False) -> None:
        if self._given:
            return
        noted, spans = self._spans()
        spans[-1] = now = spans[-1]._replace(used=used or spans[-1].used)
        if (
            not noted
            or (noted.first, noted.used) != (now.first, now.used)
            or now.last > noted.last + _NOTE_EVERY
        ):
            with self._store.transaction(durable=False):
                self._store.set_meta("clock", json.dumps([_boot(), _uptime(), spans[-_MOST_SPANS:]]))

    def ago(self, seconds: float) -> float:
        if self._given:
            return self() - seconds
        spans, left = self._spans()[1], seconds
        lowest = later = spans[-1].last
        for first, last, *_ in reversed(spans):
            left -= min(max(later - last, 0), _BELIEVED_SHARE * seconds)
            if left <= last - first:
                return min(lowest, last - left)
            left -= last - first
            lowest, later = min(lowest, first), first
        return lowest - left

    def recent(self, seconds: float) -> list[tuple[float, float]]:
        start = self() - seconds
        if self._given:
            return [(start, sys.float_info.max)]
        *spans, present = self._spans()[1]
        ranges, edge, stepped = [(start, present.last + _DRIFT)], present.first, present.stepped
        while spans and edge > start:
            first, last, _, stepped_into = spans.pop()
            # By today's clock, a span ended before the next began, and began after the earlier ones had ended.
            began = edge if stepped else max([first, *(each.last for each in spans if each.last <= edge)])
            edge, stepped = min(began, edge - (last - first)), stepped_into
            if (lowest := first + max(start - edge, 0)) <= last:
                # What came just before a restart may be later than the last note.
                ranges.append((lowest, last + _NOTE_EVERY))
        return ranges

    def in_the_past(self, date: float) -> float:
        if date <= (now := self()):
            return date
        # It is stored, or each further step or restart would begin the wait anew.
        noted = dict(json.loads(self._store.meta("set back") or "[]"))
        if now < noted.get(date, date):
            noted[date] = now
            self._store.set_meta("set back", json.dumps([*noted.items()][-_MOST_SPANS:]))
        return float(noted[date])

    def _spans(self) -> tuple[_Span | None, list[_Span]]:
        """The latest as it was noted, and all of them up to this moment."""
        now, noted, stepped = self(), None, False
        if text := self._store.meta("clock"):
            boot, uptime, rows = json.loads(text)
            *spans, noted = (_Span(*row) for row in rows)
            passed = max(_uptime() - uptime, 0) if boot == _boot() else 0
            spans.append(noted._replace(last=noted.last + passed))
            stepped = bool(boot) and boot == _boot()
        else:
            # A store from before spans were kept.
            dates = self._store.pruning.first_and_last_arrival()
            spans = [_Span(min(dates), max(dates), True)] if dates else []
        if spans and abs(now - spans[-1].last) <= _DRIFT:
            return noted, [*spans[:-1], spans[-1]._replace(last=now)]
        # A machine without a battery starts in the past. If that left no date behind, it can be forgotten.
        if len(spans) > 1 and not spans[-1].used and spans[-1].last < spans[-2].last:
            stepped &= spans.pop().stepped
        return noted, [*spans, _Span(now, now, False, stepped)]


def _uptime() -> float:
    """Including any suspend, where the system can tell."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


@cache
def _boot() -> str:
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return ""
