"""`filterd interest suggest`."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from filterd.api import UsageError
from filterd.cli import output
from filterd.cli.common import AsJson, opened
from filterd.cli.judging import ask_key
from filterd.cli.progress import progress_bar
from filterd.cli.tables import show_entries
from filterd.engine.facade import Filterd
from filterd.system.home import AlreadyRunning
from filterd.text.wording import count

if TYPE_CHECKING:
    from filterd.engine.library.suggesting import Suggestion

_FIRST_PICKS_SHOWN = 15


def suggest(
    context: typer.Context,
    from_folder: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ACCOUNT:FOLDER", help="Group a mail folder instead. ACCOUNT:flagged is the flagged mail."
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Accept them all.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find topics among the saved items that no interest covers, and make interests of them."""
    filterd = opened(context, Filterd)
    found = filterd.suggestions.find(filterd.examples(folders=from_folder) if from_folder else None)
    asks = output.interactive() and not (yes or as_json)
    taken = False
    for each in found:
        if not as_json:
            output.heading(f"{each.name} ({count(len(each.items), 'item')}): {each.description}")
            output.say("".join(f"  {title[:200]}\n" for title in each.titles))
        if yes:
            filterd.interests.add(each.name, each.description, like=each.items)
        elif asks:
            if (key := _decide(filterd, each)) == "q":
                break
            taken |= key not in "sn"
            output.say()
    if as_json:
        output.print_json_array(asdict(each) | {"size": len(each.items)} for each in found)
    elif not found:
        output.note(
            "No topic was found. It takes a few similar items that no interest covers. "
            "Star more, or bring them in: filterd saved import FILE"
        )
    elif not (yes or asks):
        output.note("Choose among them on a terminal, or accept them all with --yes.")
    if taken or (yes and found):
        _fetch_if_new(filterd)
        if not as_json:
            _show_first_picks(filterd)


def _decide(filterd: Filterd, suggestion: Suggestion) -> str:
    """The key that was acted on. After a name that will not do, it asks again."""
    while (key := ask_key("[a]ccept [r]ename [m]erge [s]kip [q]uit", "ayrmsnq")) not in "snq":
        try:
            if key == "m":
                interest = filterd.interests.edit(_choose_interest(filterd), like=suggestion.items)
            else:
                name = typer.prompt("Its name", default=suggestion.name) if key == "r" else suggestion.name
                interest = filterd.interests.add(name, suggestion.description, like=suggestion.items)
        except UsageError as error:
            output.note(str(error))
        else:
            output.say(f"{interest.name} has {count(len(suggestion.items), 'new example')}.")
            break
    return key


def _choose_interest(filterd: Filterd) -> str:
    if not (names := filterd.interests.names()):
        raise UsageError("There is no interest to merge it into yet.")
    output.say("  ".join(f"{number} {name}" for number, name in enumerate(names, 1)))
    answer = str(typer.prompt("Merge into", default=str(len(names)))).strip()
    return {str(number): name for number, name in enumerate(names, 1)}.get(answer, answer)


def _fetch_if_new(filterd: Filterd) -> None:
    """Feeds from an OPML file have not been read yet, and until then there is nothing to pick."""
    if any(not (feed.succeeded or feed.error) for feed in filterd.feeds.all()):
        try:
            with progress_bar("Fetching your feeds") as progress:
                filterd.run_once(progress, feeds_only=True)
        except AlreadyRunning:
            output.note("filterd is still fetching your feeds. More picks will follow.")


def _show_first_picks(filterd: Filterd) -> None:
    if entries := filterd.reading.inbox(limit=_FIRST_PICKS_SHOWN):
        output.say("The best picks so far; `filterd inbox` has them all:\n")
        show_entries(entries)
    else:
        output.say("Nothing stored matches yet. New items are checked as they arrive.")
