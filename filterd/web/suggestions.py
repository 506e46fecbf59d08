"""Interests suggested by the saved items."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from flask import Blueprint, abort, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from filterd.api import UsageError
from filterd.model import Interest
from filterd.text.wording import count
from filterd.web import steps
from filterd.web.common import library
from filterd.web.interest_form import remover
from filterd.web.memory import Recent, once
from filterd.web.steps import Step, isolated

if TYPE_CHECKING:
    from filterd.engine.library.suggesting import Suggestion

views = Blueprint("suggestions", __name__, url_prefix="/interests/suggestions")


@dataclass
class _Offer:
    suggestion: Suggestion
    taken_by: Interest | None = None


# Finding them can take seconds, so they are kept while the reader works through them.
_offers: Recent[list[_Offer]] = Recent("offers")


@views.get("")
def listing() -> str:
    return _page()


@views.post("")
@once
def find() -> ResponseReturnValue:
    _offers.keep(session["csrf"], [])[:] = map(_Offer, library().suggestions.find())
    return redirect(url_for(".listing"), 303)


@views.post("/<int:place>")
@once
def take(place: int) -> ResponseReturnValue:
    offers, form = _offers.get(session["csrf"]) or [], request.form
    if place >= len(offers) or offers[place].suggestion.name != form["suggested"]:
        abort(409, "These suggestions are out of date. Ask for new ones under Interests.")
    offer, items = offers[place], offers[place].suggestion.items
    view = url_for(".listing", _anchor=f"topic-{place}")

    def action() -> Step:
        interests, judging = library().interests, library().judging
        if "merge" in form:
            interest = interests.edit(form["into"], like=items)
        else:
            interest = interests.add(form["name"], form["description"], like=items)
        act = judging.act_of(items[0], interest)
        revert = partial(judging.take_back, act, {}) if "merge" in form else remover(interest)
        offer.taken_by = interest

        def undo() -> None:
            revert()
            offer.taken_by = None

        return Step(
            f"taught {isolated(interest.name)} with {count(len(items), 'item')}",
            undo,
            after=view,
            before=view,
        )

    try:
        return steps.take(action)
    except UsageError as refusal:
        return _page(refused=place, error=refusal), 400


def _page(refused: int | None = None, error: UsageError | None = None) -> str:
    g.address = url_for(".listing")
    return render_template(
        "suggestions.html",
        offers=_offers.get(session["csrf"]),
        names=library().interests.names(),
        refused=refused,
        error=error,
    )
