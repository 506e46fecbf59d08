"""Options and set-up that several commands share."""

from contextlib import closing
from datetime import timedelta
from typing import Annotated, TypeVar

import typer
from pydantic import TypeAdapter, ValidationError

from filterd.api import Duration, UsageError
from filterd.cli import output
from filterd.engine.library.library import Library
from filterd.system.home import Home

L = TypeVar("L", bound=Library)


def home_of(context: typer.Context) -> Home:
    return Home.locate(context.find_root().params.get("home"))


def opened(context: typer.Context, kind: type[L]) -> L:
    """Until the command ends. One that does more than read and judge asks for a `Filterd`."""
    return context.find_root().with_resource(closing(kind(home_of(context))))


def library(context: typer.Context) -> Library:
    return opened(context, Library)


def _interest_names(context: typer.Context, incomplete: str) -> list[str]:
    if not home_of(context).database.exists():
        return []
    return [name for name in library(context).store.interests.names().values() if name.startswith(incomplete)]


AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
ItemId = Annotated[str, typer.Argument(metavar="ID", help="An item's ID or URL.")]
ItemIds = Annotated[list[str], typer.Argument(metavar="ID...", help="Items' IDs or URLs.")]
InterestName = Annotated[str, typer.Argument(metavar="NAME", autocompletion=_interest_names)]
AnyInterest = Annotated[
    str | None, typer.Argument(metavar="[INTEREST]", help="By default, all.", autocompletion=_interest_names)
]
InterestOption = Annotated[
    str | None,
    typer.Option("--interest", "-i", metavar="NAME", help="Which interest.", autocompletion=_interest_names),
]


def duration(text: str, option: str) -> timedelta:
    try:
        return TypeAdapter[timedelta](Duration).validate_python(text)
    except ValidationError as error:
        raise UsageError(f"{option}: {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None


def confirm(question: str, yes: bool) -> None:
    """Asks only on a terminal. A script is taken at its word."""
    if not yes and output.interactive():
        typer.confirm(output.safe(question), abort=True)
