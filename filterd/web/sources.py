"""Adding feeds, and the health and worth of each source."""

from collections import Counter
from collections.abc import Sequence

from flask import Blueprint, flash, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from filterd.api import FilterdError
from filterd.engine.library.feeds import Added
from filterd.kit.urls import without_secrets
from filterd.web.common import library
from filterd.wording import count

views = Blueprint("sources", __name__, url_prefix="/sources")


@views.get("")
def listing() -> str:
    return _page()


@views.post("")
def add() -> Response | tuple[str, int]:
    try:
        added = library().feeds.add(request.form["url"], files=False)
    except FilterdError as error:
        return _page(error=without_secrets(str(error))), 400
    name = without_secrets(added.title or added.url)[:100]
    is_new = added.outcome == "added"
    flash(f"Added {name} with {count(added.items, 'item')}." if is_new else f"{name} is already there.")
    return redirect(url_for(".listing"), 303)


@views.post("/opml")
def import_opml() -> tuple[str, int]:
    try:
        outcomes = library().feeds.import_opml(request.files["opml"].read())
    except FilterdError as error:
        return _page(error=str(error)), 400
    tally = Counter(each.outcome for each in outcomes)
    flash(f"{tally['added']} added, {tally['already there']} already there, {tally['failed']} failed.")
    return _page(left_out=[each for each in outcomes if each.outcome != "added"]), 200


@views.post("/remove")
def remove() -> Response:
    feeds = library().feeds
    for feed in feeds.all():
        if str(feed.id) == request.form["feed"]:
            flash(
                f"Removed {without_secrets(feeds.remove(feed.url).label)[:100]}. Its items and your judgments stay."
            )
    return redirect(url_for(".listing"), 303)


def _page(error: str | None = None, left_out: Sequence[Added] = ()) -> str:
    feeds = sorted(library().feeds.all(), key=lambda feed: (not feed.error, -feed.picks, -feed.items))
    return render_template(
        "sources.html", feeds=feeds, status=library().status(), error=error, left_out=left_out
    )
