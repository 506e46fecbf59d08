"""The dozen questions that start an interest, and the one that Picks asks later."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from filterd.engine.scoring.asking import QUESTIONS
from filterd.web.cards import Key, make_cards
from filterd.web.common import go_back, interest_or_404, item_or_404, library
from filterd.web.memory import once

views = Blueprint("questions", __name__, url_prefix="/interests")


@views.get("/<int:number>/questions")
def ask(number: int) -> str:
    interest, asked = interest_or_404(number), request.args.getlist("asked", int)
    question = library().teacher(interest.name).next_question(asked) if len(asked) < QUESTIONS else None
    return render_template(
        "questions.html",
        interest=interest,
        card=make_cards([Key(question.item.id, interest.name)])[0] if question else None,
        asked=asked,
        total=QUESTIONS,
        per_week=None if question else library().forecasts.per_week(interest),
    )


@views.post("/<int:number>/first-picks")
@once
def finish(number: int) -> ResponseReturnValue:
    interest = interest_or_404(number)
    library().interests.pick_again(interest.name)
    return redirect(url_for("lists.picks", interest=interest.name), 303)


@views.post("/<int:number>/questions")
@once
def answer(number: int) -> ResponseReturnValue:
    interest, stored = interest_or_404(number), item_or_404(request.form.get("item", 0, int))
    if request.form["answer"] in ("yes", "no"):
        library().judging.mark([stored.id], request.form["answer"] == "yes", interest.name, "teach")
    if "back" in request.form:
        flash(f"Noted for {interest.name}.")
        return go_back()
    return redirect(
        url_for(".ask", number=number, asked=[*request.args.getlist("asked", int), stored.id]), 303
    )
