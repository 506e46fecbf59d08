"""Commands that judge."""

from enum import StrEnum
from typing import Annotated

import typer

from filterd.api import UsageError
from filterd.cli import output
from filterd.cli.common import AnyInterest, AsJson, InterestOption, ItemIds, library
from filterd.text.wording import ago, count


class Relevance(StrEnum):
    relevant = "relevant"
    irrelevant = "irrelevant"


def mark(
    context: typer.Context,
    verdict: Relevance,
    numbers: ItemIds,
    interest: InterestOption = None,
) -> None:
    """Judge items, by default for the interest that picked them. The profile learns at once."""
    for each in library(context).judging.mark(numbers, verdict is Relevance.relevant, interest):
        output.say(f"{each.item.id} is {verdict} to {each.interest.name}: {each.item.item.headline}")
        if each.also_picked_by:
            output.say(
                f"  That was its likeliest interest. For {', '.join(each.also_picked_by)}, use --interest."
            )


def undo(context: typer.Context) -> None:
    """Take back the last command, star or move that judged."""
    output.say(f"Took back {library(context).judging.undo()}.")


def done(
    context: typer.Context,
    numbers: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Clear the whole inbox.")] = False,
) -> None:
    """Clear items from the inbox without judging them."""
    if everything == bool(numbers):
        raise UsageError("Give either some IDs or --all.")
    output.say(f"Cleared {count(library(context).judging.done(numbers or None), 'item')}.")


def judgments(context: typer.Context, interest: AnyInterest = None, as_json: AsJson = False) -> None:
    """List the judgments in force."""
    found = library(context).judging.in_force(interest)
    if as_json:
        output.print_json_array(vars(each) | {"at": output.iso(each.at)} for each in found)
    elif found:
        output.table(
            ["ID", "Interest", "Verdict", "By", "When", "Title"],
            [
                (
                    each.item,
                    each.interest,
                    "relevant" if each.relevant else "irrelevant",
                    each.origin,
                    ago(each.at),
                    each.title,
                )
                for each in found
            ],
        )
    else:
        output.note("No judgments yet. Star a pick, or run: filterd mark relevant ID")


def ask_key(question: str, keys: str) -> str:
    print(output.safe(question), end=" ", flush=True)
    while (key := typer.getchar()[:1].lower()) not in list(keys):
        pass
    output.say(key)
    return key
