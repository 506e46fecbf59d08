"""One item: its text, and the reasons for its score."""

from flask import Blueprint, render_template, request

from filterd.web.articles import readable
from filterd.web.cards import Key, bare_cards, found_marks
from filterd.web.common import item_or_404, library
from filterd.web.marking import Marks

views = Blueprint("items", __name__)


@views.get("/items/<int:number>")
def item(number: int) -> str:
    reading, stored = library().reading, item_or_404(number)
    standings = reading.standings([stored])[number]
    name = request.args.get("interest") or next(iter(standings), None)
    why = reading.why(number, name)[0] if name else None
    clippings = reading.clippings(stored) if stored.is_split else []
    if clippings and why and not why.rule:
        why = None
    weights = reading.word_forms(stored, [*why.words_for, *why.words_against]) if why and not why.rule else {}
    marks: Marks = {word: "for" if weight > 0 else "against" for word, weight in weights.items()}
    return render_template(
        "item.html",
        stored=stored,
        card=bare_cards([Key(number, why.interest if why else None)])[0],
        shown=readable(stored, marks, images="images" in request.args),
        others=reading.same_story(stored),
        clippings=clippings,
        whereabouts=library().senders.place_of(stored),
        why=why,
        interest=library().interests.get(why.interest) if why else None,
        reasons=reading.reasons(stored, why) if why else [],
        standings=standings,
        ruled={each.interest for each in reading.entries([number]) if each.rule},
    )


@views.get("/items/<int:number>/text")
def text(number: int) -> str:
    stored = item_or_404(number)
    marks = found_marks(request.args.get("q", "").strip(), stored)
    return render_template(
        "text.html",
        stored=stored,
        shown=readable(stored, marks),
        others=library().reading.same_story(stored),
    )
