"""Gives a list a page at a time.

A GET counts from `start`. The script instead posts the cards that it has (`known`), and gets the best of the others,
so that nothing is skipped or repeated when the order changes. It gets earlier cards back by posting them as `again`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from urllib.parse import urlencode

from flask import render_template, request

from filterd.web.cards import Card, Key, make_cards
from filterd.web.common import number_in

SIZE = 30
_MOST_AGAIN = 2000


@dataclass(frozen=True)
class Page:
    cards: list[Card]
    start: int = 0
    following: str | None = None
    """The address of the next page."""


def page_of(keys: Callable[[int], Iterable[Key]]) -> Page:
    """`keys` gives the list from its top, and is told how many different items are enough."""
    query = request.args.get("q", "").strip()
    if "again" in request.form:
        return Page(make_cards(_posted("again")[:_MOST_AGAIN], query))
    start = 0 if is_part() else number_in("start")
    known = {key.number for key in _posted("known")}
    end = start + SIZE + 1
    chosen = list(islice(_unknown(keys(len(known) + end), known), start, end))
    following = f"{request.path}?{urlencode(request.args.to_dict() | {'start': start + SIZE})}"
    return Page(make_cards(chosen[:SIZE], query), start, following if len(chosen) > SIZE else None)


def is_part() -> bool:
    return request.method == "POST"


def render_part(page: Page, **context: object) -> str:
    return render_template("cards.html", page=page, **context)


def _posted(name: str) -> list[Key]:
    lines = re.findall(r"^([0-9]{1,15}) ?([^\r\n]*)", request.form.get(name, ""), re.MULTILINE)
    return [Key(int(number), interest or None) for number, interest in lines]


def _unknown(keys: Iterable[Key], known: set[int]) -> Iterator[Key]:
    """An item comes once, even if several interests list it."""
    for key in keys:
        if key.number not in known:
            known.add(key.number)
            yield key
