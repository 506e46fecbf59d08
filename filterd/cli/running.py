"""`filterd run`."""

import logging
from typing import Annotated

import typer

from filterd.api import FilterdError, Pick, UsageError
from filterd.cli import output
from filterd.cli.common import home_of, opened
from filterd.cli.logs import start_logging
from filterd.cli.progress import progress_bar
from filterd.daemon.service import serve
from filterd.engine.facade import Filterd
from filterd.model import Endpoint
from filterd.text.wording import count


def run(
    context: typer.Context,
    once: Annotated[bool, typer.Option("--once", help="Poll every source now, deliver, and exit.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="With --once: say what would be done, and change nothing.")
    ] = False,
) -> None:
    if dry_run and not once:
        raise UsageError("--dry-run goes with --once.")
    start_logging(logging.WARNING if once else logging.INFO, timed=not once)
    if not once:
        serve(home_of(context))
        return
    filterd = opened(context, Filterd)
    if dry_run:
        outcome = filterd.dry_run(_show_preview)
        output.say("That was a dry run: nothing was stored, delivered or changed.")
    else:
        with progress_bar("Fetching") as progress:
            outcome = filterd.run_once(progress)
        failing = f" {outcome.failing} failed: see `filterd status`." if outcome.failing else ""
        if outcome.waiting:
            output.note(
                f"{count(outcome.waiting, 'feed')} will be fetched by a later run: the host needs a pause."
            )
        output.say(f"{count(outcome.new_items, 'new item')}, {count(outcome.picks, 'new pick')}.{failing}")
    if outcome.all_sources_failed:
        raise FilterdError("Every source failed.")


def _show_preview(sink: Endpoint, pick: Pick, action: str) -> None:
    reason = f"{pick.interest}, {pick.probability:.0%}" if pick.interests else "not picked"
    output.say(f"{sink.name} would {action}: {pick.item.headline} ({reason})")
