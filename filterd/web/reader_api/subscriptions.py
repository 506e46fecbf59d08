"""The endpoints for subscriptions. An app's subscriptions are the interests, but what it subscribes to is a feed."""

import time
import zlib

from flask import Blueprint, Response, abort, current_app, g, request

from filterd.api import FilterdError, UsageError
from filterd.formats.opml import read_opml, write_opml
from filterd.kit.urls import is_web, without_secrets
from filterd.web.common import library, own_address
from filterd.web.reader_api.articles import Json, as_text

views = Blueprint("subscriptions", __name__, url_prefix="/reader/api/0/subscription")

_FEED_NUMBERS = 10**10
"""Those of added feeds start here, beyond any interest's."""
_LISTED_FOR = 600


@views.get("/list")
def every() -> Json:
    base, now = own_address(), time.monotonic()
    added = {number: title for number, (title, at) in _added().copy().items() if now - at < _LISTED_FOR}
    return {
        "subscriptions": [
            {
                "id": f"feed/{number}",
                "title": as_text(title),
                "categories": [],
                "url": f"{base}/reader/atom/feed/{number}",
                "htmlUrl": base,
                "iconUrl": "",
            }
            for number, title in (g.syncing.subscriptions() | added).items()
        ]
    }


@views.post("/quickadd")
def quick_add() -> Json:
    """Apps look the answer's stream up in the list and then overwrite it, so it is an empty one of its own."""
    address = request.values.get("quickadd", "")
    try:
        title = _subscribe(address)
    except FilterdError as error:
        return {"numResults": 0, "query": address, "error": without_secrets(str(error))}
    number = _FEED_NUMBERS + zlib.crc32(ascii(address).encode())
    _added()[number] = title, time.monotonic()
    return {"numResults": 1, "query": address, "streamId": f"feed/{number}", "streamName": title}


@views.post("/edit")
def edit() -> str:
    match request.values.get("ac"):
        case "subscribe":
            for address in request.values.getlist("s") or [""]:
                try:
                    _subscribe(address)
                except FilterdError as error:
                    abort(400, without_secrets(str(error)))
        case "edit":
            # Apps send a new feed's name and folder this way, which must not rename an interest.
            pass
        case "unsubscribe":
            raise UsageError("Remove a feed, or an interest with all that it has learned, on filterd's page.")
        case _:
            raise UsageError("The parameter ac is subscribe, unsubscribe or edit.")
    return "OK"


@views.post("/import")
def import_opml() -> str:
    library().feeds.import_opml(request.get_data())
    return "OK"


@views.get("/export")
def export_opml() -> Response:
    """A login is told of no local file, and of no address with a password or key in it."""
    feeds = read_opml(library().feeds.export_opml().encode())
    public = [each for each in feeds if is_web(each.url) and without_secrets(each.url) == each.url]
    return Response(write_opml(public), mimetype="application/xml")


def _subscribe(address: str) -> str:
    added = library().feeds.add(address.strip().removeprefix("feed/"), files=False)
    return added.title or without_secrets(added.url)


def _added() -> dict[int, tuple[str, float]]:
    """The title of each feed that an app has added, and when."""
    added: dict[int, tuple[str, float]] = current_app.extensions["added feeds"]
    return added
