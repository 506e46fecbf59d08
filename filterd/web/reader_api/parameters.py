"""Item IDs, streams and times, in the forms that clients send."""

import re
from dataclasses import replace
from urllib.parse import unquote

from flask import abort, request

from filterd.api import UsageError
from filterd.engine.library.syncing import Place, Stream

MOST_ITEMS = 10_000
ITEM = "tag:google.com,2005:reader/item/"
STATE = "user/-/state/com.google/"

_STATES = {
    "reading-list": Stream(),
    "read": Stream(read=True),
    "unread": Stream(read=False),
    "kept-unread": Stream(read=False),
    "starred": Stream(starred=True),
}
_NOTHING = Stream(until=0)


def item_numbers() -> list[int]:
    given = request.values.getlist("i")
    if len(given) > MOST_ITEMS:
        abort(413)
    return list(map(_item_number, given))


def states(parameter: str) -> set[str]:
    """The names of the states among a repeated parameter's tags."""
    return set(filter(None, map(_state, request.values.getlist(parameter))))


def stream(name: str) -> Stream:
    """Folders and Google's other states are empty."""
    name = unquote(name)
    # Like FreshRSS, this also takes a subscription's address, and a state's bare name.
    if feed := re.fullmatch(r"feed/(?:https?:/.+/reader/atom/feed/)?([0-9]{1,15})", name):
        return Stream(interest=int(feed[1]))
    if name in _STATES:
        return _STATES[name]
    if not re.match(r"user/[^/]+/(state|label)/", name):
        raise UsageError(f"{name[:100]!r} is not a stream. `subscription/list` names the feeds.")
    return _STATES.get(_state(name) or "", _NOTHING)


def filtered(found: Stream) -> Stream:
    """Narrowed by the request's `it`, `xt`, `ot` and `nt`."""
    for parameter, wanted in (("it", True), ("xt", False)):
        for state in states(parameter) & _STATES.keys():
            for field in ("read", "starred"):
                if (value := getattr(_STATES[state], field)) is not None:
                    if getattr(found, field) == (value != wanted):
                        return _NOTHING
                    found = replace(found, **{field: value == wanted})
    since, until = span("ot"), span("nt")
    return found if found is _NOTHING else replace(found, since=since and since[0], until=until and until[1])


def span(parameter: str) -> tuple[float, float] | None:
    """The start and end of the second, millisecond or microsecond that a parameter names."""
    if not (value := number(parameter)):
        return None
    per_second = 10**6 if value >= 10**14 else 10**3 if value >= 10**11 else 1
    return value / per_second, (value + 1) / per_second


def number(parameter: str) -> int | None:
    if not (text := request.values.get(parameter, "").strip()):
        return None
    if not (found := re.fullmatch(r"([0-9]{1,18})(\.[0-9]*)?", text)):
        raise UsageError(f"The parameter {parameter} must be a whole number, 0 or more.")
    return int(found[1])


def continuation(last: Place) -> str:
    return "{!r}_{}".format(*last)


def continued() -> Place | None:
    """The place that the request's `c` names."""
    if not (text := request.values.get("c", "").strip()):
        return None
    if not (found := re.fullmatch(r"([0-9]{1,18}(?:\.[0-9]{1,20})?)_([0-9]{1,18})", text)):
        raise UsageError("The parameter c must be the continuation of the page before.")
    return float(found[1]), int(found[2])


def _item_number(text: str) -> int:
    """The long form, padded or not, and 16 bare digits are hexadecimal. All else is decimal."""
    # FeedReader puts this in front.
    text = text.removeprefix("-/")
    if found := re.fullmatch(rf"{re.escape(ITEM)}([0-9a-fA-F]{{1,16}})|([0-9a-fA-F]{{16}})", text):
        return int(found[1] or found[2], 16)
    if re.fullmatch(r"[0-9]{1,19}", text):
        return int(text)
    raise UsageError(f"{text[:100]!r} is not an item's ID.")


def _state(tag: str) -> str | None:
    found = re.fullmatch(r"user/[^/]+/state/com\.google/(.+)", tag)
    return found[1] if found else None
