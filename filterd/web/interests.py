"""Adding and editing interests, and what each has learned."""

from functools import partial

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from filterd.api import UsageError
from filterd.engine.library.interests import EAGERNESS
from filterd.web import forms, steps
from filterd.web.common import interest_or_404, library, own_address
from filterd.web.interest_form import add, as_form, change, options_of
from filterd.web.memory import once
from filterd.web.messages import warning_of_loose_ends
from filterd.web.steps import Step, isolated

views = Blueprint("interests", __name__, url_prefix="/interests")


@views.get("")
def listing() -> str:
    return render_template("interests.html", summaries=library().interests.summaries())


@views.route("/new", methods=["GET", "POST"])
@views.route("/<int:number>/edit", methods=["GET", "POST"])
@once
def edit(number: int | None = None) -> ResponseReturnValue:
    """A new one starts from the address's arguments, which is how a search becomes an interest."""
    interest = None if number is None else interest_or_404(number)
    current, error = as_form(interest), None
    form = current if interest else forms.read(request.args, current)
    if request.method == "POST":
        form, clash = forms.submitted(current)
        try:
            if clash:
                raise clash
            return steps.take(partial(change, interest.id, current, form) if interest else partial(add, form))
        except UsageError as refusal:
            error = refusal
    form["eagerness"] = form["eagerness"] or "normal"
    page = render_template(
        "interest_form.html",
        interest=interest,
        form=form,
        shown=current,
        error=error,
        levels=dict.fromkeys([*EAGERNESS, form["eagerness"]]),
        scopes=dict.fromkeys([*library().interests.scopes(), *form["sources"]]),
    )
    return page, 400 if error else 200


@views.post("/preview")
def preview() -> str:
    filterd, number = library(), request.form.get("number", type=int)
    saved = interest_or_404(number) if number else None
    form = forms.submitted(as_form(saved))[0]
    try:
        draft = filterd.interests.draft(
            form["description"], options_of(form, saved), saved.name if saved else None
        )
    except UsageError as refusal:
        return render_template("preview.html", error=refusal)
    levels = EAGERNESS | {form["eagerness"] or "normal": draft.options.eagerness}
    return render_template(
        "preview.html",
        draft=draft,
        saved=saved,
        reading=filterd.interests.reading(draft) if draft.description else None,
        forecast=filterd.forecasts.forecast(draft, saved, levels),
    )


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
        reading=interests.reading(interest),
        days=interests.record(interest, days=1, periods=30),
        weeks=interests.record(interest, days=7, periods=12),
        feed=own_address() + url_for("signed.feed", number=number, key=key),
    )


@views.post("/<int:number>/pause")
def pause(number: int) -> ResponseReturnValue:
    interest, paused = interest_or_404(number), request.form["paused"] == "yes"
    view = url_for(".show", number=number)

    def switch(on: bool) -> None:
        library().interests.pause(interest_or_404(number).name, on)

    def action() -> Step:
        switch(paused)
        text = f"{'paused' if paused else 'resumed'} {isolated(interest.name)}"
        return Step(text, partial(switch, interest.paused), after=view, before=view)

    return steps.take(action)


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
