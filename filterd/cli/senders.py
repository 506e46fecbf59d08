"""`filterd senders`."""

import shlex
from typing import Annotated, Any

import typer

from filterd.api import UsageError
from filterd.cli import output
from filterd.cli.common import AsJson, duration, library
from filterd.cli.tables import table
from filterd.engine.library.senders import Sender
from filterd.text.wording import count

Names = list[str] | None
_NO_LATER = 'Nothing goes to Later until a mail sink has rest = "Later".'


def senders(
    context: typer.Context,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="How far back to count.", show_default="all")
    ] = None,
    later: Annotated[Names, typer.Option(metavar="SENDER", help="Send its new mail to Later.")] = None,
    keep: Annotated[Names, typer.Option(metavar="SENDER", help="Keep its new mail in the inbox.")] = None,
    reset: Annotated[
        Names, typer.Option("--reset", "--unkeep", metavar="SENDER", help="End what you chose for it.")
    ] = None,
    accept: Annotated[
        Names, typer.Option(metavar="SENDER|all", help="Send a suggested sender to Later, or all of them.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    known, span = library(context).senders, duration(since, "--since") if since else None
    if sum(map(bool, (later, keep, reset, accept))) > 1:
        raise UsageError("Give only one of --later, --keep, --reset and --accept. Each can be repeated.")
    said = []
    if keep:
        said = [f"New mail of {name} stays in the inbox." for name in known.choose(keep, "inbox")]
    elif reset:
        said = [f"Mail of {name} is sorted as if you had never chosen." for name in known.choose(reset, None)]
    elif later or accept:
        names = (
            known.choose(later, "later")
            if later
            else known.accept(None if "all" in (accept or ()) else accept, span)
        )
        said = [f"New mail of {name} goes to Later, unless a guard holds it." for name in names]
        said = said + [_NO_LATER] * (not known.has_later()) if said else ["No sender is suggested."]
    if as_json:
        output.print_json_array(map(_json, known.all(span)))
    elif said:
        output.say("\n".join(said))
    elif found := known.all(span):
        _show(found)
        output.note("filterd never unsubscribes by itself.")
    else:
        output.note(
            f"No list or bulk mail in the last {since}." if since else "No list or bulk mail is stored."
        )


def _show(found: list[Sender]) -> None:
    several = len({each.account for each in found}) > 1

    def name(each: Sender) -> str:
        return f"{each.sender} ({each.account})" if several else each.sender

    rows = [
        (
            *(each.messages, each.opened, each.picks, each.later),
            *("Later" if each.goes_to == "later" else "inbox", name(each), each.unsubscribe),
        )
        for each in found
    ]
    table(["Mails", "Opened", "Picked", "Later", "Goes to", "Sender", "Unsubscribe"], rows, flexible=None)
    if chosen := [each for each in found if each.choices]:
        output.heading("\nYour choices")
        for each in chosen:
            output.say(f"{name(each)}: {each.why} To reverse it: {_reversal(each)}")
    if suggested := [each for each in found if each.suggested]:
        output.heading("\nSuggested for Later")
        for each in suggested:
            unsubscribe = f" Unsubscribe: {each.unsubscribe}" if each.unsubscribe else ""
            output.say(
                f"{name(each)}: {count(each.messages, 'message')}, none opened or answered.{unsubscribe}"
            )
        output.say("Nothing moves until you accept: filterd senders --accept all, or --accept SENDER")


def _reversal(sender: Sender) -> str:
    option = "--keep" if sender.choices[-1].place == "later" else "--reset"
    return f"filterd senders {option} {shlex.quote(sender.sender)}"


def _json(sender: Sender) -> dict[str, Any]:
    facts = {name: value for name, value in vars(sender).items() if name not in ("source", "item")}
    return facts | {
        "kept": any(each.place == "inbox" for each in sender.choices),
        "choices": [
            {"place": each.place, "by": each.origin, "at": output.iso(each.at)} for each in sender.choices
        ],
        "reverse": _reversal(sender) if sender.choices else None,
    }
