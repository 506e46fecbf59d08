"""Picks, near misses and search."""

from collections.abc import Iterator
from functools import partial

from flask import Blueprint, render_template, request

from filterd.web import filters
from filterd.web.cards import Key
from filterd.web.common import library, number_in
from filterd.web.paging import is_part, page_of, render_part

views = Blueprint("lists", __name__)


@views.route("/", methods=["GET", "POST"])
def picks() -> str:
    filterd = library()
    if not filterd.interests.names() and not is_part():
        return render_template(
            "start.html",
            has_saved=any(filterd.reading.saved(limit=1)),
            has_items=any(filterd.reading.items(limit=1)),
            feeds=len(filterd.feeds.all()),
        )
    return _entries(near_misses=False)


@views.route("/near-misses", methods=["GET", "POST"])
def near_misses() -> str:
    return _entries(near_misses=True)


@views.route("/search", methods=["GET", "POST"])
def search() -> tuple[str, int]:
    return filters.results("search.html", partial(library().reading.find, before=number_in("before") or None))


def _entries(*, near_misses: bool) -> str:
    filterd, name, now = library(), request.args.get("interest") or None, library().clock()
    newest_first = request.args.get("order") == "newest"
    # Picks made after the list was opened wait behind a notice.
    since, news = request.form.get("since", float("inf"), float), "news" in request.form

    def keys(most: int) -> Iterator[Key]:
        # Some entries are new or repeat an item, so the first reading may prove too short.
        for limit in (2 * most, None):
            entries = filterd.reading.inbox(
                name, near_misses=near_misses, newest_first=newest_first, limit=limit
            )
            yield from (Key(each.id, each.interest) for each in entries if (each.picked > since) == news)
            if len(entries) != limit:
                return

    page, summaries = page_of(keys), filterd.interests.summaries()
    if is_part():
        return render_part(page, summaries=summaries)
    return render_template(
        "picks.html",
        page=page,
        since=now,
        near_misses=near_misses,
        question=None if near_misses or page.start else filterd.question_of_the_day(),
        summaries=summaries,
        standstills=filterd.forecasts.standstills(filterd.interests.get(name) if name else None),
        chosen=name,
        order="newest" if newest_first else None,
    )
