"""Commands that find, show and explain items."""

from __future__ import annotations

import webbrowser
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from filterd.api import FilterdError
from filterd.cli import output
from filterd.cli.common import AnyInterest, AsJson, InterestOption, ItemId, library
from filterd.cli.filters import FromSource, InState, Query, Since, Until, search_of
from filterd.cli.tables import table
from filterd.cli.threads import conversation_json, show_messages, show_text
from filterd.engine.library.reasons import Reason
from filterd.formats.references import fields_of
from filterd.kit import media
from filterd.kit.urls import without_secrets
from filterd.model import Stored
from filterd.text.wording import ago

if TYPE_CHECKING:
    from filterd.engine.scoring.explaining import Explanation, Word


def items(
    context: typer.Context,
    query: Query = None,
    interest: InterestOption = None,
    source: FromSource = None,
    since: Since = None,
    until: Until = None,
    state: InState = None,
    limit: Annotated[int, typer.Option(min=0, help="0 means no limit.")] = 50,
    as_json: AsJson = False,
) -> None:
    filterd = library(context)
    found = filterd.reading.find(search_of(filterd, query, interest, source, since, until, state), limit)
    if as_json:
        output.print_json_array(map(item_json, found))
    elif rows := [
        (each.id, _date(each), without_secrets(each.source_title)[:24], each.item.headline) for each in found
    ]:
        table(["ID", "Date", "Source", "Title"], rows)
    elif not any(filterd.reading.items(limit=1)):
        output.note("Nothing is stored yet. Add a feed: filterd feed add URL")
    else:
        output.note("Nothing matches.")
        unquoted = " ".join(" ".join(query or ()).split('"')[::2]).split()
        if word := next(
            (each for each in unquoted if each in ("or", "Or", "and", "And", "not", "Not")), None
        ):
            output.note(
                f"“{word}” was looked for as a word. For the operator, write {word.upper()} in capitals."
            )


def show(
    context: typer.Context,
    number: ItemId,
    quotes: Annotated[bool, typer.Option("--quotes", help="Unfold what a thread's messages quote.")] = False,
    as_json: AsJson = False,
) -> None:
    filterd = library(context)
    stored = filterd.reading.item(number)
    others, clippings = filterd.reading.same_story(stored), filterd.reading.clippings(stored)
    conversation = filterd.conversations.of(stored)
    if as_json:
        output.print_json(
            item_json(stored)
            | {"duplicates": [other.id for other in others], "clippings": [each.id for each in clippings]}
            | {"thread": conversation and conversation_json(conversation)}
        )
        return
    filterd.judging.report([stored.id], "open")
    show_heading(stored)
    for other in others:
        output.say(f"Also as {other.id}, in {without_secrets(other.source_title)}")
    for clipping in clippings:
        output.say(f"Clipping {clipping.id}: {clipping.item.headline}")
    if conversation and conversation.said:
        output.say(conversation.said)
    if conversation and len(conversation.messages) > 1:
        show_messages(conversation, quotes=quotes)
    else:
        output.say()
        show_text(stored.item.text)


def show_heading(stored: Stored) -> None:
    output.heading(stored.item.headline)
    output.say(
        " · ".join(filter(None, [without_secrets(stored.source_title), stored.item.author, _date(stored)]))
    )
    if roundup := stored.roundup:
        output.say(f"From “{roundup.title}”" + (f", item {roundup.number}" if roundup.number else ""))
    if stored.item.url:
        output.say(stored.item.url)
    for line in media.as_lines(stored.item):
        output.say(line)


def open_item(context: typer.Context, number: ItemId) -> None:
    filterd = library(context)
    stored = filterd.reading.item(number)
    if not (url := stored.item.url):
        raise FilterdError(f"Item {stored.id} has no link. Read it with: filterd show {stored.id}")
    filterd.judging.report([stored.id], "open")
    if not webbrowser.open(url):
        output.note("No browser was found. The link is:")
        output.say(url)


