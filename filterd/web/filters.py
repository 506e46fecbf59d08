"""The search box and the filters that Search, Saved and History share."""

from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from typing import Any, cast, get_args

from flask import render_template, request

from filterd.api import UsageError
from filterd.model import Search, StateName, Stored
from filterd.query import QueryError
from filterd.web.cards import Key
from filterd.web.common import library
from filterd.web.paging import Page, is_part, page_of, render_part

_FILTERS = "interest", "source", "since", "until", "state"


def asked() -> Search:
    given = _given()
    if given.get("state") not in (None, *get_args(StateName)):
        raise UsageError(f"A state is one of: {', '.join(get_args(StateName))}.")
    return library().reading.search(
        given.get("q", ""),
        interest=given.get("interest"),
        source=given.get("source"),
        since=_midnight(given.get("since")),
        until=_midnight(given.get("until"), days_later=1),
        state=cast(StateName | None, given.get("state")),
    )


def results(
    template: str, find: Callable[[Search, int], Iterable[Stored]], **context: Any
) -> tuple[str, int]:
    """A page of what `find` gives. A search that is refused stays in its form, with the reason."""
    try:
        search, error = asked(), None
        page = page_of(lambda most: (Key(each.id) for each in find(search, most)))
    except UsageError as refusal:
        if is_part():
            raise
        page, error = Page([]), refusal
        refusal.field = "q" if isinstance(refusal, QueryError) else None
    if is_part():
        return render_part(page), 200
    return render_template(template, page=page, error=error, **_form(), **context), 400 if error else 200


def _form() -> dict[str, Any]:
    """What search_form.html needs."""
    interests, given = library().interests, _given()
    return {
        "given": given,
        "filtered": given.keys() - {"q"},
        "names": interests.names(),
        "scopes": interests.scopes(single_feeds=True),
    }


def _given() -> dict[str, str]:
    return {name: value for name in ("q", *_FILTERS) if (value := request.args.get(name, "").strip())}


def _midnight(day: str | None, days_later: int = 0) -> float | None:
    try:
        return (
            datetime.combine(date.fromisoformat(day) + timedelta(days_later), time()).timestamp()
            if day
            else None
        )
    except (ValueError, OverflowError):
        raise UsageError(f"{day} is not a date. Write it as 2025-01-31.") from None
