"""Tables. They are apart from `output`, so that a command without one does not import rich."""

import re
import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from filterd.cli import output
from filterd.model import Entry


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, flexible: int | None = -1) -> None:
    """On a narrow terminal the `flexible` column is shortened first. Piped, nothing is cut."""
    cells = [[" ".join(output.safe("" if cell is None else cell).split()) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        widths = [min(max(map(len, column)), 60) for column in zip(headings, *cells, strict=True)]
        for row in (headings, *cells):
            print("  ".join(map(str.ljust, row, widths)).rstrip())
        return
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


def show_entries(entries: Sequence[Entry]) -> None:
    def title(entry: Entry) -> str:
        verdict = {True: "relevant", False: "irrelevant", None: "done" if entry.done else ""}[entry.relevant]
        notes = [
            verdict,
            f"{entry.messages} messages" if entry.messages > 1 else "",
            f"+{entry.duplicates} like it" if entry.duplicates else "",
        ]
        return "".join(f"[{note}] " for note in notes if note) + entry.title

    table(
        ["ID", "Match", "Interest", "Title"],
        [
            (
                each.id,
                "rule" if each.rule else f"{'~' * each.guess}{each.probability:.0%}",
                each.interest,
                title(each),
            )
            for each in entries
        ],
    )
    if any(each.guess for each in entries):
        output.say(
            "\n~ marks a guess: the interest has no judgment yet. `filterd teach` asks a few questions."
        )
