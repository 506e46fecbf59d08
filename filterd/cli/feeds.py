"""`filterd feed`."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from filterd.api import FilterdError, UsageError
from filterd.cli import output
from filterd.cli.common import AsJson, opened
from filterd.cli.tables import table
from filterd.engine.facade import Filterd
from filterd.engine.library.feeds import parse_headers
from filterd.formats.opml import MAX_OPML
from filterd.kit.urls import without_secrets
from filterd.model import as_label
from filterd.text.wording import ago, count

app = typer.Typer(no_args_is_help=True)

FeedName = Annotated[str, typer.Argument(metavar="FEED", help="Its address or title.")]
Folder = Annotated[str | None, typer.Option(help="A folder, which interests can take as a --source.")]
Interval = Annotated[str | None, typer.Option(metavar="TIME", help="Fetch this often (30m, 6h), or auto.")]
Headers = Annotated[
    list[str] | None, typer.Option("--header", metavar='"NAME: VALUE"', help="Send this header.")
]
User = Annotated[str | None, typer.Option(help="For HTTP Basic login, with a password file or command.")]
PasswordFile = Annotated[Path | None, typer.Option(help="A file whose first line is the password.")]
PasswordCommand = Annotated[str | None, typer.Option(help="A command that prints the password.")]
FullText = Annotated[bool | None, typer.Option(help="Fetch each new entry's page. Needs the fulltext extra.")]
SplitRoundups = Annotated[
    bool | None, typer.Option(help="Make each story of a roundup an item. On by default.")
]


@app.command()
def add(
    context: typer.Context,
    addresses: Annotated[
        list[str], typer.Argument(metavar="URL|FILE...", help="A feed, or a site that has one.")
    ],
    check: Annotated[bool, typer.Option(help="Find and read the feed now.")] = True,
    folder: Folder = None,
    interval: Interval = None,
    headers: Headers = None,
    user: User = None,
    password_file: PasswordFile = None,
    password_command: PasswordCommand = None,
    full_text: FullText = None,
    split_roundups: SplitRoundups = None,
) -> None:
    """Add feeds. What they hold now is backlog: searchable, but not delivered."""
    feeds = opened(context, Filterd).feeds
    options = {key: value for key, value in _options(context.params).items() if value is not None}
    status = 0
    for address in addresses:
        try:
            added = feeds.add(address, options, folder=folder, check=check)
        except FilterdError as error:
            wrong_call = isinstance(error, UsageError)
            output.note(
                without_secrets(
                    f"filterd: {error}" if wrong_call else f"filterd: {address} was not added. {error}"
                )
            )
            status = max(status, 2 if wrong_call else 1)
            continue
        name = without_secrets(f"{added.title} ({added.url})" if added.title else added.url)
        if added.error:
            output.say(f"Added {name}. {added.error}")
        elif added.outcome == "added":
            output.say(f"Added {name}" + (f" with {count(added.items, 'item')}." if check else "."))
        else:
            output.say(f"{name} is already there.")
    raise typer.Exit(status)


@app.command()
def edit(
    context: typer.Context,
    feed: FeedName,
    url: Annotated[str | None, typer.Option(help="A new address. Old items do not come again.")] = None,
    title: Annotated[str | None, typer.Option(help="Your own name for it.")] = None,
    folder: Folder = None,
    interval: Interval = None,
    headers: Headers = None,
    user: User = None,
    password_file: PasswordFile = None,
    password_command: PasswordCommand = None,
    full_text: FullText = None,
    split_roundups: SplitRoundups = None,
) -> None:
    """Change a feed, and resume it if it was paused."""
    labels: dict[str, Any] = {
        name: as_label(value) for name, value in (("title", title), ("folder", folder)) if value is not None
    }
    opened(context, Filterd).feeds.edit(
        feed, _options(context.params) | ({"url": url} if url else {}), **labels
    )
    output.say(f"Changed {without_secrets(feed)}.")


@app.command("list")
def list_feeds(context: typer.Context, as_json: AsJson = False) -> None:
    """List the feeds with their health, and their items and picks of the last 30 days."""
    feeds = opened(context, Filterd).feeds.all()
    if as_json:
        output.print_json_array(
            {key: value for key, value in vars(feed).items() if key != "id"}
            | {"succeeded": output.iso(feed.succeeded), "due": output.iso(feed.due or None)}
            for feed in feeds
        )
        return
    if not feeds:
        output.note(
            "No feeds yet. Add one with `filterd feed add URL`, or many with `filterd feed import FILE.opml`."
        )
        return
    rows = []
    for feed in feeds:
        health = "paused" if feed.paused else "failing" if feed.error else "ok" if feed.succeeded else "new"
        title = "/".join(filter(None, [feed.folder, feed.title]))
        rows.append((health, ago(feed.succeeded), feed.items, feed.picks, title, without_secrets(feed.url)))
    table(["Health", "Fetched", "Items", "Picks", "Title", "Address"], rows)
    for feed in feeds:
        if feed.error:
            output.say(without_secrets(f"\n{feed.title or feed.url}: {feed.error}"))


@app.command()
def remove(context: typer.Context, feeds: Annotated[list[str], typer.Argument(metavar="FEED...")]) -> None:
    """Stop fetching feeds. Their items and your judgments stay."""
    filterd = opened(context, Filterd)
    for feed in feeds:
        output.say(f"Removed {without_secrets(filterd.feeds.remove(feed).label)}.")


@app.command("import")
def import_opml(
    context: typer.Context,
    file: Annotated[
        typer.FileBinaryRead, typer.Argument(metavar="OPML", help="A file, or - for standard input.")
    ],
    as_json: AsJson = False,
) -> None:
    """Add the feeds of an OPML file, with their folders. They are fetched at the next run."""
    outcomes = opened(context, Filterd).feeds.import_opml(file.read(MAX_OPML + 1))
    if as_json:
        output.print_json_array(
            {key: vars(each)[key] for key in ("url", "title", "outcome", "error")} for each in outcomes
        )
        return
    for each in outcomes:
        if each.outcome != "added":
            output.say(
                without_secrets(
                    f"{each.outcome.capitalize()}: {each.title or each.url}. {each.error or each.url}"
                )
            )
    tally = Counter(each.outcome for each in outcomes)
    output.say(f"{tally['added']} added, {tally['already there']} already there, {tally['failed']} failed.")


@app.command()
def export(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(help="By default, standard output.")] = None,
) -> None:
    """Write the feeds as OPML."""
    opml = opened(context, Filterd).feeds.export_opml().encode()
    if file:
        file.write_bytes(opml)
    else:
        sys.stdout.buffer.write(opml)


def _options(given: dict[str, Any]) -> dict[str, Any]:
    """None clears an option."""
    options = {
        name: given[name]
        for name in ("user", "password_command", "full_text", "split_roundups")
        if given[name] is not None
    }
    if given["password_file"]:
        options["password_file"] = str(Path(given["password_file"]).absolute())
    if given["interval"]:
        options["interval"] = None if given["interval"] == "auto" else given["interval"]
    if given["headers"]:
        options["headers"] = parse_headers(given["headers"])
    return options
