"""Progress, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn

from filterd.cli import output


@contextmanager
def progress_bar(label: str, *, slow: bool = False) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal. Elsewhere `slow` work gives a line for each quarter."""
    if not sys.stderr.isatty():
        yield _quarters(label) if slow else lambda done, total: None
        return
    columns = label, BarColumn(), TaskProgressColumn()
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
            output.note(f"{label}: {25 * reached}%")

    return report
