"""Commands for the items that are kept for good."""

from __future__ import annotations

from typing import Annotated

import typer

from filterd.cli import output
from filterd.cli.common import AsJson, InterestOption, ItemIds, library
from filterd.cli.filters import FromSource, InState, Query, Since, Until, search_of
from filterd.cli.reading import item_json
from filterd.wording import ago


def save(context: typer.Context, items: ItemIds) -> None:
    """Keep items for good, teaching nothing."""
    for each in library(context).judging.save(items):
        output.say(f"Saved {each.id}: {each.item.headline}")


def unsave(context: typer.Context, items: ItemIds) -> None:
    """Take items off the saved list. Their judgments stay."""
    for each in library(context).judging.save(items, saved=False):
        output.say(f"{each.id} is no longer saved: {each.item.headline}")


def saved(
    context: typer.Context,
    query: Query = None,
    interest: InterestOption = None,
    source: FromSource = None,
    since: Since = None,
    until: Until = None,
    state: InState = None,
    limit: Annotated[int, typer.Option(min=0, help="0 means no limit.")] = 0,
    as_json: AsJson = False,
) -> None:
    """List or search what you saved or judged relevant, latest first."""
    filterd = library(context)
    search = search_of(filterd, query, interest, source, since, until, state)
    found = list(filterd.reading.saved(search, limit))
    numbers = [each.id for each in found]
    states, interests = filterd.reading.states(numbers), filterd.reading.interests_of(numbers)
    if as_json:
        output.print_json_array(
            item_json(each) | {"saved_at": output.iso(states[each.id].saved), "interests": interests[each.id]}
            for each in found
        )
    elif found:
        output.table(
            ["ID", "Saved", "Interests", "Title"],
            [
                (each.id, ago(states[each.id].saved), ", ".join(interests[each.id]), each.item.headline)
                for each in found
            ],
        )
    elif any(filterd.reading.saved(limit=1)):
        output.note("Nothing saved matches.")
    else:
        output.note("Nothing is saved yet. Star a pick, or run: filterd save ID")
