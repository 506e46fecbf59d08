"""`filterd thread`, and a conversation as `show` prints it."""

import textwrap
from typing import Annotated, Any

import typer

from filterd.cli import output
from filterd.cli.common import AsJson, ItemId, library
from filterd.cli.tables import table
from filterd.engine.library.conversations import Conversation
from filterd.kit.quoting import folded
from filterd.text.wording import count

app = typer.Typer(help="Follow or mute a thread of mail.", no_args_is_help=True)


@app.command()
def follow(
    context: typer.Context,
    number: ItemId,
    interest: Annotated[
        str | None,
        typer.Option("--interest", "-i", help="By default the one that picked it, or else the likeliest."),
    ] = None,
) -> None:
    """Pick every reply, and keep it in the inbox. It teaches nothing."""
    _confirm(library(context).conversations.wish(number, "follow", interest), number)


@app.command()
def mute(context: typer.Context, number: ItemId) -> None:
    """Pick none of its messages, even by an --always rule. It teaches nothing."""
    _confirm(library(context).conversations.wish(number, "mute"), number)


@app.command()
def reset(context: typer.Context, number: ItemId) -> None:
    """Stop following or muting it."""
    output.say(library(context).conversations.wish(number, None).said or "It is neither followed nor muted.")


@app.command("list")
def list_threads(context: typer.Context, as_json: AsJson = False) -> None:
    """List the threads that you follow or have muted."""
    found = [(each.messages[0], each) for each in library(context).conversations.wished()]
    if as_json:
        output.print_json_array(
            {"id": first.id, "title": first.item.headline, "state": each.wish, "messages": len(each.messages)}
            for first, each in found
        )
    elif found:
        rows = [(first.id, each.wish, len(each.messages), first.item.headline) for first, each in found]
        table(["ID", "State", "Mails", "Subject"], rows)
    else:
        output.note("No thread is followed or muted. To follow one: filterd thread follow ID")


def _confirm(conversation: Conversation, number: str) -> None:
    output.say(f"{conversation.said} To end that: filterd thread reset {number}")


def show_messages(conversation: Conversation, *, quotes: bool) -> None:
    for stored in conversation.messages:
        item = stored.item
        date = f"{item.published.astimezone():%Y-%m-%d %H:%M}" if item.published else None
        facts = [item.author, date, f"item {stored.id}"]
        output.say()
        output.heading("── " + " · ".join(filter(None, [*facts, "new" * (stored.id in conversation.new)])))
        for text, is_quoted in [(item.text, False)] if quotes else folded(item.text):
            show_text(f"[{count(len(text.splitlines()), 'quoted line')}]" if is_quoted else text)


def show_text(text: str) -> None:
    for line in text.splitlines():
        output.say(textwrap.fill(line, 100, break_long_words=False, break_on_hyphens=False))


def conversation_json(conversation: Conversation) -> dict[str, Any]:
    messages = [
        {
            "id": each.id,
            "author": each.item.author,
            "published": output.iso(each.item.published.timestamp() if each.item.published else None),
            "new": each.id in conversation.new,
            "text": each.item.text,
        }
        for each in conversation.messages
    ]
    return {"state": conversation.wish, "messages": messages}
