"""Logins for feed apps."""

from dataclasses import replace

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from filterd.api import UsageError
from filterd.web.common import library, own_address
from filterd.web.memory import once

views = Blueprint("logins", __name__, url_prefix="/apps")


@views.route("", methods=["GET", "POST"])
@once
def listing() -> ResponseReturnValue:
    """A new password is in the answer to its form, and at no address."""
    filterd, new, error = library(), None, None
    if request.method == "POST":
        try:
            new = replace(filterd.apps.add(request.form["name"], "mail" in request.form), url=own_address())
        except UsageError as refusal:
            error = refusal
    page = render_template(
        "logins.html",
        logins=filterd.apps.all(),
        new=new,
        error=error,
        is_public=bool(filterd.access.public_url),
    )
    return page, 400 if error else 200


@views.post("/remove")
@once
def remove() -> ResponseReturnValue:
    library().apps.remove(name := request.form["name"])
    flash(f"Removed {name}. That app is logged out, and what it taught stays.")
    return redirect(url_for(".listing"), 303)
