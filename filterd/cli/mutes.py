"""`filterd mute`."""

from datetime import datetime
from typing import Annotated, Any

import typer

from filterd.cli import output
from filterd.cli.common import AsJson, duration, library
from filterd.cli.tables import table
from filterd.engine.library.mutes import Tally
from filterd.text.wording import count

app = typer.Typer(no_args_is_help=True)


@app.command()
def add(
    context: typer.Context,
    query: Annotated[list[str], typer.Argument(help="As for `filterd items`, which shows what it matches.")],
    span: Annotated[
        str | None, typer.Option("--for", metavar="TIME", help="Such as 12h or 14d. By default, for good.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Mute a query. No interest picks what it matches, even by an --always rule."""
    seconds = None if span is None else duration(span, "--for").total_seconds()
    tally = library(context).mutes.add(" ".join(query), seconds)
    if as_json:
        output.print_json(_json(tally))
        return
    output.say(f"Muted {tally.mute.query}{f' until {_until(tally)}' if tally.until else ''}.")
    output.say(
        f"It hides {count(tally.hidden, 'item')} so far. To end it: filterd mute remove {tally.mute.id}"
    )


@app.command("list")
def list_mutes(context: typer.Context, as_json: AsJson = False) -> None:
    """List the mutes, with how many items each has hidden."""
    tallies = library(context).mutes.all()
    if as_json:
        output.print_json_array(map(_json, tallies))
    elif tallies:
        rows = [(each.mute.id, each.hidden, _until(each), each.mute.query) for each in tallies]
        table(["ID", "Hidden", "Until", "Query"], rows)
    else:
        output.note("Nothing is muted. To mute a query: filterd mute add QUERY --for 14d")


@app.command()
def remove(
    context: typer.Context,
    mute: Annotated[list[str], typer.Argument(metavar="ID|QUERY")],
    as_json: AsJson = False,
) -> None:
    """End a mute. The recent picks that it hid come to the inbox."""
    tally = library(context).mutes.remove(" ".join(mute))
    if as_json:
        output.print_json(_json(tally))
    else:
        output.say(f"No longer muted: {tally.mute.query}")


def _until(tally: Tally) -> str:
    return f"{datetime.fromtimestamp(tally.until).astimezone():%Y-%m-%d %H:%M}" if tally.until else "for good"


def _json(tally: Tally) -> dict[str, Any]:
    return {
        "id": tally.mute.id,
        "query": tally.mute.query,
        "added": output.iso(tally.mute.added),
        "until": output.iso(tally.until),
        "hidden": tally.hidden,
    }
