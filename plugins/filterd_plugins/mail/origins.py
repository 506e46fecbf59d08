"""Which of the inbox's arrivals may have been moved there from a folder in which filterd never saw them. No I/O."""

from collections.abc import Sequence

from filterd.api import State
from filterd_plugins.mail.scanning import Scan

_KEY = "origins"
_MOST_WAITING = 1000


def perhaps_moved(state: State, inbox: Scan, others: Sequence[Scan], now: float, *, blind: bool) -> list[str]:
    """The keys of those that came while another folder lost a message that was never seen.

    That one either came and went between two looks, or is from before the first. While the look is `blind` to
    where mail comes from, the arrivals wait for the next.
    """
    before = state.get(_KEY) or {}
    began, doubted = before.get("began", now), set(before.get("doubted", ()))
    passed = before.get("passed") or any(scan.passed for scan in others)
    lost = any(scan.lost for scan in others)
    letters = [each.letter for each in inbox.changes if each.letter and each.arrived]
    arrivals = before.get("waiting", {}) | {letter.key: letter.arrived for letter in letters}
    after = {
        "began": began,
        "waiting": dict(list(arrivals.items())[-_MOST_WAITING:]) if blind else {},
        # An arrival that the server withholds has no key yet.
        "doubted": [uid for uid in inbox.unserved if passed or uid in doubted]
        if inbox.reached
        else sorted(doubted),
        "passed": passed and not inbox.reached,
    }
    if after != before:
        state.set(_KEY, after)
    moved = [key for key, arrived in arrivals.items() if passed or (lost and arrived <= began)]
    return moved + [letter.key for letter in letters if letter.uid in doubted]
