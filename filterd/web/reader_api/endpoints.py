"""The endpoints for items and their states."""

from dataclasses import replace

from flask import Blueprint, Response, g, request

from filterd.api import UsageError
from filterd.engine.library.syncing import Syncing
from filterd.web.common import library
from filterd.web.reader_api import parameters
from filterd.web.reader_api.articles import Json, as_atom, as_json, described
from filterd.web.reader_api.parameters import MOST_ITEMS, STATE

views = Blueprint("endpoints", __name__, url_prefix="/reader")

_READING_LIST = f"{STATE}reading-list"
_ARTICLES_BY_DEFAULT = 1000


@views.route("/api/0/token", methods=["GET", "POST"])
def write_token() -> str:
    return library().apps.token(g.login)


@views.get("/api/0/user-info")
def user_info() -> Json:
    number, name = str(g.login.id), g.login.name
    return {"userId": number, "userName": name, "userProfileId": number, "userEmail": name}


@views.get("/api/0/tag/list")
def tags() -> Json:
    return {"tags": [{"id": f"{STATE}starred"}]}


@views.get("/api/0/unread-count")
def unread_counts() -> Json:
    unread = _syncing().unread()
    streams = {f"feed/{number}": unread.get(number, (0, 0.0)) for number in _syncing().subscriptions()}
    counts, times = zip((0, 0.0), *unread.values(), strict=True)
    streams[_READING_LIST] = sum(counts), max(times)
    return {
        "max": sum(counts),
        "unreadcounts": [
            {"id": stream, "count": count, "newestItemTimestampUsec": str(int(latest * 10**6))}
            for stream, (count, latest) in streams.items()
        ],
    }


@views.get("/api/0/stream/items/ids")
def item_ids() -> Json:
    numbers, continuation = _page(request.values.get("s") or _READING_LIST, MOST_ITEMS)
    more = {"continuation": continuation} if continuation else {}
    return {"itemRefs": [{"id": str(number)} for number in numbers], **more}


@views.route("/api/0/stream/items/contents", methods=["GET", "POST"])
def item_contents() -> Response:
    articles = described(_syncing().articles(parameters.item_numbers()))
    return Response(as_json(_READING_LIST, articles), mimetype="application/json")


@views.get("/api/0/stream/contents")
@views.get("/api/0/stream/contents/")
@views.get("/api/0/stream/contents/<path:stream>")
def stream_contents(stream: str = "") -> Response:
    stream = stream or request.values.get("s") or _READING_LIST
    numbers, continuation = _page(stream, _ARTICLES_BY_DEFAULT)
    articles = described(_syncing().articles(numbers))
    return Response(as_json(stream, articles, continuation), mimetype="application/json")


@views.get("/atom/<path:stream>")
def stream_atom(stream: str) -> Response:
    """For newsboat before 2.24."""
    articles = described(_syncing().articles(_page(stream, _ARTICLES_BY_DEFAULT)[0]))
    titles = {f"feed/{number}": title for number, title in _syncing().subscriptions().items()}
    return Response(as_atom(stream, titles.get(stream, "filterd"), articles), mimetype="application/atom+xml")


@views.post("/api/0/edit-tag")
def edit_tags() -> str:
    if not (numbers := parameters.item_numbers()):
        raise UsageError("Name the items with the parameter i.")
    added, removed = parameters.states("a"), parameters.states("r")
    _syncing().edit(
        numbers,
        read=_either(
            "read" in added or "kept-unread" in removed, "read" in removed or "kept-unread" in added
        ),
        starred=_either("starred" in added, "starred" in removed),
    )
    return "OK"


@views.post("/api/0/mark-all-as-read")
def mark_all_as_read() -> str:
    stream, last = parameters.stream(request.values.get("s", "")), parameters.span("ts")
    _syncing().clear(replace(stream, until=last[1]) if last and stream.until is None else stream)
    return "OK"


@views.post("/api/0/rename-tag")
@views.post("/api/0/disable-tag")
def edit_folder() -> str:
    """There are none, and unknown tags are ignored."""
    return "OK"


def _page(stream: str, default_size: int) -> tuple[list[int], str | None]:
    """The items, and where the next page continues if there is one."""
    size = min(parameters.number("n") or default_size, MOST_ITEMS)
    places = _syncing().places(
        parameters.filtered(parameters.stream(stream)),
        size + 1,
        after=parameters.continued(),
        oldest_first=request.values.get("r") == "o",
    )
    continuation = parameters.continuation(places[size - 1]) if len(places) > size else None
    return [item for _, item in places[:size]], continuation


def _either(on: bool, off: bool) -> bool | None:
    if on and off:
        raise UsageError("One request cannot both set and clear a state.")
    return on if on or off else None


def _syncing() -> Syncing:
    syncing: Syncing = g.syncing
    return syncing
