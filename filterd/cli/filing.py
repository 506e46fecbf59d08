"""Filing old mail, and taking filterd's own actions back."""

import logging
import shlex
from typing import Annotated

import typer

from filterd.api import FilterdError
from filterd.cli import output
from filterd.cli.common import AsJson, InterestOption, Yes, confirm, duration, opened
from filterd.cli.logs import start_logging
from filterd.cli.tables import table
from filterd.engine.facade import Filterd
from filterd.text.wording import ago, count

moves = typer.Typer()
_BY_DAEMON = "The daemon is doing it now. `filterd moves` shows how far it has come."
_REASONS = "The reasons are above, or in `filterd status`."
_QUEUED = "filterd tries again at its next run."


def file(
    context: typer.Context,
    since: Annotated[str, typer.Option(metavar="TIME", help="How far back to go.")] = "30d",
    interest: InterestOption = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    start_logging(logging.WARNING)
    filterd = opened(context, Filterd)
    span = duration(since, "--since")
    plan = filterd.filing.plan(span, interest)
    if as_json:
        keys = "id", "title", "interest", "probability", "action"
        output.print_json_array({key: getattr(step, key) for key in keys} for step in plan)
    elif plan:
        rows = [
            (step.id, f"{step.probability:.0%}" if step.interest else "", step.action, step.title)
            for step in plan
        ]
        table(["ID", "Match", "Would", "Title"], rows)
    for account in filterd.filing.to_read_again(span):
        output.note(
            "An earlier version kept too little of some of this mail to tell whether it may leave the inbox. "
            f"To have it read again, run `filterd source reset {shlex.quote(account)}` and let filterd fetch."
        )
    if not plan:
        output.note(f"No unfiled mail of the last {since} is a match.")
    elif yes or (output.interactive() and not as_json):
        confirm(f"File {count(len(plan), 'message')}?", yes)
        filterd.filing.enqueue(plan)
        if not filterd.deliver_now():
            output.note(_BY_DAEMON)
        elif left := filterd.filing.unfinished(plan):
            raise FilterdError(f"{left} of them could not be filed yet. {_REASONS} {_QUEUED}")
        else:
            output.note("Done. `filterd moves undo` puts it back.")
    else:
        output.note("That was a preview. Add --yes to file them.")


Since = Annotated[str, typer.Option(metavar="TIME", help="How far back to look.")]


@moves.callback(invoke_without_command=True)
def list_moves(context: typer.Context, since: Since = "7d", as_json: AsJson = False) -> None:
    if context.invoked_subcommand:
        return
    found = opened(context, Filterd).filing.moves(duration(since, "--since"))
    if as_json:
        output.print_json_array(vars(move) | {"at": output.iso(move.at)} for move in found)
    elif found:
        table(
            ["ID", "When", "Action", "From", "To", "Title"],
            [
                (
                    move.id,
                    ago(move.at),
                    move.action + (" (undone)" if move.undone else ""),
                    move.origin,
                    move.target,
                    move.title,
                )
                for move in found
            ],
        )
    else:
        output.note(f"filterd has done nothing to your mail in the last {since}.")


@moves.command()
def undo(
    context: typer.Context,
    numbers: Annotated[
        list[int] | None, typer.Argument(metavar="[ID]...", help="By default, all of any age.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only what was done this recently.")
    ] = None,
    yes: Yes = False,
) -> None:
    """Put mail, or a reader's entries, back as they were. This judges nothing."""
    start_logging(logging.WARNING)
    filterd = opened(context, Filterd)
    chosen = filterd.filing.undoable(duration(since, "--since") if since else None, numbers or ())
    if not chosen:
        output.note(f"There is nothing{f' of the last {since}' if since else ''} to put back.")
        return
    noun = "message" if all(move.is_mail for move in chosen) else "item"
    confirm(f"Put back {count(len(chosen), noun)}?", yes or bool(numbers))
    filterd.filing.request_undo(chosen)
    if not filterd.deliver_now():
        output.say(_BY_DAEMON)
        return
    after = filterd.filing.refreshed(chosen)
    undone = sum(move.undone for move in after)
    failed = sum(move.undoing or bool(move.error) for move in after if not move.undone)
    left = len(after) - undone - failed
    output.say(f"Put back {count(undone, noun)}.")
    if left:
        output.say(f"Left {count(left, noun)} alone, for the reasons above.")
    if failed:
        queued = f" {_QUEUED}" if any(move.undoing for move in after) else ""
        raise FilterdError(f"{failed} could not be put back. {_REASONS}{queued}")
