"""What the reader saved, and what they have read."""

from flask import Blueprint, render_template

from filterd.web import filters
from filterd.web.cards import Key
from filterd.web.common import library
from filterd.web.paging import is_part, page_of, render_part

views = Blueprint("saved", __name__)


@views.route("/saved", methods=["GET", "POST"])
def listing() -> str:
    page = page_of(lambda most: (Key(each.id) for each in library().reading.saved(filters.asked(), most)))
    return render_part(page) if is_part() else render_template("saved.html", page=page, **filters.form())


@views.route("/history", methods=["GET", "POST"])
def history() -> str:
    page = page_of(lambda most: (Key(each.id) for each in library().reading.history(filters.asked(), most)))
    return render_part(page) if is_part() else render_template("history.html", page=page, **filters.form())
