"""Relevant, irrelevant, done, save and undo, and what the reader merely saw or opened."""

import re
from collections import deque
from dataclasses import dataclass, field
from typing import cast, get_args

from flask import Blueprint, abort, flash, render_template, request, session
from flask.typing import ResponseReturnValue

from filterd.web import steps
from filterd.web.cards import Key, bare_cards
from filterd.web.common import go_back, item_or_404, library
from filterd.web.memory import Recent
from filterd.web.steps import Step, Verdict

views = Blueprint("judging", __name__)

_UNDOABLE = 200
_MOST_ITEMS = 2000


@dataclass
class _Trail:
    """One browser's own steps. Undo leaves alone whatever was starred in a mail app meanwhile."""

    taken: deque[Step] = field(default_factory=lambda: deque(maxlen=_UNDOABLE))
    undone: Step | None = None


_trails: Recent[_Trail] = Recent("trails")


@views.post("/items/<int:number>")
def judge(number: int) -> ResponseReturnValue:
    verdict = request.form.get("verdict") or request.form.get("take_back")
    if verdict not in get_args(Verdict):
        abort(400, "A verdict is relevant, irrelevant, done or save.")
    item, interest = item_or_404(number).id, request.form.get("interest") or None
    return _take(Step([item], cast(Verdict, verdict), interest, takes_back="take_back" in request.form))


@views.post("/done")
def all_done() -> ResponseReturnValue:
    """The picks that were waiting when the list was opened, not those that have come since."""
    entries = library().reading.inbox(request.form.get("interest") or None)
    since = request.form.get("since", 0.0, float)
    waiting = list({each.id for each in entries if each.picked <= since})
    return _take(Step(waiting, "done")) if waiting else _answer("message", "Nothing was left to clear.")


@views.post("/undo")
def undo() -> ResponseReturnValue:
    """The last step or, since another tab may have gone on, the last one on the `item` given."""
    trail, number = _trail(), request.form.get("item", type=int)
    place = max(
        (at for at, each in enumerate(trail.taken) if not number or number in each.items), default=None
    )
    if place is None:
        return _answer("message", "There is nothing to undo.")
    step = trail.taken[place]
    del trail.taken[place]
    steps.revert(library(), step)
    trail.undone = step
    return _answer("redoable", f"Took back {steps.describe(library(), step)}", step)


@views.post("/redo")
def redo() -> ResponseReturnValue:
    step = _trail().undone
    return _take(step) if step else _answer("message", "There is nothing to put back.")


@views.post("/gestures")
def gestures() -> ResponseReturnValue:
    kind = request.form["kind"]
    if kind not in ("show", "open"):
        abort(400, "A gesture is show or open.")
    library().judging.report(_items(), "show" if kind == "show" else "open")
    return "", 204


def _trail() -> _Trail:
    return _trails.keep(session["csrf"], _Trail())


def _items() -> list[int]:
    return [int(each) for each in re.findall(r"\b[0-9]{1,15}\b", request.form.get("items", ""))[:_MOST_ITEMS]]


def _take(step: Step) -> ResponseReturnValue:
    trail, step = _trail(), steps.take(library(), step)
    trail.taken.append(step)
    trail.undone = None
    text = steps.describe(library(), step)
    return _answer("undoable", text[0].upper() + text[1:], step)


def _answer(kind: str, text: str, step: Step | None = None) -> ResponseReturnValue:
    if "part" not in request.form:
        flash(text, kind)
        return go_back()
    # A step may cover thousands of items, of which the list has loaded a few.
    numbers = set(step.items) & set(_items() or step.items[:1]) if step else set()
    keys = [Key(number, step.interest if step else None) for number in numbers]
    summaries = library().interests.summaries(revised=False)
    return render_template("judged.html", cards=bare_cards(keys), summaries=summaries, notices=[(kind, text)])
