"""A thread of mail as one text, and following or muting it."""

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from filterd.engine.library.conversations import Conversation
from filterd.kit.html import from_text
from filterd.kit.quoting import folded
from filterd.model import Stored
from filterd.store.threads import Wish
from filterd.web.common import item_or_404, library

views = Blueprint("conversations", __name__)

_WISHES: dict[str, Wish | None] = {"follow": "follow", "mute": "mute", "reset": None}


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
    library().conversations.wish(item_or_404(number).id, _WISHES[wanted])
    return redirect(url_for("items.item", number=number, _anchor=f"thread-{number}"), 303)
