"""Everything that the commands print goes through here, so that no item can drive the terminal."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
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


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, flexible: int | None = -1) -> None:
    """On a narrow terminal the `flexible` column is shortened first. Piped, nothing is cut."""
    cells = [[" ".join(safe("" if cell is None else cell).split()) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        widths = [min(max(map(len, column)), 60) for column in zip(headings, *cells, strict=True)]
        for row in (headings, *cells):
            print("  ".join(map(str.ljust, row, widths)).rstrip())
        return
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    shown = Table(box=None, header_style="dim", pad_edge=False, expand=flexible is not None)
    for place, name in enumerate(headings):
        numeric = all(re.fullmatch(r"[-+\d,.% ]*", row[place]) for row in cells)
        stretches = flexible is not None and place == flexible % len(headings)
        shown.add_column(
            name,
            justify="right" if numeric and not stretches else "left",
            no_wrap=True,
            ratio=1 if stretches else None,
            max_width=None if stretches or flexible is None else 24,
        )
    for row in cells:
        shown.add_row(*map(Text, row))
    Console().print(shown)


@contextmanager
def progress(label: str, *, slow: bool = False) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal. Elsewhere `slow` work gives a line for each quarter."""
    if not sys.stderr.isatty():
        yield _quarters(label) if slow else lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn

    columns = label, BarColumn(), TaskProgressColumn()
    # With no thread of its own to refresh it, the bar is safe to fork under.
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, auto_refresh=False, redirect_stdout=False
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)


def _quarters(label: str) -> Callable[[int, int], None]:
    reached = 0

    def report(done: int, total: int) -> None:
        nonlocal reached
        if reached < (reached := 4 * done // total):
            note(f"{label}: {25 * reached}%")

    return report


def iso(moment: float | None) -> str | None:
    return None if moment is None else datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")
