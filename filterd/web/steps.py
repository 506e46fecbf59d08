"""All that a reader changes on the page is a step, which knows its way back. Each browser has a trail of them."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from flask import flash, redirect, render_template, request, session
from flask.typing import ResponseReturnValue

from filterd.web.cards import Key, bare_cards
from filterd.web.common import go_back, library, posted_items
from filterd.web.memory import Recent

_UNDOABLE = 200


@dataclass(frozen=True)
class Step:
    text: str
    """What was done."""
    undo: Callable[[], object]
    items: Sequence[int] = ()
    """Their cards show it, as cards of this `interest`."""
    interest: str | None = None
    after: str | None = None
    before: str | None = None
    """For a step that no card shows: the views that do, once it is taken and once it is taken back."""

    def __str__(self) -> str:
        return self.text[0].upper() + self.text[1:]


Action = Callable[[], Step]
"""It runs again to put a step back, so it must not read the request."""


@dataclass
class _Trail:
    """Undo leaves alone whatever was starred in a mail app meanwhile."""

    taken: deque[tuple[Action, Step]] = field(default_factory=lambda: deque(maxlen=_UNDOABLE))
    undone: Action | None = None
    last_request: object = None
    """The one that took the last step."""


_trails: Recent[_Trail] = Recent("trails")


def take(action: Action) -> ResponseReturnValue:
    """Someone who clicks again while a slow page loads has taken one step, and one undo takes it back."""
    trail, step, sent = _trail(), action(), (request.path, list(request.form.lists()))
    if trail.last_request == sent:
        (_, first), second = trail.taken.pop(), step
        step = replace(first, undo=lambda: (second.undo(), first.undo()))
    trail.taken.append((action, step))
    trail.undone, trail.last_request = None, sent
    return answer(str(step), "undoable", step, step.after)


def undo(item: int | None = None) -> ResponseReturnValue:
    """The last step or, since another tab may have gone on, the last one on this item."""
    trail = _trail()
    places = [place for place, (_, step) in enumerate(trail.taken) if not item or item in step.items]
    if not places:
        return answer("There is nothing to undo.")
    action, step = trail.taken[places[-1]]
    del trail.taken[places[-1]]
    trail.last_request = None
    step.undo()
    trail.undone = action
    return answer(f"Took back “{step}”", "redoable", step, step.before)


def redo() -> ResponseReturnValue:
    action = _trail().undone
    return take(action) if action else answer("There is nothing to put back.")


def answer(
    text: str, kind: str = "message", step: Step | None = None, view: str | None = None
) -> ResponseReturnValue:
    if view or "part" not in request.form:
        flash(text, kind)
    if "part" not in request.form:
        return redirect(view, 303) if view else go_back()
    if view:
        return render_template("judged.html", view=view)
    # A step may cover thousands of items, of which the list has loaded a few.
    numbers = set(step.items) & set(posted_items() or step.items[:1]) if step else set()
    keys = [Key(number, step.interest if step else None) for number in numbers]
    summaries = library().interests.summaries(revised=False)
    return render_template("judged.html", cards=bare_cards(keys), summaries=summaries, notices=[(kind, text)])


def isolated(text: str) -> str:
    """Keeps a right-to-left title from rearranging the sentence around it."""
    return text if text.isascii() else f"\u2068{text}\u2069"


def _trail() -> _Trail:
    return _trails.keep(session["csrf"], _Trail())
