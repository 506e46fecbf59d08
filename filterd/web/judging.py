"""Relevant, irrelevant, done, save and undo, and what the reader merely saw or opened."""

from collections.abc import Sequence
from functools import partial

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue

from filterd.api import UsageError
from filterd.text.wording import count
from filterd.web import steps
from filterd.web.common import item_or_404, library, posted_items
from filterd.web.steps import Step, isolated

views = Blueprint("judging", __name__)


@views.post("/items/<int:number>")
def judge(number: int) -> ResponseReturnValue:
    verdict = request.form.get("verdict") or request.form.get("take_back")
    if verdict not in ("relevant", "irrelevant", "done", "save"):
        abort(400, "A verdict is relevant, irrelevant, done or save.")
    item, interest = item_or_404(number).id, request.form.get("interest") or None
    return steps.take(partial(give_verdict, [item], verdict, interest, on="take_back" not in request.form))


@views.post("/done")
def all_done() -> ResponseReturnValue:
    """The picks that were waiting when the list was opened, and those that it has taken in since."""
    entries = library().reading.inbox(request.form.get("interest") or None)
    since, listed = request.form.get("since", 0.0, float), set(posted_items())
    if not (waiting := list({each.id for each in entries if each.picked <= since or each.id in listed})):
        return steps.answer("Nothing was left to clear.")
    return steps.take(partial(give_verdict, waiting, "done"))


@views.post("/undo")
def undo() -> ResponseReturnValue:
    return steps.undo(request.form.get("item", type=int))


@views.post("/redo")
def redo() -> ResponseReturnValue:
    return steps.redo()


@views.post("/gestures")
def gestures() -> ResponseReturnValue:
    kind = request.form["kind"]
    if kind not in ("show", "open"):
        abort(400, "A gesture is show or open.")
    library().judging.report(posted_items(), "show" if kind == "show" else "open")
    return "", 204


def give_verdict(
    items: Sequence[int], verdict: str, interest: str | None = None, *, on: bool = True, origin: str = "web"
) -> Step:
    judging, act = library().judging, None
    before = judging.flags(items)
    if verdict == "done":
        judging.done(items, on)
    elif verdict == "save":
        judging.save(items, on)
    elif on:
        (marked,) = judging.mark(items, verdict == "relevant", interest, origin)
        act, interest = marked.act, marked.interest.name
    elif interest:
        act = judging.withdraw(items, interest, origin)
    else:
        raise UsageError("Say which interest's judgment to take back.")
    changed = {key: before[key] for key, _ in judging.flags(items).items() - before.items() if key in before}
    what = {"done": "done", "save": "saved"}.get(verdict) or f"{verdict} to {isolated(interest or '')}"
    title = isolated(library().reading.item(items[0]).item.headline[:80])
    text = f"{'' if on else 'no longer '}{what}: {title if len(items) == 1 else count(len(items), 'item')}"
    return Step(text, lambda: library().judging.take_back(act, changed), items, interest)
