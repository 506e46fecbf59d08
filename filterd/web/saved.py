"""What the reader saved, coming in and going out, and what they have read."""

import secrets

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from filterd.api import UsageError
from filterd.engine.library.stars import ImportedStars
from filterd.formats.writing import FORMATS
from filterd.web import filters
from filterd.web.cards import Key
from filterd.web.common import download, library
from filterd.web.memory import Recent, once
from filterd.web.messages import for_the_page
from filterd.web.paging import is_part, page_of, render_part

views = Blueprint("saved", __name__)

_imports: Recent[ImportedStars] = Recent("imported stars")


@views.route("/saved", methods=["GET", "POST"])
def listing() -> str:
    page = page_of(lambda most: (Key(each.id) for each in library().reading.saved(filters.asked(), most)))
    if is_part():
        return render_part(page)
    return render_template("saved.html", page=page, formats=FORMATS, **filters.form())


@views.route("/history", methods=["GET", "POST"])
def history() -> str:
    page = page_of(lambda most: (Key(each.id) for each in library().reading.history(filters.asked(), most)))
    return render_part(page) if is_part() else render_template("history.html", page=page, **filters.form())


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
        return render_template("stars.html", error=for_the_page(refusal)), 400
    _imports.keep(key := secrets.token_hex(4), imported)
    return redirect(url_for(".import_stars", imported=key), 303)
