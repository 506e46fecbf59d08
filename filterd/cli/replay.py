"""`filterd replay`. What it needs is imported on use, so that other commands start quickly."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from filterd.api import FilterdError, UsageError
from filterd.cli.common import home_of
from filterd.host.validation import suggest
from filterd.model import DEFAULT_LEARNER

if TYPE_CHECKING:
    from filterd.evaluate.replay import Results
    from filterd.evaluate.stream import Stream


def replay(
    context: typer.Context,
    stream: Annotated[Path, typer.Argument(help="A folder with stream.json and items.jsonl.gz.")],
    reader: Annotated[str, typer.Option(help="Who judges: trec, lazy, stars, seldom or silent.")] = "trec",
    learner: Annotated[
        list[str] | None,
        typer.Option(help="Repeat it to compare the first with the others.", show_default=DEFAULT_LEARNER),
    ] = None,
    interest: Annotated[list[str] | None, typer.Option(help="Replay only this label. Repeatable.")] = None,
    seed: Annotated[int, typer.Option(help="Seeds the reader's choice of what to judge.")] = 0,
    half_life: Annotated[
        int | None, typer.Option(min=1, metavar="ITEMS", help="Halve a judgment's weight in so many items.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page with charts.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Measure learners on a labelled stream, with a simulated reader."""
    from filterd.evaluate import replay as replaying
    from filterd.evaluate.learners import load_learners
    from filterd.evaluate.readers import READERS
    from filterd.evaluate.report import html_report, summary
    from filterd.evaluate.stream import read_stream
    from filterd.evaluate.trial import Protocol

    if reader not in READERS:
        raise UsageError(f"There is no reader called {reader}. Choose from {', '.join(READERS)}.")
    if report and (report.is_dir() or not report.parent.is_dir()):
        raise UsageError(f"Cannot write the report to {report}. Name a file in a folder that exists.")
    learners = load_learners(learner or [DEFAULT_LEARNER], home_of(context).plugins)
    chosen = _narrowed(read_stream(stream), interest or [])
    protocol = Protocol(reader=READERS[reader], seed=seed, half_life=half_life)
    with _progress() as progress:
        results = replaying.replay(chosen, learners, protocol, progress=progress)
    if as_json:
        settings = {"stream": chosen.name, "reader": reader, "seed": seed, "half_life": half_life}
        print(json.dumps(settings | summary(results), indent=2))
    else:
        _show(results)
    if report:
        page = html_report(f"Replay of {chosen.name} with the {reader} reader, seed {seed}", results)
        try:
            report.write_text(page, encoding="utf-8", errors="replace")
        except OSError as error:
            raise FilterdError(f"Cannot write the report to {report}: {error.strerror}.") from None


def _narrowed(stream: Stream, names: Sequence[str]) -> Stream:
    for name in names:
        if name not in stream.interests:
            raise UsageError(f"The stream has no interest called {name}. {suggest(name, stream.interests)}")
    return replace(stream, interests={name: stream.interests[name] for name in names or stream.interests})


@contextmanager
def _progress() -> Iterator[Callable[[float], None]]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        # With no thread of its own to refresh it, the bar is safe to fork under.
        with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
            task = bar.add_task("Replaying", total=1)
            yield lambda share: bar.update(task, completed=share, refresh=True)
        return
    quarters = 0

    def report(share: float) -> None:
        nonlocal quarters
        if int(4 * share) > quarters:
            quarters = int(4 * share)
            print(f"Replayed {25 * quarters}%", file=sys.stderr)

    yield report


def _show(results: Results) -> None:
    from filterd.evaluate.measures import compare, means
    from filterd.evaluate.report import HEADINGS, cells

    first, *others = results
    if others:
        scores = [
            [name, *(f"{outcomes[name].measures()['t11su']:.3f}" for outcomes in results.values())]
            for name in results[first]
        ]
        _table([["T11SU by interest", *results], *scores])
    else:
        rows = [[name, *cells(outcome.measures())] for name, outcome in results[first].items()]
        _table([["Interest", *HEADINGS], *rows])
    print()
    _table([["Mean", *HEADINGS], *([name, *cells(means(each.values()))] for name, each in results.items())])
    if others:
        print()
    for other in others:
        print(f"{first} against {other}: {compare(results[first], results[other])}")


def _table(rows: list[list[str]]) -> None:
    rows = [["".join(filter(str.isprintable, cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *values in rows:
        print(name.ljust(widths[0]), *map(str.rjust, values, widths[1:]), sep="  ")
