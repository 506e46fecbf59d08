"""Who sends the reader mail, and where it goes."""

from functools import partial

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from filterd.store.choices import Place
from filterd.text.wording import count
from filterd.web import steps
from filterd.web.common import library, local_path
from filterd.web.steps import Step, isolated

views = Blueprint("senders", __name__)

_MOST_LISTED = 200
_CHOICES: dict[str, tuple[Place | None, str]] = {
    "later": ("later", "sent {} to Later"),
    "inbox": ("inbox", "kept {} in the inbox"),
    "reset": (None, "ended your choice for {}"),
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
    if (wanted := request.form["place"]) not in _CHOICES:
        abort(400, "A place is later, inbox or reset.")
    if not (names := request.form.getlist("sender")):
        return steps.answer("No sender was ticked.")
    source, view = request.form.get("source", type=int), local_path(request.form.get("back"), "/senders")
    return steps.take(partial(_choose, names, wanted, source, view))


def _choose(names: list[str], wanted: str, source: int | None, view: str) -> Step:
    senders, (place, said) = library().senders, _CHOICES[wanted]
    undo = partial(senders.put_back, names, senders.choices(names))
    senders.choose(names, place, "web", source)
    whom = isolated(names[0]) if len(names) == 1 else count(len(names), "sender")
    return Step(said.format(whom), undo, after=view, before=view)
