"""`filterd interest`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from filterd.api import UsageError
from filterd.cli import output
from filterd.cli.common import AsJson, InterestName, Yes, confirm, duration, opened
from filterd.cli.items import format_words
from filterd.cli.suggesting import suggest
from filterd.cli.tables import show_entries, table
from filterd.cli.teaching import first_questions
from filterd.engine.facade import Filterd
from filterd.engine.library.interests import Summary, parse_eagerness
from filterd.engine.scoring.rules import parse_rule
from filterd.model import DAY, Interest, Rule
from filterd.text.wording import count

app = typer.Typer(no_args_is_help=True)

_KINDS = {"wanted": "about", "example": "such as", "excluded": "but not", "everything": "everything"}

Like = Annotated[
    list[str] | None,
    typer.Option(metavar="ID|FILE", help="An example: an item, or a text, HTML or .eml file."),
]
FromFolder = Annotated[
    list[str] | None, typer.Option(metavar="ACCOUNT:FOLDER", help="Learn from a mail folder that you keep.")
]
Eagerness = Annotated[
    str | None,
    typer.Option(
        metavar="strict|picky|normal|eager|N",
        help="How many wrong picks you would put up with for one right one: 0.5, 1, 2 or 4. Normal by default.",
    ),
]
Sources = Annotated[
    list[str] | None,
    typer.Option(
        "--source", metavar="NAME", help="Watch only this account, feed or feed folder. Also: feeds, all."
    ),
]
Learner = Annotated[str | None, typer.Option(metavar="NAME", help="A learner from `filterd plugin list`.")]
PerDay = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="Deliver only the best N a day. 0 means no limit.")
]
HalfLife = Annotated[
    str | None, typer.Option(metavar="TIME", help="How fast judgments fade: 90d, 1y (the default) or never.")
]
Always = Annotated[
    list[str] | None,
    typer.Option(metavar="FIELD:VALUE", help="Pick by sender, list, author, site, tag, phrase or query."),
]
Never = Annotated[
    list[str] | None, typer.Option(metavar="FIELD:VALUE", help="Never pick these. Beats --always.")
]
Must = Annotated[
    str | None, typer.Option(metavar="QUERY", help='Learn and pick only among what matches. "" lifts it.')
]
Everything = Annotated[
    bool | None, typer.Option(help="Pick all that is not muted, and learn what to leave out.")
]
PersonalMail = Annotated[
    bool | None, typer.Option(help="Let a sink move personal mail too, not only list and bulk mail.")
]


@app.command()
def add(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="Short; it names the mail folder too.")],
    description: Annotated[
        str, typer.Argument(help="What it is about, in the words an article would use.")
    ] = "",
    like: Like = None,
    from_folder: FromFolder = None,
    eagerness: Eagerness = None,
    sources: Sources = None,
    learner: Learner = None,
    per_day: PerDay = None,
    half_life: HalfLife = None,
    always: Always = None,
    never: Never = None,
    must: Must = None,
    everything: Everything = None,
    personal_mail: PersonalMail = None,
    questions: Annotated[bool, typer.Option(help="On a terminal, go on to a dozen questions.")] = True,
) -> None:
    """Add an interest, show its best matches among what is stored, and ask about some."""
    filterd = opened(context, Filterd)
    filterd.interests.free_name(name)
    options = _options(context.params, ())
    interest = filterd.interests.add(
        name, description, options, filterd.examples(like or (), from_folder or ())
    )
    output.say(f"Added {interest.name}.")
    show_matches(filterd, interest)
    if questions and output.interactive() and any(filterd.reading.items(limit=1)):
        first_questions(filterd, interest)


app.command()(suggest)


@app.command()
def edit(
    context: typer.Context,
    name: InterestName,
    description: Annotated[str | None, typer.Argument(help="A new description.")] = None,
    like: Like = None,
    from_folder: FromFolder = None,
    eagerness: Eagerness = None,
    sources: Sources = None,
    learner: Learner = None,
    per_day: PerDay = None,
    half_life: HalfLife = None,
    always: Always = None,
    never: Never = None,
    must: Must = None,
    everything: Everything = None,
    drop_rule: Annotated[list[str] | None, typer.Option(metavar="FIELD:VALUE", help="Remove a rule.")] = None,
    personal_mail: PersonalMail = None,
) -> None:
    """Change an interest. Its judgments stay."""
    filterd = opened(context, Filterd)
    options = _options(context.params, filterd.interests.get(name).options.rules)
    if description is None and not (options or like or from_folder):
        raise UsageError("Say what to change. `filterd interest edit --help` lists the options.")
    interest = filterd.interests.edit(
        name, description, options, filterd.examples(like or (), from_folder or ())
    )
    output.say(f"Changed {interest.name}.")
    if description is not None:
        show_matches(filterd, interest)


@app.command("list")
def list_interests(context: typer.Context, as_json: AsJson = False) -> None:
    """List the interests."""
    filterd = opened(context, Filterd)
    summaries = filterd.interests.summaries()
    if as_json:
        output.print_json_array(_json(filterd, each) for each in summaries)
    elif summaries:
        table(
            ["Name", "Inbox", "Relevant", "Irrelevant", "Description"],
            [
                (each.interest.name, each.waiting, each.relevant, each.irrelevant, _about(each.interest))
                for each in summaries
            ],
        )
    else:
        output.note('No interests yet. Add one: filterd interest add coffee "coffee prices and exports"')


@app.command()
def show(context: typer.Context, name: InterestName, as_json: AsJson = False) -> None:
    """Show an interest's options and the words it has learned."""
    interests = (filterd := opened(context, Filterd)).interests
    interest = interests.get(name)
    summary = next(each for each in interests.summaries() if each.interest.id == interest.id)
    words_for, words_against = interests.strongest_words(name)
    if as_json:
        words = {"words_for": list(map(asdict, words_for)), "words_against": list(map(asdict, words_against))}
        output.print_json(_json(filterd, summary) | words)
        return
    options = interest.options
    output.heading(f"{interest.name}: {_about(interest)}")
    facts = {
        "Eagerness": f"one right pick is worth {options.eagerness:g} wrong; picks above {interest.threshold:.0%}",
        "Sources": ", ".join(options.sources) or "all",
        "Rules": "; ".join(map(str, options.rules)) or "none",
        **({"Must": options.must} if options.must else {}),
        **({"Picks": "everything, but for what it learns to leave out"} if options.everything else {}),
        "Per day": options.per_day or "no limit",
        "Half-life": f"{options.half_life_days:g} days" if options.half_life_days else "never fades",
        "Learner": options.learner,
        "Judged": f"{summary.relevant} relevant, {summary.irrelevant} irrelevant",
        "For": format_words(words_for),
        "Against": format_words(words_against),
    }
    for label, fact in facts.items():
        output.say(f"  {label + ':':11}{fact}")
    _show_reading(filterd, interest)