def why(
    context: typer.Context, number: ItemId, interest: InterestOption = None, as_json: AsJson = False
) -> None:
    filterd = library(context)
    stored, explanations = (
        filterd.reading.item(number),
        filterd.reading.why(number, interest, brief=not as_json),
    )
    place = filterd.senders.place_of(stored)
    if as_json:
        output.print_json(
            {
                "id": stored.id,
                "title": stored.item.title,
                "roundup": _roundup_json(stored),
                "interests": [
                    asdict(each)
                    | {"reasons": [reason.text for reason in filterd.reading.reasons(stored, each)]}
                    for each in explanations
                ],
                "mutes": filterd.reading.mutes_of(stored),
                "guard": place.guard,
                "moved_to": place.moved_to,
                "line": place.line,
                "place": place.said or None,
            }
        )
        return
    show_heading(stored)
    for query in filterd.reading.mutes_of(stored):
        output.say(f"\nIt is muted: {query}")
    conversation = filterd.conversations.of(stored)
    for sentence in filter(None, [place.said, conversation and conversation.said]):
        output.say(f"\n{sentence}")
    if not explanations:
        output.say("\nThere are no interests yet, so nothing is picked.")
    in_full = [each for place, each in enumerate(explanations) if each.stands_out(place)]
    for each in in_full:
        _explain(each, filterd.reading.reasons(stored, each))
    if rest := [f"{each.interest} {each.probability:.0%}" for each in explanations if each not in in_full]:
        output.say(f"\nThe other interests: {', '.join(rest)}")


def judgments(context: typer.Context, interest: AnyInterest = None, as_json: AsJson = False) -> None:
    found = library(context).judging.in_force(interest)
    if as_json:
        output.print_json_array(vars(each) | {"at": output.iso(each.at)} for each in found)
    elif found:
        table(
            ["ID", "Interest", "Verdict", "By", "When", "Title"],
            [
                (
                    each.item,
                    each.interest,
                    "relevant" if each.relevant else "irrelevant",
                    each.origin,
                    ago(each.at),
                    each.title,
                )
                for each in found
            ],
        )
    else:
        output.note("No judgments yet. Star a pick, or run: filterd mark relevant ID")


def format_words(words: list[Word]) -> str:
    return ", ".join(f"{each.word} {each.weight:+.2f}" for each in words) or "none"


def _explain(each: Explanation, reasons: list[Reason]) -> None:
    output.say()
    output.heading(f"{each.interest}: probability {each.probability:.0%}, threshold {each.threshold:.0%}")
    if each.guess:
        output.say("  That is a guess: the interest has no judgment yet.")
    verdict = (
        "" if each.relevant is None else f" You judged it {'relevant' if each.relevant else 'irrelevant'}."
    )
    output.say(f"  {each.reason}{verdict}")
    # The heading has said where it comes from.
    for reason in (one for one in reasons if one.kind not in ("site", "author", "sender")):
        number = f" (item {', '.join(reason.subjects.values())})" if reason.kind == "judgment" else ""
        output.say(f"  {reason.text}{number}")
    output.say(f"  For:      {format_words(each.words_for)}")
    output.say(f"  Against:  {format_words(each.words_against)}")


def _date(stored: Stored) -> str:
    if reference := fields_of(stored.item):
        return reference.get("date", "")
    return stored.item.published.astimezone().date().isoformat() if stored.item.published else ""


def item_json(stored: Stored) -> dict[str, Any]:
    item = stored.item
    return {
        "id": stored.id,
        "title": item.title,
        "headline": item.headline,
        "text": item.text,
        "url": item.url,
        "source": without_secrets(stored.source_name),
        "published": output.iso(item.published.timestamp() if item.published else None),
        "author": item.author,
        "facets": item.facets,
        **media.as_json(item),
        "backlog": item.backlog,
        "story": stored.story,
        "roundup": _roundup_json(stored),
    }


def _roundup_json(stored: Stored) -> dict[str, Any] | None:
    return {"id": stored.roundup.number, "title": stored.roundup.title} if stored.roundup else None
