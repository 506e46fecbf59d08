"""When each host may be asked next.

Most hosts need no gap between requests. One that says it is asked too often gets the pause that it wants, and from
then on a gap that is longer by as much. This is kept in the database, so that all of filterd's processes obey it.
"""

import json
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from datetime import timedelta

from filterd.api import Throttled
from filterd.model import DAY, Clock
from filterd.store.store import Store

KNOWN_GAPS = {
    "arxiv.org": 3.0,  # Its terms: https://info.arxiv.org/help/api/tou.html
    "reddit.com": 61.0,  # Users of other readers report a limit of one feed a minute.
}
SHORT_WAIT = 15
"""In seconds. A request, or a single run, waits so long for a host. Otherwise the work is left for later."""
BRIEF_PAUSE = 120
"""A longer one tells of a quota or a ban, and not of a rate."""
_FIRST_PAUSE, _LONGEST_UNASKED_PAUSE = 60, 1800
_LONGEST_GAP = 300
_KEY = "hosts"


@dataclass
class _Host:
    gap: float = 0
    since: float = 0
    until: float = 0
    refused: float = 0
    """When it last refused. A day later, its gap is forgotten."""
    refusals: int = 0
    """In a row."""

    def wait(self, now: float) -> float:
        # If the clock was set back, nothing waits.
        return self.until - now if self.since - 1 <= now < self.until else 0

    def hold(self, now: float, seconds: float) -> None:
        self.since, self.until = now, now + max(seconds, self.wait(now))


class Pacer:
    """Safe to share between threads. A host here is a `service_of` an address."""

    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock
        self._connections: dict[str, threading.RLock] = defaultdict(threading.RLock)

    def waits(self) -> dict[str, float]:
        """The seconds until its next turn, for each host that needs a gap."""
        now = self._clock()
        return {name: host.wait(now) for name, host in self._hosts().items()}

    @contextmanager
    def turn(self, name: str, *, gap: bool) -> Iterator[None]:
        """For one request. A host that needs a gap also gets only one connection at a time.

        Without `gap`, as for a delivery, only a pause that the host asked for is kept.
        """
        host = self._hosts().get(name)
        if host is None or not (gap or host.refusals):
            yield
            return
        with self._connections[name]:
            self.take(name)
            try:
                yield
            finally:
                with self._changing(name) as host:
                    host.hold(self._clock(), host.gap)

    def take(self, name: str) -> None:
        """Waits a short while for the host's turn, or raises `Throttled`."""
        waited = 0.0
        while name in self._hosts():
            with self._changing(name) as host:
                if not (wait := host.wait(now := self._clock())):
                    host.hold(now, host.gap)
                    return
            if (waited := waited + wait) > SHORT_WAIT:
                raise Throttled(f"{name} needs a pause between requests.", timedelta(seconds=wait))
            time.sleep(wait)

    def answered(self, name: str) -> None:
        if self._hosts().get(name, _Host()).refusals:
            with self._changing(name) as host:
                host.refusals = 0

    def refused(self, name: str, asked: float | None, sent: float) -> tuple[float, int]:
        """For a request of the time `sent`. Returns the pause, and how many refusals there have been in a row."""
        now = self._clock()
        with self._changing(name) as host:
            # Requests that were under way together are refused as one. None that knew of a pause went within a second.
            is_another = not sent - 1 < host.refused <= now
            host.refusals = max(host.refusals + is_another, 1)
            unasked = min(_FIRST_PAUSE * 2 ** min(host.refusals - 1, 10), _LONGEST_UNASKED_PAUSE)
            pause = unasked if asked is None else max(asked, 1)
            if is_another and host.refusals == 1:
                host.gap = min(host.gap + (pause if pause <= BRIEF_PAUSE else 1), _LONGEST_GAP)
            host.refused = now
            host.hold(now, pause)
            return host.wait(now), host.refusals

    def _hosts(self) -> dict[str, _Host]:
        now = self._clock()
        hosts = {name: _Host(gap) for name, gap in KNOWN_GAPS.items()}
        for name, values in json.loads(self._store.meta(_KEY) or "{}").items():
            if (host := _Host(*values)).wait(now) > host.gap or abs(now - host.refused) < DAY:
                hosts[name] = host
            elif name in hosts:
                hosts[name].since, hosts[name].until = host.since, host.until
        return hosts

    @contextmanager
    def _changing(self, name: str) -> Iterator[_Host]:
        with self._store.transaction(durable=False):
            hosts = self._hosts()
            yield hosts.setdefault(name, _Host())
            self._store.set_meta(
                _KEY, json.dumps({key: astuple(host) for key, host in hosts.items() if host.until})
            )
