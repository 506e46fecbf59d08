"""The options that narrow a list of items."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import Annotated, cast, get_args

import typer

from filterd.api import UsageError
from filterd.cli.common import duration
from filterd.engine.library.library import Library
from filterd.model import Search, StateName

StateChoice = StrEnum("StateChoice", get_args(StateName))  # type: ignore[misc]

Query = Annotated[
    list[str] | None,
    typer.Argument(
        help='Words, "phrases", prefix*, OR, -word, brackets, and title: author: site: sender: list: tag: source:'
    ),
]
FromSource = Annotated[
    str | None,
    typer.Option("--source", metavar="NAME", help="A source, a folder of feeds, or feeds for all."),
]
Since = Annotated[
    str | None,
    typer.Option(metavar="WHEN", help="Published then or later: 2026-03-01, or a span such as 7d."),
]
Until = Annotated[str | None, typer.Option(metavar="WHEN", help="Published then or earlier.")]
InState = Annotated[StateChoice | None, typer.Option("--state", help="What became of it.")]


def search_of(
    filterd: Library,
    query: list[str] | None,
    interest: str | None,
    source: str | None,
    since: str | None,
    until: str | None,
    state: StateChoice | None,
) -> Search:
    now = filterd.clock()
    return filterd.reading.search(
        " ".join(query or []),
        interest=interest,
        source=source,
        since=_moment(since, "--since", now) if since else None,
        until=_moment(until, "--until", now, day_ends=True) if until else None,
        state=cast(StateName, state.value) if state else None,
    )


def _moment(text: str, option: str, now: float, *, day_ends: bool = False) -> float:
    """With `day_ends`, a date with no time stands for the end of that day."""
    try:
        whole_day = day_ends and ":" not in text
        return (datetime.fromisoformat(text.strip()) + timedelta(days=whole_day)).timestamp()
    except (ValueError, OverflowError):
        try:
            return now - duration(text, option).total_seconds()
        except UsageError:
            raise UsageError(f"{option}: write a date such as 2026-03-01, or a span such as 7d.") from None
