"""Adding feeds, and the health and worth of each source."""

import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from flask import Blueprint, Response, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from filterd.api import FilterdError
from filterd.engine.library.feeds import Added
from filterd.kit.urls import without_secrets
from filterd.system.config import load_settings
from filterd.text.wording import count
from filterd.web.common import download, go_back, library
from filterd.web.memory import Recent, once
from filterd.web.messages import for_the_page

views = Blueprint("sources", __name__, url_prefix="/sources")


@dataclass(frozen=True)
class _Import:
    added: set[int]
    """The feeds' numbers, since an address changes when a site's feed is found."""
    already_there: int
    refused: Sequence[Added]


_imports: Recent[_Import] = Recent("imports")


@views.get("")
def listing() -> str:
    return _page()


@views.post("")
@once
def add() -> ResponseReturnValue:
    try:
        added = library().feeds.add(request.form["url"], files=False)
    except FilterdError as error:
        return _page(error=for_the_page(error)), 400
    name = without_secrets(added.title or added.url)[:100]
    is_new = added.outcome == "added"
    result = f". {added.error}" if added.error else f" with {count(added.items, 'item')}."
    flash(f"Added {name}{result}" if is_new else f"{name} is already there.")
    return go_back(url_for(".listing"))


@views.post("/opml")
@once
def import_opml() -> ResponseReturnValue:
    feeds = library().feeds
    before = {feed.id for feed in feeds.all()}
    try:
        outcomes = feeds.import_opml(request.files["opml"].read())
    except FilterdError as error:
        return _page(error=for_the_page(error)), 400
    report = _Import(
        {feed.id for feed in feeds.all()} - before,
        Counter(each.outcome for each in outcomes)["already there"],
        [each for each in outcomes if each.outcome == "failed"],
    )
    _imports.keep(key := secrets.token_hex(4), report)
    return redirect(url_for(".listing", imported=key), 303)


@views.get("/opml")
def export_opml() -> Response:
    return download(library().feeds.export_opml(), "feeds.opml", "text/x-opml")


def _page(error: str | None = None) -> str:
    filterd = library()
    feeds = sorted(filterd.feeds.all(), key=lambda feed: (not feed.error, -feed.picks, -feed.items))
    try:
        # The page goes on with the last settings that were sound, so it has to read the file to know of a fault.
        load_settings(filterd.home.config)
        status, trouble = filterd.status(), None
    except FilterdError as refusal:
        status, trouble = None, str(refusal)
    return render_template(
        "sources.html",
        address=url_for(".listing"),
        feeds=feeds,
        status=status,
        trouble=trouble,
        error=error,
        imported=_imports.get(request.args.get("imported")),
        has_interests=bool(filterd.interests.names()),
    )
