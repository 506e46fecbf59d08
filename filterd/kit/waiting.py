"""Timeouts that a suspend does not set off."""

import threading
from collections.abc import Callable


def wait_awake(event: threading.Event, seconds: float) -> bool:
    """Like `event.wait`, but a spell in which the process stood still counts as a second at most.

    The monotonic clock runs on while a process is stopped or its virtual machine is paused.
    """
    while seconds > 0 and not event.wait(step := min(seconds, 1)):
        seconds -= step
    return event.is_set()


def set_alarm(seconds: float, action: Callable[[], None]) -> Callable[[], None]:
    """Has another thread act after so long, by `wait_awake`. Returns what calls it off."""
    called_off = threading.Event()

    def watch() -> None:
        if not wait_awake(called_off, seconds):
            action()

    threading.Thread(target=watch, daemon=True).start()
    return called_off.set
