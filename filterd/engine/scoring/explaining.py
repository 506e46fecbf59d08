"""Why an item was or was not picked, and what a profile has learned."""

from dataclasses import dataclass

from filterd.api import Item
from filterd.engine.core import Core
from filterd.engine.scoring.rules import ruling
from filterd.learn import schedule
from filterd.learn.snapshot import nearest, similarities
from filterd.model import Decision, Interest, Stored, topical
from filterd.text.terms import MEANING
from filterd.text.weights import Weighted, evenly

_WORDS = 8
_NEAREST, _SHORTLIST = 3, 30
_FAINT = 0.005


@dataclass(frozen=True)
class Word:
    word: str
    weight: float
    """Its effect on the log-odds."""


@dataclass(frozen=True)
class Neighbour:
    id: int
    title: str
    relevant: bool
    similarity: float


@dataclass(frozen=True, kw_only=True)
class Explanation:
    interest: str
    probability: float
    threshold: float
    picked: bool
    reason: str
    rule: str | None
    relevant: bool | None
    words_for: list[Word]
    words_against: list[Word]
    nearest: list[Neighbour]


def explain(core: Core, stored: Stored, interests: list[Interest]) -> list[Explanation]:
    """Those that picked the item first, then by probability."""
    row = _row(core, stored)
    decisions = {
        each.interest: each for each in reversed(core.store.decisions.of_story(stored.story)) if each.picked
    }
    verdicts = {each.interest: each.relevant for each in core.store.judgments.of_story(stored.story)}
    explanations = []
    for interest in interests:
        probability = core.profiles.probabilities(interest, row)[0]
        words = _words(core, stored, interest, row)
        decision, rule = decisions.get(interest.id), ruling(interest.options.rules, stored.item)
        explanations.append(
            Explanation(
                interest=interest.name,
                probability=probability,
                threshold=interest.threshold,
                picked=decision is not None,
                reason=_picked(stored, decision)
                if decision
                else _not_picked(core, stored, interest, probability),
                rule=decision.rule if decision else str(rule) if rule else None,
                relevant=verdicts.get(interest.id),
                words_for=[word for word in words if word.weight > _FAINT][:_WORDS],
                words_against=[word for word in reversed(words) if word.weight < -_FAINT][:_WORDS],
                nearest=_nearest(core, stored, interest, row),
            )
        )
    return sorted(explanations, key=lambda each: (not each.picked, -each.probability))


def one_line_why(core: Core, stored: Stored, interest: Interest, probability: float) -> str:
    if (rule := ruling(interest.options.rules, stored.item)) and rule.verdict == "always":
        return f"{interest.name}, by the rule “{rule}”"
    words = [
        each.word for each in _words(core, stored, interest, _row(core, stored))[:4] if each.weight > _FAINT
    ]
    return f"{interest.name}, {probability:.0%} likely" + (f": {', '.join(words)}" if words else "")


def strongest_words(core: Core, interest: Interest, count: int = 15) -> tuple[list[Word], list[Word]]:
    """The words for and against. Terms are stored as numbers, so their spelling is looked up in items."""
    if not core.profiles.has_topic(interest):
        return [], []
    store = core.store
    strengths = core.profiles.current(interest).term_strengths()
    ranked = sorted(strengths, key=lambda term: -strengths[term])
    wanted = {term for term in ranked[:count] + ranked[-count:] if abs(strengths[term]) > _FAINT}
    spelling = core.analyser.words(Item(id="", text=interest.description))
    likely = [verdict.item for verdict in store.judgments.of_interest(interest.id)] + list(
        interest.neighbours
    )
    likely += store.decisions.unjudged_picks(interest.id, store.items.last(), schedule.RECENT_PICKS)
    likely += store.counts.sample_items(store.counts.ordinal(), schedule.SAMPLE_SIZE)
    missing = wanted - spelling.keys()
    for number, counts in store.counts.of(likely).items():
        if not missing:
            break
        if not missing.isdisjoint(counts.terms.tolist()):
            spelling = core.analyser.words(topical(core.item(number).item)) | spelling
            missing -= spelling.keys()
    words = _merged({term: strengths[term] for term in wanted}, spelling)
    return [word for word in words if word.weight > 0], [word for word in reversed(words) if word.weight < 0]


def _row(core: Core, stored: Stored) -> Weighted:
    return core.profiles.weigh(list(core.store.counts.of([stored.id]).values()))


def _words(core: Core, stored: Stored, interest: Interest, row: Weighted) -> list[Word]:
    if not core.profiles.has_topic(interest):
        return []
    spelling = core.analyser.words(topical(stored.item)) | {MEANING: "(its meaning)"}
    return _merged(core.profiles.current(interest).contributions(row), spelling)


def _merged(weights: dict[int, float], spelling: dict[int, str]) -> list[Word]:
    """Strongest for first. One word may have given several terms."""
    totals: dict[str, float] = {}
    for term, weight in weights.items():
        if word := spelling.get(term):
            totals[word] = totals.get(word, 0) + weight
    return sorted((Word(*pair) for pair in totals.items()), key=lambda each: (-each.weight, each.word))


def _nearest(core: Core, stored: Stored, interest: Interest, row: Weighted) -> list[Neighbour]:
    verdicts = {
        each.item: each for each in core.store.judgments.of_interest(interest.id) if each.item != stored.id
    }
    judged = list(core.store.counts.of(verdicts).items())
    # Weighing them all would cost more every year.
    counts = dict(judged[place] for place in nearest(evenly([each for _, each in judged]), row, _SHORTLIST))
    cosines = similarities(core.profiles.weigh(list(counts.values())), row).tolist() if counts else []
    return [
        Neighbour(number, core.item(number).item.title, verdicts[number].relevant, cosine)
        for cosine, number in sorted(zip(cosines, counts, strict=True), reverse=True)[:_NEAREST]
        if cosine > 0
    ]


def _picked(stored: Stored, decision: Decision) -> str:
    if decision.item != stored.id:
        return f"The same story was picked as item {decision.item}."
    if decision.rule:
        return f"Picked by the rule “{decision.rule}”."
    if decision.from_backlog:
        return f"Picked at {decision.probability:.0%}, as one of the best matches in the backlog."
    return f"Picked on arrival, at {decision.probability:.0%}."


def _not_picked(core: Core, stored: Stored, interest: Interest, probability: float) -> str:
    rule = ruling(interest.options.rules, stored.item)
    if rule and rule.verdict == "never":
        return f"Not picked, by the rule “{rule}”."
    if not core.store.endpoints.get(stored.source).is_among(interest.options.sources):
        return "Not picked: the interest does not watch this source."
    if not rule and not core.profiles.has_topic(interest):
        return "Not picked: none of the interest's rules matches."
    if not rule and probability <= interest.threshold:
        return "Not picked: it is below the threshold."
    if stored.item.backlog:
        return "Not picked: it was already there when its source was first read."
    if interest.paused:
        return "Not picked: the interest is paused."
    return "Not picked when it arrived. It would be now."
