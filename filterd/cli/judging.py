"""Commands that judge, clear and save."""

from enum import StrEnum
from typing import Annotated

import typer

from filterd.api import UsageError
from filterd.cli import output
from filterd.cli.common import InterestOption, ItemIds, library
from filterd.text.wording import count


class Relevance(StrEnum):
    relevant = "relevant"
    irrelevant = "irrelevant"


def mark(
    context: typer.Context,
    verdict: Relevance,
    numbers: ItemIds,
    interest: InterestOption = None,
) -> None:
    for each in library(context).judging.mark(numbers, verdict is Relevance.relevant, interest):
        output.say(f"{each.item.id} is {verdict} to {each.interest.name}: {each.item.item.headline}")
        if each.also_picked_by:
            output.say(
                f"  That was its likeliest interest. For {', '.join(each.also_picked_by)}, use --interest."
            )


def undo(context: typer.Context) -> None:
    output.say(f"Took back {library(context).judging.undo()}.")


def done(
    context: typer.Context,
    numbers: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Clear the whole inbox.")] = False,
) -> None:
    if everything == bool(numbers):
        raise UsageError("Give either some IDs or --all.")
    output.say(f"Cleared {count(library(context).judging.done(numbers or None), 'item')}.")


def save(context: typer.Context, items: ItemIds) -> None:
    for each in library(context).judging.save(items):
        output.say(f"Saved {each.id}: {each.item.headline}")


def unsave(context: typer.Context, items: ItemIds) -> None:
    for each in library(context).judging.save(items, saved=False):
        output.say(f"{each.id} is no longer saved: {each.item.headline}")


def ask_key(question: str, keys: str) -> str:
    print(output.safe(question), end=" ", flush=True)
    while (key := typer.getchar()[:1].lower()) not in list(keys):
        pass
    output.say(key)
    return key
