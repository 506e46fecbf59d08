"""Who sends the reader mail, and where it goes."""

from flask import Blueprint, abort, flash, render_template, request
from flask.typing import ResponseReturnValue

from filterd.store.choices import Place
from filterd.web.common import go_back, library

views = Blueprint("senders", __name__)

_MOST_LISTED = 200
_CHOICES: dict[str, tuple[Place | None, str]] = {
    "later": ("later", "goes to Later"),
    "inbox": ("inbox", "stays in the inbox"),
    "reset": (None, "is sorted as if you had never chosen"),
}


@views.get("/senders")
def listing() -> str:
    senders, words = library().senders, request.args.get("q", "").casefold().split()
    found = [
        each
        for each in senders.all()
        if all(word in f"{each.sender} {each.name or ''}".casefold() for word in words)
    ]
    return render_template(
        "senders.html",
        senders=found[:_MOST_LISTED],
        total=len(found),
        suggested=[each for each in found if each.suggested] if not words else [],
        several_accounts=len({each.account for each in found}) > 1,
        has_later=senders.has_later(),
    )


@views.post("/senders")
def choose() -> ResponseReturnValue:
    place, said = _CHOICES.get(request.form["place"]) or abort(400, "A place is later, inbox or reset.")
    if not (names := request.form.getlist("sender")):
        flash("No sender was ticked.")
        return go_back("/senders")
    names = library().senders.choose(names, place, "web", request.form.get("source", type=int))
    flash(f"New mail of {names[0] if len(names) == 1 else f'{len(names)} senders'} {said}.")
    return go_back("/senders")
