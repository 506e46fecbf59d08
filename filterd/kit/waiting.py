"""Timeouts that a suspend does not set off."""

import threading


def wait_awake(event: threading.Event, seconds: float) -> bool:
    """Like `event.wait`, but a spell in which the process stood still counts as a second at most.

    The monotonic clock runs on while a process is stopped or its virtual machine is paused.
    """
    while seconds > 0 and not event.wait(step := min(seconds, 1)):
        seconds -= step
    return event.is_set()
