"""Options and set-up that several commands share."""

from datetime import timedelta
from typing import Annotated

import typer
from pydantic import TypeAdapter, ValidationError

from filterd.api import Duration, UsageError
from filterd.cli import output
from filterd.engine.facade import Filterd
from filterd.system.home import Home


def home_of(context: typer.Context) -> Home:
    return Home.locate(context.find_root().params.get("home"))


def library(context: typer.Context) -> Filterd:
    filterd = Filterd(home_of(context))
    context.find_root().call_on_close(filterd.close)
    return filterd


def _interest_names(context: typer.Context, incomplete: str) -> list[str]:
    if not home_of(context).database.exists():
        return []
    return [name for name in library(context).interests.names() if name.startswith(incomplete)]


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
