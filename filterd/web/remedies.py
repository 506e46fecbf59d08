"""What a reader does about one of the reasons for a pick."""

from dataclasses import replace

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue

from filterd.engine.library.reasons import in_words
from filterd.engine.scoring.rules import parse_rule
from filterd.model import Interest, Rule
from filterd.web import steps
from filterd.web.common import here, library
from filterd.web.interest_form import as_form, as_line, change
from filterd.web.judging import give_verdict
from filterd.web.mutes import mute, unmute
from filterd.web.steps import Step, isolated

views = Blueprint("remedies", __name__)


@views.post("/remedy")
def apply() -> ResponseReturnValue:
    remedy, subject, name, view = *(request.form[key] for key in ("remedy", "subject", "interest")), here()

    def action() -> Step:
        interest = library().interests.get(name)
        match remedy:
            case "mute":
                return mute(subject, "for two weeks", view)
            case "unmute":
                return unmute(subject, view)
            case "withdraw":
                stored = library().reading.item(subject)
                verdict = "relevant" if library().judging.verdicts(stored).get(name) else "irrelevant"
                step = give_verdict([stored.id], verdict, name, on=False)
            case "always" | "never":
                rule = parse_rule("always" if remedy == "always" else "never", subject)
                # It takes the place of a rule that says the opposite.
                others = [each for each in interest.options.rules if as_line(each) != as_line(rule)]
                step = _set_rules(interest, [*others, rule], f"added the rule {isolated(in_words(rule))}")
            case "drop":
                others = [each for each in interest.options.rules if str(each) != subject]
                step = _set_rules(interest, others, "dropped a rule")
            case _:
                abort(400, "There is no such remedy.")
        return replace(step, items=(), after=view, before=view)

    return steps.take(action)


def _set_rules(interest: Interest, rules: list[Rule], text: str) -> Step:
    edited = replace(interest, options=interest.options.model_copy(update={"rules": tuple(rules)}))
    step = change(interest.id, as_form(interest), as_form(edited))
    return replace(step, text=f"{text} for {isolated(interest.name)}")
