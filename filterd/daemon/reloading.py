"""Asks the daemon to read its config again, and waits for the outcome, which a signal cannot bring back.

A request is an empty file in the data folder. The daemon removes it before it reads the config, and then
writes an answer beside it: nothing, or why the config was refused.
"""

import secrets
import time
from pathlib import Path

from filterd.api import FilterdError, UsageError
from filterd.kit.files import write_atomically
from filterd.system.home import Home

_POLL = 0.1
_LONGEST_ABSENCE = 2
"""After standing aside for a command, the daemon takes a moment to hold its lock again."""
_LONGEST_SILENCE = 150


def request_reload(home: Home) -> None:
    """Returns when the new config is in force."""
    not_running = FilterdError(f"No daemon is running on {home.data_folder}.")
    if not home.data_folder.is_dir():
        raise not_running
    request = home.data_folder / f"reload-{secrets.token_hex(8)}.request"
    answer = request.with_suffix(".answer")
    try:
        request.touch()
        seen = start = time.monotonic()
        while not answer.exists():
            now = time.monotonic()
            if home.is_wanted_alone():
                seen = start = now
            elif home.runner() is not None:
                seen = now
            if now - seen > _LONGEST_ABSENCE:
                raise not_running
            if now - start > _LONGEST_SILENCE and request.exists():
                raise FilterdError("The daemon does not answer. Restart it.")
            time.sleep(_POLL)
        if refusal := answer.read_text():
            raise UsageError(f"The daemon has kept the old config. {refusal}")
    finally:
        request.unlink(missing_ok=True)
        answer.unlink(missing_ok=True)


def take_requests(home: Home) -> list[Path]:
    requests = list(home.data_folder.glob("reload-*.request"))
    for request in requests:
        request.unlink(missing_ok=True)
    return requests


def answer_requests(requests: list[Path], refusal: str) -> None:
    for request in requests:
        write_atomically(request.with_suffix(".answer"), refusal.encode(errors="replace"))
