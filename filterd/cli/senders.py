"""`filterd senders`."""

from typing import Annotated

import typer

from filterd.cli import output
from filterd.cli.common import AsJson, duration, library
from filterd.cli.tables import table


def senders(
    context: typer.Context,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="How far back to count.", show_default="all")
    ] = None,
    unkeep: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Let a sender that you took back from Later go there again."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    filterd = library(context)
    if unkeep:
        filterd.senders.stop_keeping(unkeep)
        output.say(f"New mail of {unkeep} can go to Later again.")
        return
    found = filterd.senders.bulk(duration(since or "99y", "--since"))
    if as_json:
        output.print_json_array(map(vars, found))
    elif found:
        table(
            ["Mails", "Opened", "Picked", "Later", "Sender", "Unsubscribe"],
            [
                (
                    each.messages,
                    each.opened,
                    each.picks,
                    "kept" if each.kept else each.later,
                    each.sender,
                    each.unsubscribe or "",
                )
                for each in found
            ],
            flexible=None,
        )
        output.note("filterd never unsubscribes by itself.")
    else:
        output.note(
            "No list or bulk mail is stored."
            if since is None
            else f"No list or bulk mail in the last {since}."
        )
