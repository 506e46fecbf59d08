"""Whether the user has read a message or put it away, from what one poll saw of its copies. No I/O."""

from collections.abc import Collection, Sequence

from filterd.api import GestureKind
from filterd_plugins.mail.trail import REJECTED, Change, Trail


def gestures(changes: Sequence[Change], trail: Trail, read_folders: Collection[str]) -> list[GestureKind]:
    """In the order in which they must have happened. `trail` has not followed these changes yet."""

    def in_sight(change: Change) -> bool:
        return change.in_interest or change.role in ("inbox", "filed") or change.folder in read_folders

    changes = [change for change in changes if change.role != "all"]
    arrivals = [change for change in changes if change.arrived and not change.quiet]
    departures = [change for change in changes if change.left]
    flips = {
        each.seen for each in changes if not (each.arrived or each.left) and each.seen != each.seen_before
    }
    was_seen = any(change.seen_before for change in departures)
    kinds: list[GestureKind] = []
    if flips:
        kinds.append("read" if flips == {True} else "unread")
    elif not was_seen and any(change.seen for change in arrivals):
        kinds.append("read")
    elif was_seen and any(in_sight(change) and not change.seen for change in arrivals) and not trail.going:
        kinds.append("unread")
    taken_out = any(
        in_sight(change)
        and not change.quiet
        and change.where not in trail.going
        # Another home takes back what it signed without a word.
        and (trail.moved or change.place not in trail.signed or arrivals)
        for change in departures
    )
    only_moved = any(change.arrived and in_sight(change) for change in changes)
    # That is a verdict for one interest, and clears no other's pick.
    rejected = REJECTED in (*trail.places, *(change.place for change in arrivals))
    if (taken_out and not only_moved and not rejected) or any(
        change.role in ("archive", "trash") for change in arrivals
    ):
        kinds.append("clear")
    return kinds
