"""What runs when. `plan` is a pure function of the situation; the runner does what it says.

Each source has a lane, which runs one job at a time, and a mail sink shares its account's. Mail is filed at once.
Housekeeping and the other sinks wait for the polls to calm down, so that they get a round's picks together.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

HOUSEKEEPING_LANE = 0
"""The lane of filterd's own work. The others are numbered after their source or sink."""
LONGEST_BUSY_SPELL = 30
HOUSEKEEPING_EVERY = 60
VISIT_SINKS_EVERY = 300
MAINTAIN_SINKS_EVERY = 3600


@dataclass(frozen=True)
class Task:
    kind: Literal["housekeeping", "feedback", "poll", "serve"]
    lane: int
    endpoint: int = 0
    service: str | None = None
    """For a feed, the service that it is fetched from."""
    maintain: bool = False


@dataclass(frozen=True, kw_only=True)
class SinkSituation:
    id: int
    lane: int
    resting: bool = False
    """It is backing off, or letting picks gather."""
    owed: bool = False
    has_notice: bool = False
    """There is trouble that it has not yet had the chance to announce."""
    disturbed: bool = False
    """The interests have changed since it was maintained, or its last job failed."""
    since_visited: float = 0
    since_maintained: float = 0


@dataclass(frozen=True, kw_only=True)
class Situation:
    """Spans of time are in seconds."""

    running: Sequence[Task] = ()
    sources: Sequence[int] = ()
    """Those that are due, feeds apart."""
    feeds: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """The due feeds of each service. The services are in the order of their turns."""
    sinks: Sequence[SinkSituation] = ()
    housekeeping_due: bool = False
    since_housekeeping: float = 0
    once: bool = False
    """A single run: housekeeping comes when the polls are over, and not by the clock."""
    workers: int = 16
    per_host: int = 4


def plan(situation: Situation) -> list[Task]:
    """The tasks to start now. No two, running ones included, share a lane."""
    taken = {task.lane for task in situation.running}
    tasks = []
    for task in _wanted(situation):
        if task.lane not in taken:
            taken.add(task.lane)
            tasks.append(task)
    return tasks + list(_feeds(situation, taken))


def _wanted(situation: Situation) -> Iterator[Task]:
    kinds = {task.kind for task in situation.running}
    waited = -math.inf if situation.once else situation.since_housekeeping
    calm = not (situation.sources or situation.feeds or "poll" in kinds) or waited > LONGEST_BUSY_SPELL
    housekeeping = calm and (situation.housekeeping_due or waited > HOUSEKEEPING_EVERY)
    if housekeeping:
        yield Task("housekeeping", HOUSEKEEPING_LANE)
    round_over = calm and not housekeeping and "housekeeping" not in kinds
    # A digest names the folder in which each message lies.
    filing = any(sink.lane != sink.id and sink.owed and not sink.resting for sink in situation.sinks)
    for sink in situation.sinks:
        if sink.resting or not ((round_over and not filing) or sink.lane != sink.id):
            continue
        maintain = sink.disturbed or sink.since_maintained > MAINTAIN_SINKS_EVERY
        if (
            maintain
            or sink.owed
            or (round_over and sink.has_notice)
            or sink.since_visited > VISIT_SINKS_EVERY
        ):
            yield Task("serve", sink.lane, sink.id, maintain=maintain)
    for source in situation.sources:
        yield Task("poll", source, source)


def _feeds(situation: Situation, taken: set[int]) -> Iterator[Task]:
    """Services take turns, and one at its limit is passed over, so a slow host never holds every worker."""
    load = Counter(task.service for task in situation.running if task.service is not None)
    free = situation.workers - load.total()
    for place in range(situation.per_host):
        for service, feeds in situation.feeds.items():
            if free <= 0:
                return
            if place < len(feeds) and load[service] < situation.per_host and feeds[place] not in taken:
                load[service] += 1
                free -= 1
                yield Task("poll", feeds[place], feeds[place], service)
