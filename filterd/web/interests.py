"""Adding and editing interests, and what each has learned."""

from typing import Any

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from filterd.api import UsageError
from filterd.engine.library.interests import EAGERNESS, parse_eagerness
from filterd.engine.scoring.rules import parse_rule
from filterd.model import Interest, InterestOptions
from filterd.web.common import interest_or_404, library, own_address
from filterd.web.memory import once
from filterd.web.messages import for_the_page, warning_of_loose_ends

views = Blueprint("interests", __name__, url_prefix="/interests")


@views.get("")
def listing() -> str:
    return render_template("interests.html", summaries=library().interests.summaries())


@views.route("/new", methods=["GET", "POST"])
@views.route("/<int:number>/edit", methods=["GET", "POST"])
@once
def edit(number: int | None = None) -> ResponseReturnValue:
    interest = None if number is None else interest_or_404(number)
    form, error = _as_form(interest), None
    if request.method == "POST":
        try:
            with warning_of_loose_ends():
                saved = _save(interest)
            return redirect(url_for(".show" if interest else "questions.ask", number=saved.id), 303)
        except UsageError as refusal:
            form, error = request.form, for_the_page(refusal)
    levels = dict.fromkeys([*EAGERNESS, form.get("eagerness", "normal")])
    scopes = dict.fromkeys([*library().interests.scopes(), *form.getlist("sources")])
    page = render_template(
        "interest_form.html", interest=interest, form=form, error=error, levels=levels, scopes=scopes
    )
    return page, 400 if error else 200


@views.post("/preview")
def preview() -> str:
    number = request.form.get("number", type=int)
    filterd, description = library(), request.form["description"]
    saved = interest_or_404(number) if number else None
    try:
        draft = filterd.interests.draft(description, _options(), saved.name if saved else None)
        levels = EAGERNESS | {request.form.get("eagerness", "normal"): draft.options.eagerness}
        forecast, error = filterd.forecasts.forecast(draft, saved, levels), None
    except UsageError as refusal:
        forecast, error = None, for_the_page(refusal)
    return render_template("preview.html", forecast=forecast, error=error, asked=description, saved=saved)


@views.get("/<int:number>")
def show(number: int) -> str:
    interests, interest = library().interests, interest_or_404(number)
    words_for, words_against = interests.strongest_words(interest.name)
    key = library().access.sign("atom", number)
    return render_template(
        "interest.html",
        interest=interest,
        words_for=words_for,
        words_against=words_against,
        guessing=interests.is_guessing(interest),
        held=library().forecasts.held(interest),
        loose_ends=library().forecasts.loose_ends(interest),
        unknown=interests.unknown_words(interest),
        days=interests.record(interest, days=1, periods=30),
        weeks=interests.record(interest, days=7, periods=12),
        feed=own_address() + url_for("signed.feed", number=number, key=key),
    )


@views.post("/<int:number>/pause")
def pause(number: int) -> ResponseReturnValue:
    library().interests.pause(interest_or_404(number).name, request.form["paused"] == "yes")
    return redirect(url_for(".show", number=number), 303)


@views.route("/<int:number>/remove", methods=["GET", "POST"])
@once
def remove(number: int) -> ResponseReturnValue:
    filterd, interest = library(), interest_or_404(number)
    if request.method == "POST":
        with warning_of_loose_ends():
            filterd.interests.remove(interest.name)
        flash(f"Removed {interest.name}.")
        return redirect(url_for(".listing"), 303)
    summary = next(each for each in filterd.interests.summaries() if each.interest.id == number)
    sinks = filterd.forecasts.sinks_naming(interest)
    return render_template("interest_remove.html", interest=interest, summary=summary, sinks=sinks)


def _save(interest: Interest | None) -> Interest:
    interests, name, description = library().interests, request.form["name"], request.form["description"]
    if interest is None:
        saved = interests.add(name, description, _options())
    else:
        name = interests.free_name(name, interest)
        interests.edit(interest.name, description, _options())
        interests.rename(interest.name, name)
        saved = interests.get(name)
    flash(f"Saved {saved.name}.")
    return saved


def _options() -> dict[str, Any]:
    form = request.form
    rules = [parse_rule("always", line) for line in form.get("always", "").splitlines() if line.strip()]
    rules += [parse_rule("never", line) for line in form.get("never", "").splitlines() if line.strip()]
    return {
        "eagerness": parse_eagerness(form.get("eagerness", "normal")),
        "sources": tuple(form.getlist("sources")),
        "per_day": form.get("per_day") or None,
        "rules": tuple(rules),
    }


def _as_form(interest: Interest | None) -> MultiDict[str, str]:
    options = interest.options if interest else InterestOptions()
    named = (name for name, worth in EAGERNESS.items() if worth == options.eagerness)
    fields = [
        ("name", interest.name if interest else ""),
        ("description", interest.description if interest else ""),
        ("eagerness", next(named, f"{options.eagerness:g}")),
        ("per_day", str(options.per_day or "")),
    ]
    for verdict in ("always", "never"):
        rules = (f"{rule.field}:{rule.value}" for rule in options.rules if rule.verdict == verdict)
        fields.append((verdict, "\n".join(rules)))
    return MultiDict(fields + [("sources", source) for source in options.sources])
