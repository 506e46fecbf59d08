"""What the views share."""

from flask import abort, current_app

from filterd.api import UsageError
from filterd.engine.facade import Filterd
from filterd.model import Interest, Stored


def library() -> Filterd:
    filterd: Filterd = current_app.extensions["filterd"]
    return filterd


def item_or_404(number: int) -> Stored:
    try:
        return library().reading.item(number)
    except UsageError:
        abort(404, "There is no such item. Old ones that were never judged are not kept.")


def interest_or_404(number: int) -> Interest:
    return library().interests.numbered(number) or abort(404, "There is no such interest.")
