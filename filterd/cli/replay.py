"""`filterd replay`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from filterd.api import UsageError
from filterd.cli import output
from filterd.cli.common import AsJson, home_of
from filterd.cli.progress import progress_bar
from filterd.cli.tables import table
from filterd.evaluate import batch_report
from filterd.evaluate import replay as replaying
from filterd.evaluate.batch import classify
from filterd.evaluate.counting import ItemCounter
from filterd.evaluate.learners import load_learners
from filterd.evaluate.measures import calibration_gap, compare, means
from filterd.evaluate.readers import READERS, Reader
from filterd.evaluate.replay import Results
from filterd.evaluate.report import HEADINGS, cells, html_report, pick_lines, summary
from filterd.evaluate.stream import Stream, read_stream
from filterd.evaluate.trial import Protocol
from filterd.model import DEFAULT_LEARNER
from filterd.system.config import DEFAULT_MODEL
from filterd.system.embedding import Embedder
from filterd.system.validation import suggest
from filterd.text.wording import count


def replay(
    context: typer.Context,
    folder: Annotated[
        Path, typer.Argument(metavar="STREAM", help="A folder with stream.json and items.jsonl.gz.")
    ],
    reader: Annotated[
        str | None,
        typer.Option(help="Who reads: trec, lazy, stars, seldom, reads or silent.", show_default="trec"),
    ] = None,
    rates: Annotated[
        str | None,
        typer.Option(
            metavar="SHARES",
            help="Any other reader, as STAR,REJECT,OPEN_RELEVANT,OPEN_IRRELEVANT: 0.1,0,0.6,0.1.",
        ),
    ] = None,
    answers: Annotated[
        int,
        typer.Option(min=0, metavar="N", help="Answer N questions per interest before the stream starts."),
    ] = 0,
    learner: Annotated[
        list[str] | None,
        typer.Option(help="Repeat it to compare the first with the others.", show_default=DEFAULT_LEARNER),
    ] = None,
    interest: Annotated[list[str] | None, typer.Option(help="Replay only this label. Repeatable.")] = None,
    semantic: Annotated[bool, typer.Option("--semantic", help="Put embeddings beside the words.")] = False,
    model: Annotated[str, typer.Option(metavar="NAME|FOLDER", help="For --semantic.")] = DEFAULT_MODEL,
    batch: Annotated[
        bool,
        typer.Option("--batch", help="No reader: train on the split called train, and test on the rest."),
    ] = False,
    seed: Annotated[int, typer.Option(help="Seeds the reader's choice of what to judge.")] = 0,
    half_life: Annotated[
        int | None, typer.Option(min=1, metavar="ITEMS", help="Halve a judgment's weight in so many items.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page with charts.")
    ] = None,
    picks: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the first learner's picks, one JSON object a line."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    reader, simulated = _reader(reader, rates)
    for what, path in (("report", report), ("picks", picks)):
        if path and (path.is_dir() or not path.parent.is_dir()):
            raise UsageError(f"Cannot write the {what} to {path}. Name a file in a folder that exists.")
    if report and picks and report.resolve() == picks.resolve():
        raise UsageError("--report and --picks need different files.")
    if batch and (rates or answers or picks):
        raise UsageError("--batch has no reader and no picks, so it takes no --rates, --answers or --picks.")
    if model != DEFAULT_MODEL and not semantic:
        raise UsageError("--model goes with --semantic.")
    learners = load_learners(learner or [DEFAULT_LEARNER], home_of(context).plugins)
    stream = read_stream(folder) if batch else _narrowed(read_stream(folder), interest or [])
    counter = ItemCounter(embedder=Embedder(model, Path.cwd()) if semantic else None)
    with progress_bar("Embedding", slow=True) as progress:
        counts = counter.count(stream.items, progress)
    settings = {"stream": stream.name, "seed": seed, "model": model if semantic else None}
    with progress_bar("Replaying", slow=True) as progress:
        if batch:
            only, experiments = interest or (), report is not None
            ranked = classify(
                stream, counts, learners, seed=seed, only=only, experiments=experiments, progress=progress
            )
            figures, tables = batch_report.summary(ranked), [batch_report.rows(ranked)]
            page = report and batch_report.html_report(f"Classification of {stream.name}", ranked)
        else:
            protocol = Protocol(reader=simulated, seed=seed, half_life=half_life, answers=answers)
            results = replaying.replay(
                stream, learners, protocol, counter=counter, counts=counts, progress=progress
            )
            figures = {"reader": reader, "answers": answers, "half_life": half_life} | summary(results)
            tables = _tables(results)
            if picks:
                picks.write_text("".join(pick_lines(stream, results)))
            answered = f" and {count(answers, 'answer')}" if answers else ""
            page = report and html_report(
                f"Replay of {stream.name} with the {reader} reader{answered}, seed {seed}", results
            )
    if as_json:
        output.print_json(settings | figures)
    else:
        for place, (headings, *rows) in enumerate(tables):
            if place:
                output.say()
            table(headings, rows, flexible=None)
    if report and page:
        report.write_text(page, encoding="utf-8", errors="replace")


def _reader(name: str | None, rates: str | None) -> tuple[str, Reader]:
    if rates is not None:
        if name:
            raise UsageError("Give either --reader or --rates.")
        return rates, Reader.parse(rates)
    if (name := name or "trec") not in READERS:
        raise UsageError(f"There is no reader called {name}. Choose from {', '.join(READERS)}.")
    return name, READERS[name]


def _narrowed(stream: Stream, names: Sequence[str]) -> Stream:
    for name in names:
        if name not in stream.interests:
            raise UsageError(f"The stream has no interest called {name}. {suggest(name, stream.interests)}")
    return replace(stream, interests={name: stream.interests[name] for name in names or stream.interests})


def _tables(results: Results) -> list[list[list[str]]]:
    """Each has its headings first."""
    first, *others = results
    averages = [
        ["Mean", *HEADINGS, "Calibration gap"],
        *(
            [name, *cells(means(each.values())), f"{calibration_gap(each.values()):.3f}"]
            for name, each in results.items()
        ),
    ]
    if not others:
        rows = ([name, *cells(outcome.measures())] for name, outcome in results[first].items())
        return [[["Interest", *HEADINGS], *rows], averages]
    scores = (
        [name, *(f"{outcomes[name].measures()['t11su']:.3f}" for outcomes in results.values())]
        for name in results[first]
    )
    contests = ([other, str(compare(results[first], results[other]))] for other in others)
    return [[["T11SU by interest", *results], *scores], averages, [["Against", first], *contests]]