@app.command()
def rename(context: typer.Context, name: InterestName, new_name: str) -> None:
    """Rename an interest. Its mail folder follows at the next run."""
    filterd = opened(context, Filterd)
    sinks = filterd.forecasts.sinks_naming(filterd.interests.get(name))
    filterd.interests.rename(name, new_name)
    output.say(f"Renamed {name} to {new_name}.")
    for sink in sinks:
        output.note(f"Change the name in sinks.{sink}.interests too.")


@app.command()
def pause(context: typer.Context, name: InterestName) -> None:
    """Stop picking for an interest."""
    opened(context, Filterd).interests.pause(name)
    output.say(f"Paused {name}. To go on: filterd interest resume {name}")


@app.command()
def resume(context: typer.Context, name: InterestName) -> None:
    """Start picking for a paused interest again."""
    opened(context, Filterd).interests.pause(name, False)
    output.say(f"Resumed {name}.")


@app.command()
def reset(context: typer.Context, name: InterestName) -> None:
    """Withdraw all of an interest's judgments."""
    withdrawn = opened(context, Filterd).interests.reset(name)
    output.say(
        f"Withdrew {count(withdrawn, 'judgment')}."
        + (" `filterd undo` brings them back." if withdrawn else "")
    )


@app.command()
def remove(context: typer.Context, name: InterestName, yes: Yes = False) -> None:
    """Remove an interest and its judgments. No mail or folder is touched."""
    filterd = opened(context, Filterd)
    confirm(f"Remove {filterd.interests.get(name).name} and its judgments for good?", yes)
    filterd.interests.remove(name)
    has_folder = any("account" in section.plugin_options for section in filterd.settings.sinks.values())
    output.say(
        f"Removed {name}."
        + (" Its mail folder is left as it is, with all that it holds." if has_folder else "")
    )


