"""Muting a query for every interest, and ending that."""

from functools import partial

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from filterd.api import UsageError
from filterd.engine.library.mutes import Tally
from filterd.model import DAY
from filterd.web import steps
from filterd.web.common import library
from filterd.web.memory import once
from filterd.web.steps import Step, isolated

views = Blueprint("mutes", __name__, url_prefix="/mutes")

SPANS = {
    "for a day": DAY,
    "for a week": 7 * DAY,
    "for two weeks": 14 * DAY,
    "for a month": 30 * DAY,
    "for good": None,
}


@views.route("", methods=["GET", "POST"])
@once
def listing() -> ResponseReturnValue:
    error = None
    if request.method == "POST":
        if request.form.get("span") not in SPANS:
            abort(400, f"A mute is {', '.join(SPANS)}.")
        try:
            return steps.take(partial(mute, request.form["query"], request.form["span"], url_for(".listing")))
        except UsageError as refusal:
            error, refusal.field = refusal, "query"
    page = render_template("mutes.html", mutes=library().mutes.all(), spans=SPANS, error=error)
    return page, 400 if error else 200


@views.post("/end")
@once
def end() -> ResponseReturnValue:
    return steps.take(partial(unmute, request.form["query"], url_for(".listing")))


def mute(query: str, span: str, view: str) -> Step:
    earlier = {each.mute.id: each for each in library().mutes.all()}
    added = library().mutes.add(query, SPANS[span]).mute

    def undo() -> None:
        if added.id in earlier:
            _put_back(earlier[added.id])
        else:
            _end(added.query)

    return Step(f"muted {isolated(added.query)} {span}", undo, after=view, before=view)


def unmute(query: str, view: str) -> Step:
    ended = _end(query)
    return Step(f"ended the mute {isolated(query)}", partial(_put_back, ended), after=view, before=view)


def _end(query: str) -> Tally:
    try:
        return library().mutes.remove(query)
    except UsageError:
        raise UsageError("That mute has ended already.") from None


def _put_back(tally: Tally) -> None:
    library().mutes.add(tally.mute.query, tally.until and max(tally.until - library().clock(), 1))
