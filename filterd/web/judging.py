"""Relevant, irrelevant, done and undo."""

import re

from flask import Blueprint, abort, flash, redirect, request, session
from werkzeug.wrappers import Response

from filterd.web.common import item_or_404, library

views = Blueprint("judging", __name__)

_UNDOABLE = 20


@views.post("/items/<int:number>")
def judge(number: int) -> Response:
    judging, verdict = library().judging, request.form["verdict"]
    title = item_or_404(number).item.title[:60]
    if verdict == "done":
        judging.done([number])
        step, text = ("done", number), f"Done: {title}"
    elif verdict in ("relevant", "irrelevant"):
        (marked,) = judging.mark([number], verdict == "relevant", request.form.get("interest"), "web")
        step, text = ("act", marked.act), f"{verdict.capitalize()} to {marked.interest.name}: {title}"
    else:
        abort(400, "A verdict is relevant, irrelevant or done.")
    session["steps"] = [*session.get("steps", []), step][-_UNDOABLE:]
    flash(text, "undoable")
    return _back()


@views.post("/undo")
def undo() -> Response:
    """Takes back this browser's own steps, whatever was starred in a mail app meanwhile."""
    if not session.get("steps"):
        flash("There is nothing to undo.")
        return _back()
    *session["steps"], (kind, number) = session["steps"]
    if kind == "done":
        library().judging.done([number], False)
    else:
        library().judging.undo(number)
    flash("Taken back.", "undoable" if session["steps"] else "message")
    return _back()


def _back() -> Response:
    back = request.form.get("back", "")
    return redirect(back if re.fullmatch(r"/(?![/\\])[!-~]*", back) else "/", 303)
