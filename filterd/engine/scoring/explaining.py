"""Why an item was or was not picked, and what a profile has learned."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from filterd.api import Item
from filterd.engine.scoring.deciding import goes_whole
from filterd.engine.scoring.profiles import Profiles
from filterd.engine.scoring.rules import Muting, Outside, ruling
from filterd.engine.scoring.vocabulary import Vocabulary
from filterd.learn import schedule
from filterd.learn.snapshot import highest, similarities
from filterd.learn.subject import RECENT_ITEMS, Pattern, read_among
from filterd.model import FOLLOWING, Decision, Interest, Part, Stored
from filterd.store.store import Store
from filterd.text.counts import Counts
from filterd.text.terms import MEANING, PIECE
from filterd.text.topical import has_remainder, topical
from filterd.text.weights import Weighted, evenly

_WORDS, _BEST_WORDS = 8, 4
_NEAREST, _SHORTLIST = 3, 30
_IN_FULL = 3
_FAINT = 0.005
_PART = 50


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


@dataclass(frozen=True)
class Reach:
    """How many recent items a part of a description matches."""

    part: Part
    matches: int
    """They have all its words, or its author."""
    as_phrase: int


@dataclass(frozen=True)
class Reading:
    parts: list[Reach]
    recent: int
    """How many items were looked at."""
    unknown_words: list[str]
    """Those that no stored item has."""


@dataclass(frozen=True, kw_only=True)
class Explanation:
    interest: str
    probability: float
    threshold: float
    picked: bool
    reason: str
    rule: str | None
    relevant: bool | None
    words_for: list[Word] = field(default_factory=list)
    words_against: list[Word] = field(default_factory=list)
    nearest: list[Neighbour] = field(default_factory=list)
    guess: bool = False

    def stands_out(self, place: int) -> bool:
        """Whether it deserves its words and nearest items, at that place among the item's explanations."""
        return self.picked or bool(self.rule) or place < _IN_FULL


