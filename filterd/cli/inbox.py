"""`filterd inbox`."""

from typing import Annotated

import typer

from filterd.cli import output
from filterd.cli.common import AnyInterest, AsJson, library
from filterd.cli.tables import show_entries
from filterd.kit.urls import without_secrets


def inbox(
    context: typer.Context,
    interest: AnyInterest = None,
    everything: Annotated[bool, typer.Option("--all", help="Also older, judged and done picks.")] = False,
    near_misses: Annotated[
        bool, typer.Option("--near-misses", help="What just fell short, instead.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    filterd = library(context)
    entries = filterd.reading.inbox(interest, everything=everything, near_misses=near_misses)
    if as_json:
        output.print_json_array(
            vars(each)
            | {
                "source": without_secrets(each.source),
                "published": output.iso(each.published),
                "picked": output.iso(each.picked),
            }
            for each in entries
        )
    elif entries:
        show_entries(entries)
        filterd.judging.report([each.id for each in entries], "show")
    elif not filterd.store.interests.names():
        output.note(
            'No picks, since there are no interests yet. Add one: filterd interest add NAME "DESCRIPTION"'
        )
    else:
        output.note(
            "Nothing is waiting. `filterd run --once` fetches; `filterd teach` asks about near misses."
        )
