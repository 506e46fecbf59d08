"""Picks, near misses, search, and one item with the reasons for its score."""

from flask import Blueprint, render_template, request

from filterd.web import guard
from filterd.web.common import item_or_404, library
from filterd.web.marking import readable

views = Blueprint("reading", __name__)

_PAGE = 30


@views.get("/")
def picks() -> str:
    return _entries(near_misses=False)


@views.get("/near-misses")
def near_misses() -> str:
    return _entries(near_misses=True)


@views.get("/search")
def search() -> str:
    query = request.args.get("q", "").strip()
    found = list(library().reading.items(query, _PAGE + 1, _number("before") or None))
    return render_template(
        "search.html",
        query=query,
        found=found[:_PAGE],
        more=len(found) > _PAGE,
        names=library().interests.names(),
        verdicts={each.id: library().judging.verdicts(each) for each in found},
    )


@views.get("/items/<int:number>")
def item(number: int) -> str:
    reading, stored = library().reading, item_or_404(number)
    standings = reading.standings(stored)
    name = request.args.get("interest") or next(iter(standings), None)
    why = reading.why(number, name)[0] if name else None
    forms = reading.word_forms(stored, [*why.words_for, *why.words_against]) if why else {}
    if images := "images" in request.args:
        guard.allow_remote_images()
    return render_template(
        "item.html",
        stored=stored,
        shown=readable(stored.item, forms, images=images),
        others=reading.same_story(stored),
        why=why,
        standings=standings,
    )


@views.get("/items/<int:number>/text")
def text(number: int) -> str:
    stored = item_or_404(number)
    return render_template(
        "text.html", stored=stored, shown=readable(stored.item), others=library().reading.same_story(stored)
    )


def _entries(*, near_misses: bool) -> str:
    filterd, name, start = library(), request.args.get("interest") or None, _number("start")
    newest_first = request.args.get("order") == "newest"
    entries = filterd.reading.inbox(
        name, near_misses=near_misses, newest_first=newest_first, limit=_PAGE + 1, offset=start
    )
    return render_template(
        "picks.html",
        near_misses=near_misses,
        entries=entries[:_PAGE],
        following=start + _PAGE if len(entries) > _PAGE else None,
        start=start,
        openings=filterd.reading.openings([each.id for each in entries]),
        summaries=filterd.interests.summaries(),
        chosen=name,
        order="newest" if newest_first else None,
        has_items=bool(entries) or any(filterd.reading.items(limit=1)),
    )


def _number(name: str) -> int:
    return min(max(request.args.get(name, 0, int), 0), 2**53)
