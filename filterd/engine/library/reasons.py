"""An explanation in plain words, each reason with what the user can do about it. `why` and the page both give these."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from filterd.engine.scoring.rules import first_match
from filterd.kit.urls import site_of
from filterd.model import Interest, Part, Rule, Stored
from filterd.query import matches

if TYPE_CHECKING:
    from filterd.engine.scoring.explaining import Explanation

_WORDS = 5

Kind = Literal["mute", "rule", "must", "description", "words", "judgment", "site", "author", "sender"]


@dataclass(frozen=True)
class Reason:
    kind: Kind
    text: str
    subjects: Mapping[str, str] = field(default_factory=dict)
    """What a remedy would act on, by its name: a query, a rule, or the number of the item that was judged."""


def reasons_for(stored: Stored, interest: Interest, why: Explanation, met: Sequence[Part]) -> list[Reason]:
    """The strongest first. `met` are the parts of the description that the item has."""
    return [*(list(_said(stored, interest)) or _learned(interest, why, met)), *_origins(stored)]


def _said(stored: Stored, interest: Interest) -> Iterator[Reason]:
    """All that applies, since ending one mute or rule would only bring the next into force."""
    item, names, must = stored.item, stored.source_names, interest.options.must
    for query in interest.mutes:
        if matches(query, item, names):
            yield Reason("mute", f"It matches your mute {quoted(query)}.", {query: query})
    rules = [rule for rule in interest.options.rules if first_match([rule], item, names)]
    for rule in sorted(rules, key=lambda rule: rule.verdict != "never"):
        yield Reason("rule", f"Your rule is {in_words(rule)}.", {str(rule): str(rule)})
    if must and not matches(must, item, names) and not any(rule.verdict == "always" for rule in rules):
        yield Reason("must", f"The interest considers only what matches {quoted(must)}.")


def _learned(interest: Interest, why: Explanation, met: Sequence[Part]) -> Iterator[Reason]:
    if wanted := [str(part) for part in met if part.kind in ("wanted", "example")]:
        yield Reason("description", f"It matches {_listed(wanted)} in the description.")
    elif interest.options.everything:
        yield Reason("description", "The interest starts by picking everything.")
    elif interest.description:
        yield Reason("description", "No part of the description is in it whole.")
    if excluded := [str(part) for part in met if part.kind == "excluded"]:
        yield Reason("description", f"It has {_listed(excluded)}, which the description excludes.")
    # The weight of the meaning stands among the words, in brackets.
    if words := [each.word for each in why.words_for if not each.word.startswith("(")][:_WORDS]:
        # Ruling out one of the description's own words is the last thing that anyone wants.
        offered = sorted(words, key=lambda word: word.casefold() in interest.description.casefold())
        yield Reason(
            "words", f"What spoke most for it: {_listed(words)}.", {each: _phrase(each) for each in offered}
        )
    for each in why.nearest:
        text = f"It is like “{each.title}”, which you judged {'relevant' if each.relevant else 'irrelevant'}."
        yield Reason("judgment", text, {each.title: str(each.id)})


def _origins(stored: Stored) -> Iterator[Reason]:
    item = stored.item
    if sender := next(iter(item.facets.get("sender", ())), None):
        yield Reason("sender", f"It comes from {sender}.", {sender: _field("sender", sender)})
    elif item.author and re.search(r"\w", item.author):
        yield Reason("author", f"It is by {item.author}.", {item.author: _field("author", item.author)})
    if site := site_of(item.url):
        yield Reason("site", f"It is on {site}.", {site: _field("site", site)})


def _phrase(text: str) -> str:
    """A query for these words in a row, in which nothing that an outsider wrote is an operator."""
    words = " ".join(re.sub(r'["“”„‟«»「」『』＂*]', " ", text[:200]).split())
    return f'"{words}"'


def _field(name: str, value: str) -> str:
    return (
        f"{name}:{value}" if re.fullmatch(r"[a-z\d][a-z\d.@-]{0,199}", value) else f"{name}:{_phrase(value)}"
    )


def in_words(rule: Rule) -> str:
    wanted = rule.value if rule.field == "query" else f"{rule.field}:{rule.value}"
    return f"{rule.verdict} to pick {quoted(wanted)}"


def quoted(query: str) -> str:
    """A lone phrase has its quotes already."""
    return f"“{query[1:-1]}”" if re.fullmatch(r'"[^"]+"', query) else f"“{query}”"


def _listed(texts: Sequence[str]) -> str:
    *others, last = (f"“{each}”" for each in texts)
    return f"{', '.join(others)} and {last}" if others else last
