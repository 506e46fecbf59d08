"""`filterd evaluate`."""

import itertools
from dataclasses import asdict
from typing import Annotated

import typer

from filterd.api import UsageError
from filterd.cli import output
from filterd.cli.common import AnyInterest, AsJson, opened
from filterd.cli.progress import progress_bar
from filterd.cli.tables import table
from filterd.engine.facade import Filterd
from filterd.evaluate.folders import FEWEST_MESSAGES, MOST_MESSAGES, refile
from filterd.evaluate.hindsight import FEWEST_JUDGMENTS, Hindsight, look_back
from filterd.evaluate.measures import Share
from filterd.model import DEFAULT_LEARNER
from filterd.text.wording import count

_SIGNIFICANT = 0.05
_RANGES = "The ranges in brackets hold the true share 19 times in 20."


def evaluate(
    context: typer.Context,
    interest: AnyInterest = None,
    folders: Annotated[
        str | None,
        typer.Option(metavar="ACCOUNT", help="Test on that account's folders instead, writing nothing."),
    ] = None,
    learner: Annotated[
        list[str] | None, typer.Option(help="Repeatable.", show_default="all that are installed")
    ] = None,
    as_json: AsJson = False,
) -> None:
    filterd = opened(context, Filterd)
    if folders and interest:
        raise UsageError("Give either an interest or --folders.")
    installed = [
        each.name for each in filterd.plugins.all(["learner"]) if each.kind == "learner" and each.loaded
    ]
    learners = learner or list(dict.fromkeys([DEFAULT_LEARNER, "keyword", *installed]))
    if folders:
        _on_folders(filterd, folders, learners, as_json)
    else:
        _on_judgments(filterd, interest, learners, as_json)


def _on_judgments(filterd: Filterd, name: str | None, learners: list[str], as_json: bool) -> None:
    interests = [filterd.interests.get(name)] if name else filterd.store.interests.all()
    steps = itertools.count(1)
    with progress_bar("Replaying") as progress:
        total = len(interests) * len(learners)
        findings = [
            look_back(filterd, each, learners, lambda: progress(next(steps), total)) for each in interests
        ]
    if as_json:
        output.print_json_array(map(asdict, findings))
        return
    for finding in findings:
        _tell(finding)
    output.say(
        f"Each judgment was predicted from the earlier ones alone. {_RANGES}\n"
        "What you judged was mostly picked first, so this cannot reveal what filterd has missed, and it flatters\n"
        "the learner that did the picking. `filterd teach` asks about near misses."
        if any(finding.showings for finding in findings)
        else "Judge some picks, or try it on mail that you have filed: filterd evaluate --folders ACCOUNT"
    )


def _tell(finding: Hindsight) -> None:
    output.heading(f"{finding.interest}: {count(finding.judgments, 'judgment')}")
    if not finding.showings:
        output.say(f"That is too little evidence. It takes at least {FEWEST_JUDGMENTS} to say anything.\n")
        return
    own, *others = finding.showings
    output.say(f"Its learner, {own.learner}, would have picked {own.relevant} of what you found relevant.")
    table(
        ["Would have picked", "Of the relevant", "Of the irrelevant", "Of all else"],
        [
            (each.learner, each.relevant, each.irrelevant, f"{each.others.rate:.1%}")
            for each in finding.showings
        ],
        flexible=None,
    )
    if min(own.relevant.total, own.irrelevant.total) < 3:
        output.say(
            "You have judged nearly all one way, so the learners cannot be ranked: compare what else they pick.\n"
        )
        return
    clear = [each for each in others if each.p_value < _SIGNIFICANT]
    for verdict, ahead in (("more", True), ("less", False)):
        if names := [each.learner for each in clear if (each.better > each.worse) == ahead]:
            output.say(f"Right clearly {verdict} often than {own.learner}: {', '.join(names)}.")
    output.say(f"{'The other differences' if clear else 'The differences'} could be chance.\n")


def _on_folders(filterd: Filterd, account: str, learners: list[str], as_json: bool) -> None:
    with progress_bar("Reading") as progress:
        folders = filterd.own_folders(account, MOST_MESSAGES, progress)
    results = list(refile(filterd, folders, learners))
    if as_json:
        output.print_json_array(map(asdict, results))
        return
    if not results:
        output.say(f"That is too little evidence: no folder of your own has {FEWEST_MESSAGES} messages.")
        return
    by_folder = [(each.folder, each.found, each.right) for each in results if each.learner == learners[0]]
    table([f"With {learners[0]}", "Would have found", "Of its picks, right"], by_folder, flexible=None)
    output.say()
    totals = [
        (
            name,
            Share.pooled(each.found for each in results if each.learner == name),
            Share.pooled(each.right for each in results if each.learner == name),
        )
        for name in learners
    ]
    table(["All folders", "Would have found", "Of its picks, right"], totals, flexible=None)
    output.say(
        f"\nOf each folder's newest {MOST_MESSAGES} messages, the older two thirds were learned from and the rest tested.\n"
        f"The keyword rule has only the folder's name. {_RANGES}\n"
        "Mail that you deleted could not be tested, so expect some more wrong picks. Nothing was written."
    )
