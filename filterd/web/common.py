"""What the views share."""

import re

from flask import Response, abort, current_app, g, redirect, request
from flask.typing import ResponseReturnValue

from filterd.api import UsageError
from filterd.engine.facade import Filterd
from filterd.model import Interest, Stored

_MOST_ITEMS = 2000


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


def number_in(argument: str) -> int:
    return min(max(request.args.get(argument, 0, int), 0), 2**53)


def posted_items() -> list[int]:
    return [int(each) for each in re.findall(r"\b[0-9]{1,15}\b", request.form.get("items", ""))[:_MOST_ITEMS]]


def here() -> str:
    """Where to come back to. A view that also answers a form that is sent elsewhere sets `g.address`."""
    return g.get("address") or local_path(request.form.get("back"), request.full_path.removesuffix("?"))


def local_path(path: str | None, otherwise: str) -> str:
    return path if path and re.fullmatch(r"/(?![/\\])[!-~]*", path) else otherwise


def go_back(otherwise: str = "/") -> ResponseReturnValue:
    """To the view that the form was on."""
    return redirect(local_path(request.form.get("back"), otherwise), 303)


def own_address() -> str:
    return library().access.public_url or request.host_url.rstrip("/")


def download(text: str, name: str, media_type: str) -> Response:
    return Response(
        text, mimetype=media_type, headers={"Content-Disposition": f"attachment; filename={name}"}
    )
