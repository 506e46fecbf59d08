"""A thread of mail as one text, and following or muting it."""

from functools import partial

from flask import Blueprint, abort, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from filterd.engine.library.conversations import Conversation
from filterd.kit.html import from_text
from filterd.kit.quoting import folded
from filterd.model import Stored
from filterd.store.threads import Wish
from filterd.web import steps
from filterd.web.common import item_or_404, library
from filterd.web.steps import Step, isolated

views = Blueprint("conversations", __name__)

_WISHES: dict[str, tuple[Wish | None, str]] = {
    "follow": ("follow", "followed"),
    "mute": ("mute", "muted"),
    "reset": (None, "no longer followed or muted"),
}


@views.app_template_global()
def conversation_of(stored: Stored) -> Conversation | None:
    return library().conversations.of(stored)


@views.app_template_filter()
def with_quotes_apart(text: str) -> list[tuple[Markup, bool]]:
    return [(Markup(from_text(part)), is_quoted) for part, is_quoted in folded(text)]


@views.post("/items/<int:number>/thread")
def wish(number: int) -> ResponseReturnValue:
    if (wanted := request.form["wish"]) not in _WISHES:
        abort(400, "A wish is follow, mute or reset.")
    view = url_for("items.item", number=number, _anchor=f"thread-{number}")
    return steps.take(partial(_wish, item_or_404(number), wanted, view))


def _wish(stored: Stored, wanted: str, view: str) -> Step:
    conversations, (wish, said) = library().conversations, _WISHES[wanted]
    before = conversations.of(stored)
    conversations.wish(stored.id, wish)
    undo = partial(conversations.wish, stored.id, before.wish if before else None)
    return Step(f"{said}: {isolated(stored.item.headline[:80])}", undo, after=view, before=view)
