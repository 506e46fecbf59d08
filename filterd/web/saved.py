"""What the reader saved, coming in and going out, and what they have read."""

import secrets

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from filterd.api import UsageError
from filterd.engine.library.stars import ImportedStars
from filterd.formats.export import FORMATS
from filterd.web import filters
from filterd.web.common import download, library
from filterd.web.memory import Recent, once

views = Blueprint("saved", __name__)

_imports: Recent[ImportedStars] = Recent("imported stars")


@views.route("/saved", methods=["GET", "POST"])
def listing() -> tuple[str, int]:
    return filters.results("saved.html", library().reading.saved, formats=FORMATS)


@views.route("/history", methods=["GET", "POST"])
def history() -> tuple[str, int]:
    return filters.results("history.html", library().reading.history)


@views.get("/saved/export")
def export() -> Response:
    kind = request.args.get("format", "")
    chosen = FORMATS.get(kind) or abort(400, f"The formats are: {', '.join(FORMATS)}.")
    text = library().stars.export(kind, filters.asked(), mail="mail" in request.args)
    return download(text, f"saved.{chosen.suffix}", chosen.media_type)


@views.route("/saved/import", methods=["GET", "POST"])
@once
def import_stars() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("stars.html", imported=_imports.get(request.args.get("imported")))
    try:
        imported = library().stars.import_file(request.files["stars"].read())
    except UsageError as refusal:
        return render_template("stars.html", error=refusal), 400
    _imports.keep(key := secrets.token_hex(4), imported)
    return redirect(url_for(".import_stars", imported=key), 303)
