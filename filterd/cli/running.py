"""`filterd run`."""

import logging
import os
from typing import Annotated

import typer

from filterd.api import FilterdError, Pick, UsageError
from filterd.cli import output
from filterd.cli.common import home_of, library
from filterd.kit.urls import without_secrets
from filterd.model import Endpoint
from filterd.text.wording import count

_SYSLOG_LEVELS = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4}


class _Handler(logging.Handler):
    """One line per record."""

    def __init__(self, *, timed: bool) -> None:
        super().__init__()
        self._journal = output.on_journal()
        self.setFormatter(
            logging.Formatter("%(asctime)s %(message)s" if timed and not self._journal else None, "%F %T")
        )

    def emit(self, record: logging.LogRecord) -> None:
        text = without_secrets(self.format(record))
        prefix = f"<{_SYSLOG_LEVELS.get(record.levelno, 3)}>" if self._journal else ""
        for line in text.splitlines() if record.exc_info else [" ".join(text.split())]:
            output.note(prefix + line)


def start_logging(level: int, *, timed: bool = False) -> None:
    logger = logging.getLogger("filterd")
    logger.handlers = [_Handler(timed=timed)]
    logger.setLevel(logging.DEBUG if os.environ.get("FILTERD_DEBUG") else level)
    logger.propagate = False


def run(
    context: typer.Context,
    once: Annotated[bool, typer.Option("--once", help="Poll every source now, deliver, and exit.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="With --once: say what would be done, and change nothing.")
    ] = False,
) -> None:
    """Run the daemon: fetch, pick, deliver and learn. SIGHUP reloads the config."""
    if dry_run and not once:
        raise UsageError("--dry-run goes with --once.")
    start_logging(logging.WARNING if once else logging.INFO, timed=not once)
    if not once:
        from filterd.daemon.service import serve

        serve(home_of(context))
        return
    filterd = library(context)
    if dry_run:
        outcome = filterd.dry_run(_show_preview)
        output.say("That was a dry run: nothing was stored, delivered or changed.")
    else:
        with output.progress("Fetching") as progress:
            outcome = filterd.run_once(progress)
        failing = f" {outcome.failing} failed: see `filterd status`." if outcome.failing else ""
        output.say(f"{count(outcome.new_items, 'new item')}, {count(outcome.picks, 'new pick')}.{failing}")
    if outcome.all_sources_failed:
        raise FilterdError("Every source failed.")


def _show_preview(sink: Endpoint, pick: Pick, action: str) -> None:
    reason = f"{pick.interest}, {pick.probability:.0%}" if pick.interests else "not picked"
    output.say(f"{sink.name} would {action}: {pick.item.headline} ({reason})")
