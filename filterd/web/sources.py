"""Adding feeds, and the health and worth of each source."""

import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from flask import Blueprint, Response, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from filterd.api import FilterdError, UsageError
from filterd.engine.library.feeds import Added
from filterd.kit.urls import without_secrets
from filterd.system.config import load_settings
from filterd.text.wording import count
from filterd.web import steps
from filterd.web.common import download, library, local_path
from filterd.web.memory import Recent, once
from filterd.web.steps import Action, Step, isolated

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
    url, view = request.form["url"], local_path(request.form.get("back"), url_for(".listing"))

    def action() -> Step:
        before = {feed.id for feed in library().feeds.all()}
        added = library().feeds.add(url, files=False)
        name = isolated(without_secrets(added.title or added.url)[:100])
        if added.outcome != "added":
            raise UsageError(f"{name} is already there.", field="url")
        result = f". {added.error}" if added.error else f" with {count(added.items, 'item')}."
        numbers = {feed.id for feed in library().feeds.all()} - before
        return Step(f"added {name}{result}", partial(_remove, numbers), after=view, before=view)

    return _take(action)


@views.post("/opml")
@once
def import_opml() -> ResponseReturnValue:
    data = request.files["opml"].read()

    def action() -> Step:
        feeds = library().feeds
        before = {feed.id for feed in feeds.all()}
        outcomes = feeds.import_opml(data)
        report = _Import(
            {feed.id for feed in feeds.all()} - before,
            Counter(each.outcome for each in outcomes)["already there"],
            [each for each in outcomes if each.outcome == "failed"],
        )
        _imports.keep(key := secrets.token_hex(4), report)
        text, after = f"imported {count(len(report.added), 'feed')}", url_for("sources.listing", imported=key)
        return Step(text, partial(_remove, report.added), after=after, before=url_for("sources.listing"))

    return _take(action)


@views.get("/opml")
def export_opml() -> Response:
    return download(library().feeds.export_opml(), "feeds.opml", "text/x-opml")


def _take(action: Action) -> ResponseReturnValue:
    try:
        return steps.take(action)
    except FilterdError as error:
        return _page(error), 400


def _remove(numbers: set[int]) -> None:
    feeds = library().feeds
    for number in numbers.intersection(feed.id for feed in feeds.all()):
        feeds.remove(number)


def _page(error: FilterdError | None = None) -> str:
    filterd, g.address = library(), url_for(".listing")
    feeds = sorted(filterd.feeds.all(), key=lambda feed: (not feed.error, -feed.picks, -feed.items))
    try:
        # The page goes on with the last settings that were sound, so it has to read the file to know of a fault.
        load_settings(filterd.home.config)
        status, trouble = filterd.status(), None
    except FilterdError as refusal:
        status, trouble = None, str(refusal)
    return render_template(
        "sources.html",
        feeds=feeds,
        status=status,
        trouble=trouble,
        error=error,
        imported=_imports.get(request.args.get("imported")),
        has_interests=bool(filterd.interests.names()),
    )
