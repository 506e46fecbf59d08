"""Commands for the items that are kept for good."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from filterd.api import Item, UsageError
from filterd.cli import output
from filterd.cli.common import AsJson, InterestOption, opened
from filterd.cli.filters import FromSource, InState, Query, Since, Until, search_of
from filterd.cli.items import item_json
from filterd.cli.progress import progress_bar
from filterd.cli.tables import table
from filterd.engine.facade import Filterd
from filterd.formats.detect import MAX_BYTES, TOO_LARGE
from filterd.formats.references import fields_of
from filterd.kit.files import read_within
from filterd.text.wording import ago, count

_NAMED_SKIPS = 20


class _ListsByDefault(TyperGroup):
    """`saved QUERY` stands for `saved list QUERY`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if args[:1] == ["import"] else ["list", *args])


app = typer.Typer(cls=_ListsByDefault)


@app.command("list")
def saved(
    context: typer.Context,
    query: Query = None,
    interest: InterestOption = None,
    source: FromSource = None,
    since: Since = None,
    until: Until = None,
    state: InState = None,
    limit: Annotated[int, typer.Option(min=0, help="0 means no limit.")] = 0,
    kind: Annotated[
        str | None,
        typer.Option(
            "--format", metavar="markdown|csv|bibtex|bookmarks", help="Write them for another program."
        ),
    ] = None,
    mail: Annotated[bool, typer.Option("--mail", help="With --format, include mail.")] = False,
    as_json: AsJson = False,
) -> None:
    """List or search what you saved or judged relevant, latest first.

    `filterd saved import FILE` brings in stars, bookmarks or references from another program.
    """
    filterd = opened(context, Filterd)
    search = search_of(filterd, query, interest, source, since, until, state)
    if kind is not None:
        if as_json:
            raise UsageError("Give either --format or --json.")
        written = filterd.stars.export(kind, search, mail=mail, limit=limit)
        # The file is UTF-8 with the format's own line ends, whatever the locale.
        sys.stdout.buffer.write((output.safe(written) if sys.stdout.isatty() else written).encode())
        sys.stdout.flush()
        for sentence in filterd.stars.left_out(kind, search, mail=mail):
            output.note(sentence)
        return
    found = list(filterd.reading.saved(search, limit))
    numbers = [each.id for each in found]
    states, interests = filterd.reading.states(numbers), filterd.reading.interests_of(numbers)
    if as_json:
        output.print_json_array(
            item_json(each) | {"saved_at": output.iso(states[each.id].saved), "interests": interests[each.id]}
            for each in found
        )
    elif found:
        table(
            ["ID", "Saved", "Interests", "Title"],
            [
                (
                    each.id,
                    _when(each.item, states[each.id].saved),
                    ", ".join(interests[each.id]),
                    each.item.headline,
                )
                for each in found
            ],
        )
    elif any(filterd.reading.saved(limit=1)):
        output.note("Nothing saved matches.")
    else:
        output.note("Nothing is saved yet. Star a pick, or run: filterd save ID")


def _when(item: Item, saved: float | None) -> str:
    """Where a reference's date stood in for that of saving, it is no more exact."""
    stood_in = item.published and item.published.timestamp() == saved
    return (stood_in and fields_of(item).get("date")) or ago(saved)


@app.command("import")
def import_saved(
    context: typer.Context,
    file: Annotated[
        Path,
        typer.Argument(
            help="starred.json, Feedbin's or Miniflux's JSON, bookmarks, CSV, BibTeX, RIS or .nbib."
        ),
    ],
    fetch: Annotated[
        bool, typer.Option("--fetch", help="Read the pages of new entries that have no text.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Bring in stars, bookmarks or references as saved items. Nothing is delivered."""
    try:
        with sys.stdin.buffer if str(file) == "-" else file.open("rb") as stream:
            data = read_within(stream, MAX_BYTES)
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from None
    if data is None:
        raise UsageError(TOO_LARGE)
    with progress_bar("Importing") as progress:
        outcome = opened(context, Filterd).stars.import_file(data, fetch=fetch, progress=progress)
    if as_json:
        output.print_json(asdict(outcome))
        return
    for verb, left in (("Skipped", outcome.skipped), ("Could not fetch", outcome.unfetched)):
        for each in left[:_NAMED_SKIPS]:
            output.note(f"{verb} {each.entry[:200]}: {each.reason.rstrip('.')}.")
        if len(left) > _NAMED_SKIPS:
            output.note(f"{verb} {len(left) - _NAMED_SKIPS:,} more. --json names them all.")
    output.say(
        f"Saved {count(outcome.added, 'item')}; {outcome.known:,} already there, {len(outcome.skipped):,} skipped."
    )
    if outcome.incomplete:
        output.note(outcome.incomplete)
    if outcome.added:
        output.note("Turn them into interests: filterd interest suggest")
