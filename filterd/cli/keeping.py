"""Commands that copy, rebuild and erase what is stored."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from filterd.api import UsageError
from filterd.cli import output
from filterd.cli.common import Yes, confirm, home_of, opened
from filterd.cli.progress import progress_bar
from filterd.engine.facade import Filterd
from filterd.engine.library import backups
from filterd.engine.library.export_format import lines_of
from filterd.engine.library.exporting import as_bytes, write_export
from filterd.kit.urls import without_secrets
from filterd.text.wording import count


def backup(
    context: typer.Context, target: Annotated[Path, typer.Argument(metavar="FILE|FOLDER")] = Path()
) -> None:
    _say_written(*opened(context, Filterd).backups.backup(target))


def _say_written(file: Path, aside: Path | None) -> None:
    output.say(f"Wrote {file}")
    if aside:
        output.note(f"The earlier file holds something that the new one lacks, and is kept as {aside}")


def restore(context: typer.Context, file: Path, yes: Yes = False) -> None:
    home = home_of(context)
    if home.database.exists():
        confirm(f"Replace {home.database} with {file}?", yes)
    aside, removed = backups.restore(home, file)
    output.say(f"Restored {file}." + (f" What was there is kept as {aside}" if aside else ""))
    if removed:
        output.say(f"What you removed since then stays gone: {', '.join(removed)}.")


def export(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(help="By default, standard output.")] = None,
) -> None:
    if file is None or str(file) == "-":
        sys.stdout.buffer.write(as_bytes(opened(context, Filterd).export()))
    elif file.is_dir() or not file.parent.is_dir():
        raise UsageError(f"Cannot write to {file}. Name a new file in a folder that exists.")
    elif file.exists() and not file.is_file():
        file.write_bytes(as_bytes(opened(context, Filterd).export()))
    else:
        _say_written(file, write_export(opened(context, Filterd).export(), file.resolve()))


def import_records(
    context: typer.Context,
    file: Annotated[
        typer.FileBinaryRead, typer.Argument(help="From `filterd export`, or - for standard input.")
    ],
) -> None:
    outcome = opened(context, Filterd).import_export(lines_of(file))
    for note in outcome.notes:
        output.note(note)
    kinds = "feed", "interest", "judgment", "item"
    output.say(f"Added {', '.join(count(outcome.added[kind], kind) for kind in kinds)}.")


def rebuild(context: typer.Context) -> None:
    with progress_bar("Counting") as progress:
        opened(context, Filterd).backups.rebuild(progress)
    output.say("Rebuilt the statistics, the search index and the profiles.")


def forget(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="SOURCE", help="Its name, address or title.")],
    yes: Yes = False,
) -> None:
    filterd = opened(context, Filterd)
    source, judged = filterd.backups.at_stake(name)
    label, judgments = without_secrets(source.label), count(judged, "judgment")
    confirm(f"Erase all that is stored from {label}, and {judgments} of it, for good?", yes)
    gone, missed = filterd.backups.forget(source)
    output.say(f"Erased {count(gone, 'item')} and {judgments} from {label}.")
    if source.active:
        output.note("It is still a source, so what is new will be stored.")
    for note in (*missed, "Your own backups and exports still hold its text, but `restore` leaves it out."):
        output.note(note)