def _show_reading(filterd: Filterd, interest: Interest) -> None:
    reading = filterd.interests.reading(interest)
    if not reading.parts:
        return
    among = f", with the matches among {count(reading.recent, 'recent item')}" if reading.recent else ""
    output.say(f"Read as{among}:")
    width = min(max(len(str(each.part)) for each in reading.parts), 50)
    for place, each in enumerate(reading.parts):
        label = "or" if place and each.part.kind == "wanted" else _KINDS[each.part.kind]
        together = f", {each.as_phrase} as a phrase" * (" " in each.part.words)
        figures = f"  {each.matches}{together}" if reading.recent else ""
        output.say(f"  {label:11}{each.part!s:{width}}{figures}".rstrip())
    if reading.recent and (unknown := reading.unknown_words):
        output.note(
            f"No stored item has these words yet: {', '.join(unknown)}. Check the spelling, or add others."
        )


def show_matches(filterd: Filterd, interest: Interest) -> None:
    _show_reading(filterd, interest)
    if not any(filterd.reading.items(limit=1)):
        output.say(
            "Nothing is stored yet. Its best matches will be in `filterd inbox` after the first fetch."
        )
        return
    if entries := filterd.reading.inbox(interest.name, limit=10):
        output.say("Its best matches so far:\n")
        show_entries(entries)
    elif closest := filterd.interests.preview(interest.description, {}, interest.name, limit=3):
        output.say("Nothing stored seems to be about it. The closest:\n")
        table(
            ["ID", "Match", "Title"],
            [(each.id, f"{score:.0%}", each.item.title) for each, score, _ in closest],
        )
    else:
        output.say("Nothing stored matches yet. New items are checked as they arrive.")


def _options(given: dict[str, Any], rules: tuple[Rule, ...]) -> dict[str, Any]:
    options = {
        name: given[name]
        for name in ("learner", "personal_mail", "must", "everything")
        if given[name] is not None
    }
    if given["eagerness"] is not None:
        options["eagerness"] = parse_eagerness(given["eagerness"])
    if given["sources"]:
        options["sources"] = () if "all" in given["sources"] else tuple(given["sources"])
    if given["per_day"] is not None:
        options["per_day"] = given["per_day"] or None
    if (half_life := given["half_life"]) is not None:
        options["half_life_days"] = (
            None if half_life == "never" else duration(half_life, "--half-life").total_seconds() / DAY
        )
    kept = list(rules)
    for text in given.get("drop_rule") or ():
        named = parse_rule("always", text)
        spellings = text, f"{named.field}:{named.value}"
        if not (dropped := [rule for rule in kept if f"{rule.field}:{rule.value}" in spellings]):
            raise UsageError(
                f"There is no rule {text}. The rules are: {'; '.join(map(str, rules)) or 'none'}."
            )
        kept = [rule for rule in kept if rule not in dropped]
    kept += [parse_rule("always", text) for text in given["always"] or ()]
    kept += [parse_rule("never", text) for text in given["never"] or ()]
    return options | ({"rules": tuple(dict.fromkeys(kept))} if kept != list(rules) else {})


def _about(interest: Interest) -> str:
    return f"[paused] {interest.about}" if interest.paused else interest.about


def _json(filterd: Filterd, summary: Summary) -> dict[str, Any]:
    interest = summary.interest
    return {
        "name": interest.name,
        "description": interest.description,
        "paused": interest.paused,
        "threshold": interest.threshold,
        **interest.options.model_dump(mode="json"),
        "guess": not summary.relevant + summary.irrelevant,
        "inbox": summary.waiting,
        "relevant": summary.relevant,
        "irrelevant": summary.irrelevant,
        "reading": [
            {
                "text": str(each.part),
                **each.part._asdict(),
                "matches": each.matches,
                "as_phrase": each.as_phrase,
            }
            for each in filterd.interests.reading(interest).parts
        ],
    }
