"""The dozen questions that start an interest, and the one that Picks asks later."""

from dataclasses import replace

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from filterd.engine.scoring.asking import QUESTIONS
from filterd.model import ANSWER
from filterd.web import steps
from filterd.web.cards import Key, make_cards
from filterd.web.common import here, interest_or_404, item_or_404, library, number_in
from filterd.web.judging import give_verdict
from filterd.web.memory import once
from filterd.web.steps import Step, isolated

views = Blueprint("questions", __name__, url_prefix="/interests")


@views.get("/<int:number>/questions")
def ask(number: int) -> str:
    """The next question, or with `item`, the one whose answer was taken back."""
    interest, asked, item = interest_or_404(number), request.args.getlist("asked", int), number_in("item")
    if not item and len(asked) < QUESTIONS:
        question = library().teacher(interest.name).next_question(asked)
        item = question.item.id if question else 0
    card = next(iter(make_cards([Key(item, interest.name)])), None)
    return render_template(
        "questions.html",
        interest=interest,
        card=card,
        asked=asked,
        total=QUESTIONS,
        per_week=None if card else library().forecasts.per_week(interest),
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
    verdict = {"yes": "relevant", "no": "irrelevant"}.get(request.form["answer"])
    asked = request.args.getlist("asked", int)
    before, after = (
        url_for(".ask", number=number, asked=asked, item=stored.id),
        url_for(".ask", number=number, asked=[*asked, stored.id]),
    )
    if "back" in request.form:
        before = after = here()

    def action() -> Step:
        skipped = Step(f"not sure: {isolated(stored.item.headline[:80])}", lambda: None)
        step = give_verdict([stored.id], verdict, interest.name, origin=ANSWER) if verdict else skipped
        return replace(step, items=(), before=before, after=after)

    return steps.take(action)
