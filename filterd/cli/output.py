"""Everything that the commands print goes through here, so that no item can drive the terminal."""

import json
import os
import re
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def safe(text: object) -> str:
    return _CONTROLS.sub("", str(text))


def say(text: str = "") -> None:
    print(safe(text), flush=True)


def note(text: str) -> None:
    print(safe(text), file=sys.stderr, flush=True)


def on_journal() -> bool:
    """systemd's journal adds the time to a line, and reads its priority from a prefix such as <3>."""
    return "JOURNAL_STREAM" in os.environ and not sys.stderr.isatty()


def heading(text: str) -> None:
    print(f"\x1b[1m{safe(text)}\x1b[0m" if sys.stdout.isatty() else safe(text), flush=True)


def interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_json_array(values: Iterable[Any]) -> None:
    """One element at a time, since a year of items does not fit in memory."""
    opening = "["
    for value in values:
        print(opening, json.dumps(value), sep="\n", end="")
        opening = ","
    print("[]" if opening == "[" else "\n]")


def iso(moment: float | None) -> str | None:
    return None if moment is None else datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")
