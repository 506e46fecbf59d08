"""`filterd demo`: the real pipeline in a throw-away home."""

import logging
import re
import shutil
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from filterd.api import FilterdError, UsageError
from filterd.cli import output
from filterd.cli.interests import show_matches
from filterd.cli.items import format_words
from filterd.cli.judging import ask_key
from filterd.cli.logs import start_logging
from filterd.cli.progress import progress_bar
from filterd.cli.tables import show_entries, table
from filterd.engine.facade import Filterd
from filterd.formats.opml import MAX_OPML
from filterd.kit.urls import without_secrets
from filterd.text.wording import count

_DATA = Path(__file__).with_name("demo_data")
_SAFE_GUESS = 0.6
_INTERESTS = {"coffee": "coffee prices and exports", "space": "rocket launches to orbit"}


def demo(
    feeds: Annotated[
        list[str] | None, typer.Option("--feed", metavar="URL|FILE|OPML", help="Your own feed. Repeatable.")
    ] = None,
    interests: Annotated[
        list[str] | None, typer.Option("--interest", metavar="TEXT", help="Your own interest. Repeatable.")
    ] = None,
) -> None:
    if feeds and not interests:
        if not output.interactive():
            raise UsageError('Say what to look for in those feeds, with --interest "TEXT".')
        interests = [typer.prompt("What are you interested in? A few words")]
    start_logging(logging.WARNING)
    with tempfile.TemporaryDirectory(prefix="filterd-demo-") as folder:
        if not feeds:
            shutil.copy(_DATA / "mail.mbox", folder)
            Path(folder, "config.toml").write_text('[sources.mail]\ntype = "mbox"\npath = "mail.mbox"\n')
        with closing(Filterd(Path(folder))) as filterd:
            _read(filterd, feeds or [str(_DATA / "feed.xml")])
            output.heading("\n2. Say what you care about")
            for name, description in _named(interests).items() if interests else _INTERESTS.items():
                output.say(f'\n$ filterd interest add {name} "{description}"')
                show_matches(filterd, filterd.interests.add(name, description))
            _judge(filterd)
    output.say(
        "\nThe demo's home is gone. For your own: filterd feed add URL, filterd interest add, filterd run."
    )


def _named(descriptions: list[str]) -> dict[str, str]:
    named: dict[str, str] = {}
    for number, description in enumerate(descriptions, 1):
        name = max(re.findall(r"\w{1,30}", description.lower())[:3], key=len, default="interest")
        named[f"{name}{number}" if name in named else name] = description
    return named


def _read(filterd: Filterd, feeds: list[str]) -> None:
    output.heading("1. Read the sources")
    for feed in feeds:
        path = Path(feed[:1000])
        data = b""
        if path.is_file():
            with path.open("rb") as file:
                data = file.read(MAX_OPML + 1)
        try:
            if b"<outline" in data[:20_000].replace(b"\0", b""):
                filterd.feeds.import_opml(data)
            else:
                filterd.feeds.add(feed)
        except UsageError:
            raise
        except FilterdError as error:
            output.note(without_secrets(f"{feed}: {error}"))
    with progress_bar("Fetching") as progress:
        filterd.run_once(progress)
    status = filterd.status()
    if not status.items:
        raise FilterdError("No items could be read, so there is nothing to pick from.")
    output.say(f"{count(status.items, 'item')} from {count(len(status.sources), 'source')}.")


def _judge(filterd: Filterd) -> None:
    picks = filterd.reading.inbox()
    if not picks:
        output.say("\nWith no pick there is nothing to judge. Try words that these sources use.")
        return
    output.heading("\n3. Judge one pick")
    # An unsure pick teaches the most, but a guess on the user's behalf needs a safer one.
    safe = picks if output.interactive() else [each for each in picks if each.probability > _SAFE_GUESS]
    pick = safe[-1] if safe else picks[0]
    output.say(f"{pick.id}  {pick.title}  ({pick.interest}, {pick.probability:.0%})")
    explanation = filterd.reading.why(pick.id, pick.interest)[0]
    output.say(f"Picked for: {format_words(explanation.words_for[:4])}")
    if output.interactive():
        relevant = ask_key(f"Is it relevant to {pick.interest}? [y]es [n]o", "yn") == "y"
    else:
        output.say("There is no terminal to ask on, so the demo answers for you.")
        relevant = True
    output.say(f"\n$ filterd mark {'relevant' if relevant else 'irrelevant'} {pick.id}")
    before = filterd.reading.probabilities(pick.interest)
    filterd.judging.mark([pick.id], relevant, pick.interest)
    after = filterd.reading.probabilities(pick.interest)
    output.heading("\n4. See what changed")
    moved = sorted(before, key=lambda number: -abs(after[number] - before[number]))[:6]
    rows = [
        (number, f"{before[number]:.0%}", f"{after[number]:.0%}", filterd.reading.item(number).item.headline)
        for number in moved
    ]
    table(["ID", "Before", "After", "Title"], rows)
    if rest := filterd.reading.inbox(pick.interest):
        output.say(f"\n$ filterd inbox {pick.interest}")
        show_entries(rest)