@dataclass
class Explainer:
    _store: Store
    _profiles: Profiles
    _vocabulary: Vocabulary

    def explain(self, stored: Stored, interests: list[Interest], *, brief: bool = False) -> list[Explanation]:
        """Those that picked the item first, then by probability. If `brief`, only those that stand out are whole."""
        row = self._row(stored)
        decisions = {
            each.interest: each
            for each in reversed(self._store.decisions.of_story(stored.story))
            if each.picked and not each.withdrawn
        }
        verdicts = {each.interest: each.relevant for each in self._store.judgments.of_story(stored.story)}
        explanations = []
        for interest in interests:
            probability = self._profiles.probabilities(interest, row)[0]
            decision, rule = decisions.get(interest.id), ruling(interest, stored.item, stored.source_names)
            explanations.append(
                Explanation(
                    interest=interest.name,
                    probability=probability,
                    threshold=interest.threshold,
                    picked=decision is not None,
                    reason=_picked(stored, decision)
                    if decision
                    else self._not_picked(stored, interest, probability),
                    rule=decision.rule if decision else str(rule) if rule else None,
                    relevant=verdicts.get(interest.id),
                    guess=not rule and self._store.evidence.is_guessing(interest.id),
                )
            )
        explanations.sort(key=lambda each: (not each.picked, -each.probability))
        named = {interest.name: interest for interest in interests}
        return [
            self._in_full(each, stored, named[each.interest], row)
            if not brief or each.stands_out(place)
            else each
            for place, each in enumerate(explanations)
        ]

    def reading(self, interest: Interest) -> Reading:
        """How the description is read, held against the newest items that the interest watches."""
        store, analyser = self._store, self._vocabulary.analyser
        numbers, rows = self._profiles.weigh_and_keep(
            [number for number, _ in store.items.newest(RECENT_ITEMS)]
        )
        watched = np.isin(
            numbers, list(store.search.within_must(interest, store.search.watched(interest, numbers)))
        )
        recent, reaches, unknown = rows.sequences, [], []
        for part in interest.reading or read_among(interest.description, recent, analyser):
            pattern = Pattern.of(part, analyser)
            matches = int(
                (watched if part.kind == "everything" else pattern.found(recent)[watched] > 0).sum()
            )
            reaches.append(Reach(part, matches, int((pattern.mentions(recent)[watched] > 0).sum())))
            for term, word in analyser.words(Item(id="", text=part.words * (not matches))).items():
                if not term & PIECE and not store.counts.frequencies(np.array([term], np.uint32)).any():
                    unknown.append(word)
        return Reading(reaches, int(watched.sum()), list(dict.fromkeys(unknown)))

    def parts_met(self, stored: Stored, interest: Interest) -> list[Part]:
        """The parts of the description that the item has."""
        item, analyser = self._row(stored).sequences, self._vocabulary.analyser
        return [
            part for part in self._profiles.reading(interest) if Pattern.of(part, analyser).found(item).any()
        ]

    def best_words(self, item: Item, counts: Counts, interest: Interest) -> str:
        """The few that speak most for the item. They are stored with a pick, so that delivering fits nothing."""
        words = self._words(item, interest, self._profiles.weigh([counts]))
        return ", ".join(each.word for each in words[:_BEST_WORDS] if each.weight > _FAINT)

    def with_words(self, picks: Sequence[Decision]) -> list[Decision]:
        """For picks of stored items."""
        numbers = [pick.item for pick in picks]
        items, counts = self._store.items.many(numbers), self._store.counts.of(numbers)
        interests = {interest.id: interest for interest in self._store.interests.all()}
        return [
            replace(
                pick,
                words=self.best_words(items[pick.item].item, counts[pick.item], interests[pick.interest]),
            )
            for pick in picks
            if pick.item in counts and pick.interest in interests
        ]

    def strongest_words(self, interest: Interest, count: int = 15) -> tuple[list[Word], list[Word]]:
        """The words for and against. Terms are stored as numbers, so their spelling is looked up in items."""
        if not self._profiles.has_topic(interest):
            return [], []
        store = self._store
        strengths = self._profiles.current(interest).term_strengths()
        ranked = sorted(strengths, key=strengths.__getitem__, reverse=True)
        wanted = {term for term in ranked[:count] + ranked[-count:] if abs(strengths[term]) > _FAINT}
        spelling = self._vocabulary.analyser.words(Item(id="", text=interest.description))
        likely = [verdict.item for verdict in store.judgments.of_interest(interest.id)] + list(
            interest.neighbours
        )
        likely += [pick[0] for pick in store.evidence.unjudged_picks(interest.id, schedule.RECENT_PICKS)]
        likely += store.counts.sample_items(store.counts.ordinal(), schedule.SAMPLE_SIZE)
        missing = wanted - spelling.keys()
        parts = (store.counts.of(likely[start : start + _PART]) for start in range(0, len(likely), _PART))
        for number, counts in (pair for part in parts for pair in part.items()):
            if not missing:
                break
            if not missing.isdisjoint(counts.terms.tolist()):
                spelling = (
                    self._vocabulary.analyser.words(topical(store.items.many([number])[number].item))
                    | spelling
                )
                missing -= spelling.keys()
        words = _merged({term: strengths[term] for term in wanted}, spelling)
        return [word for word in words if word.weight > 0], [
            word for word in reversed(words) if word.weight < 0
        ]

    def _in_full(
        self, outline: Explanation, stored: Stored, interest: Interest, row: Weighted
    ) -> Explanation:
        words = self._words(stored.item, interest, row)
        return replace(
            outline,
            words_for=[word for word in words if word.weight > _FAINT][:_WORDS],
            words_against=[word for word in reversed(words) if word.weight < -_FAINT][:_WORDS],
            nearest=self._nearest(stored, interest, row),
        )

    def _row(self, stored: Stored) -> Weighted:
        return self._profiles.weigh_stored([stored.id])[1]

    def _words(self, item: Item, interest: Interest, row: Weighted) -> list[Word]:
        if not self._profiles.has_topic(interest):
            return []
        spelling = self._vocabulary.analyser.words(topical(item)) | {MEANING: "(its meaning)"}
        return _merged(self._profiles.current(interest).contributions(row), spelling)

    def _nearest(self, stored: Stored, interest: Interest, row: Weighted) -> list[Neighbour]:
        verdicts = {
            each.item: each
            for each in self._store.judgments.of_interest(interest.id)
            if each.item != stored.id
        }
        judged = list(self._store.counts.of(verdicts).items())
        # Weighing them all would cost more every year.
        counts = dict(
            judged[place]
            for place in highest(similarities(evenly([each for _, each in judged]), row), _SHORTLIST)
        )
        cosines = similarities(self._profiles.weigh(list(counts.values())), row).tolist() if counts else []
        items = self._store.items.many(counts)
        return [
            Neighbour(number, items[number].item.headline, verdicts[number].relevant, cosine)
            for cosine, number in sorted(zip(cosines, counts, strict=True), reverse=True)[:_NEAREST]
            if cosine > 0
        ]

    def _not_picked(self, stored: Stored, interest: Interest, probability: float) -> str:
        rule = ruling(interest, stored.item, stored.source_names)
        if isinstance(rule, Muting):
            return f"Not picked: you muted “{rule.value}”."
        if isinstance(rule, Outside):
            return f"Not picked: it does not match “{rule.value}”, as it must."
        if rule and rule.verdict == "never":
            return f"Not picked, by the rule “{rule}”."
        if not self._store.endpoints.get(stored.source).is_among(interest.options.sources, stored.item):
            return "Not picked: the interest does not watch this source."
        if stored.is_split and (rule or probability <= interest.threshold or not has_remainder(stored.item)):
            return "Not picked: it is a roundup. Its stories were scored as clippings, and the rest does not fit."
        roundup = (
            self._store.items.get(stored.roundup.number) if stored.roundup and stored.roundup.number else None
        )
        clippings = [each.item for each in self._store.items.clippings_of(roundup.id)] if roundup else []
        if roundup and goes_whole(interest, roundup.item, clippings, roundup.source_names):
            return f"Not picked alone: a rule decides for the whole of its roundup, item {roundup.id}."
        if stored.thread and interest.id in self._store.threads.standing(stored.thread).rejected:
            return "Not picked: you rejected its thread."
        if not rule and not self._profiles.has_topic(interest):
            return "Not picked: none of the interest's rules matches."
        if not rule and probability <= interest.threshold:
            for part in self.parts_met(stored, interest):
                if part.kind == "excluded":
                    return f"Not picked: the description excludes “{part}”."
            return "Not picked: it is below the threshold."
        if stored.item.backlog:
            return "Not picked: it was already there when its source was first read."
        if interest.paused:
            return "Not picked: the interest is paused."
        return "Not picked when it arrived. It would be now."


def _merged(weights: dict[int, float], spelling: dict[int, str]) -> list[Word]:
    """Strongest for first. One word may have given several terms."""
    totals: dict[str, float] = {}
    for term, weight in weights.items():
        if word := spelling.get(term):
            totals[word] = totals.get(word, 0) + weight
    return sorted((Word(*pair) for pair in totals.items()), key=lambda each: (-each.weight, each.word))


def _picked(stored: Stored, decision: Decision) -> str:
    if decision.item != stored.id:
        return f"The same story was picked as item {decision.item}."
    if decision.rule == FOLLOWING:
        return "Picked because you follow its thread, starred it or posted in it."
    if decision.rule:
        return f"Picked by the rule “{decision.rule}”."
    if decision.risen:
        return f"It fell short at first, and was picked at {decision.probability:.0%} after a judgment or an edit."
    if decision.from_backlog:
        return f"Picked at {decision.probability:.0%}, as one of the best matches in the backlog."
    return f"Picked on arrival, at {decision.probability:.0%}."
