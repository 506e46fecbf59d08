"""Interests suggested by the saved items."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from flask import Blueprint, abort, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from filterd.api import UsageError
from filterd.model import Interest
from filterd.text.wording import count
from filterd.web.common import library
from filterd.web.memory import Recent, once
from filterd.web.messages import for_the_page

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
    offers, form, suggestions = _offers.get(session["csrf"]) or [], request.form, library().suggestions
    if place >= len(offers) or offers[place].suggestion.name != form["suggested"]:
        abort(409, "These suggestions are out of date. Ask for new ones under Interests.")
    items = offers[place].suggestion.items
    try:
        if "merge" in form:
            interest = suggestions.merge(form["into"], items)
        else:
            interest = suggestions.accept(form["name"], form["description"], items)
    except UsageError as refusal:
        return _page(refused=place, error=for_the_page(refusal)), 400
    offers[place].taken_by = interest
    flash(f"{interest.name} has learned from {count(len(items), 'item')}.")
    return redirect(url_for(".listing", _anchor=f"topic-{place}"), 303)


def _page(refused: int | None = None, error: str | None = None) -> str:
    return render_template(
        "suggestions.html",
        address=url_for(".listing"),
        offers=_offers.get(session["csrf"]),
        names=library().interests.names(),
        refused=refused,
        error=error,
    )
