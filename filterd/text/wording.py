"""Times and numbers in words, for the commands and the page."""

import time
from datetime import UTC, datetime


def ago(moment: float | None) -> str:
    if moment is None:
        return "never"
    seconds = time.time() - moment
    for unit, size, limit in (("min", 60, 3600), ("h", 3600, 2 * 86400), ("days", 86400, 60 * 86400)):
        if 60 <= seconds < limit:
            return f"{seconds // size:.0f} {unit} ago"
    return "just now" if seconds < 60 else datetime.fromtimestamp(moment, UTC).date().isoformat()


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
