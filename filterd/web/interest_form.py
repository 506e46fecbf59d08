"""An interest as a form, and the steps that save one."""

from collections.abc import Callable
from typing import Any

from flask import url_for

from filterd.api import UsageError
from filterd.engine.library.interests import EAGERNESS, parse_eagerness
from filterd.engine.scoring.rules import parse_rule
from filterd.model import Interest, InterestOptions, Rule
from filterd.web.common import interest_or_404, library
from filterd.web.forms import Form, merged
from filterd.web.messages import checking, warning_of_loose_ends
from filterd.web.steps import Step, isolated


def as_form(interest: Interest | None) -> Form:
    options = interest.options if interest else InterestOptions()
    named = (name for name, worth in EAGERNESS.items() if worth == options.eagerness)
    return {
        "name": interest.name if interest else "",
        "description": interest.description if interest else "",
        "everything": "yes" if options.everything else "",
        "must": options.must or "",
        "eagerness": next(named, f"{options.eagerness:g}"),
        "per_day": str(options.per_day or ""),
        "sources": list(options.sources),
        "always": [as_line(rule) for rule in options.rules if rule.verdict == "always"],
        "never": [as_line(rule) for rule in options.rules if rule.verdict == "never"],
    }


def as_line(rule: Rule) -> str:
    return f"{rule.field}:{rule.value}"


def options_of(form: Form, saved: Interest | None = None) -> dict[str, Any]:
    """What is saved already is not checked again: a source that it names may have gone since."""
    kept = {(rule.verdict, as_line(rule)): rule for rule in saved.options.rules} if saved else {}
    options: dict[str, Any] = {
        "eagerness": parse_eagerness(form["eagerness"] or "normal"),
        "everything": bool(form["everything"]),
        "sources": tuple(form["sources"]),
        "per_day": form["per_day"] or None,
        "rules": tuple(
            kept.get((verdict, line)) or _rule(verdict, line)
            for verdict in ("always", "never")
            for line in form[verdict]
        ),
    }
    if form["must"] != as_form(saved)["must"]:
        with checking("must"):
            options["must"] = library().reading.search(form["must"]).query
    return options


def add(form: Form) -> Step:
    with warning_of_loose_ends():
        interest = library().interests.add(form["name"], form["description"], options_of(form))
    return Step(
        f"added {isolated(interest.name)}",
        remover(interest),
        after=url_for("questions.ask", number=interest.id),
        before=url_for("interests.edit", **form),
    )


def change(number: int, before: Form, after: Form) -> Step:
    """Like its undo, it touches only what differs between the two forms."""
    put_back_picks = library().interests.remember_picks(interest_or_404(number))
    _save(number, before, after)

    def undo() -> None:
        _save(number, after, before)
        put_back_picks()

    view = url_for("interests.show", number=number)
    text = f"saved {isolated(interest_or_404(number).name)}"
    return Step(text, undo, after=view, before=view)


def remover(added: Interest) -> Callable[[], None]:
    """The undo of adding an interest."""
    examples = library().judging.in_force(added.name)

    def remove() -> None:
        name = interest_or_404(added.id).name
        if len(library().judging.in_force(name)) > len(examples):
            raise UsageError(f"{name} has been taught since, so it stays. You can remove it on its page.")
        library().interests.remove(name)

    return remove


def _save(number: int, before: Form, after: Form) -> None:
    interests, interest = library().interests, interest_or_404(number)
    form = merged(as_form(interest), before, after)
    with warning_of_loose_ends():
        name = interests.free_name(form["name"], interest)
        interests.edit(interest.name, form["description"], options_of(form, interest))
        interests.rename(interest.name, name)


def _rule(verdict: str, line: str) -> Rule:
    with checking(verdict):
        rule = parse_rule("always" if verdict == "always" else "never", line)
        if rule.field == "query":
            library().reading.search(rule.value)
        return rule
