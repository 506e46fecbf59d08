"""What an interest can expect: what a draft of it would pick, what is held back, and what leads nowhere."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from filterd.engine.delivery.outbox import Outbox
from filterd.engine.scoring import GetScoring
from filterd.engine.scoring.rules import has_rulings, ruling
from filterd.model import DAY, Clock, Entry, Interest, InterestOptions
from filterd.store.store import Store
from filterd.system.config import Settings
from filterd.system.validation import suggest

_BEST = 10


@dataclass(frozen=True)
class Match:
    title: str
    probability: float | None
    """None outside the interest's sources."""
    picked: bool
    rule: bool


@dataclass(frozen=True, kw_only=True)
class Forecast:
    """From the newest stored items. Each list has the likeliest first."""

    best: Sequence[Match]
    per_week: Mapping[str, float]
    """Picks, for each eagerness that was asked about."""
    entering: Sequence[Match]
    leaving: Sequence[Match]


@dataclass(frozen=True, kw_only=True)
class Held:
    entries: Sequence[Entry]
    until: float
    shared_limit: int | None
    """The daily limit of all interests together."""


@dataclass(frozen=True)
class Standstill:
    reason: str
    interest: int | None = None
    """Where the mend lies. With none, it lies with the sources."""


@dataclass
class Forecasts:
    _store: Store
    _clock: Clock
    _settings: Settings
    _scoring: GetScoring
    _outbox: Outbox

    def forecast(self, draft: Interest, saved: Interest | None, levels: Mapping[str, float]) -> Forecast:
        """Compares the draft with the saved interest or, for a new one, with itself at the default eagerness."""
        earlier = saved or _at(draft, InterestOptions().eagerness)
        scores, ruled = self._scores(draft)
        same_scores = (earlier.description, _at(earlier, 1).options) == (
            draft.description,
            _at(draft, 1).options,
        )
        before = _picks(earlier, scores if same_scores else self._scores(earlier)[0])
        after = _picks(draft, scores)
        ranked = sorted(scores, key=lambda number: (-scores[number], -number))
        best = [number for number in ranked[:_BEST] if scores[number] > 0]
        entering = [number for number in ranked if number in after - before]
        leaving = sorted(before - after, key=lambda number: (-scores.get(number, 0), -number))
        items = self._store.items.many([*best, *entering, *leaving])

        def matches(numbers: Sequence[int]) -> list[Match]:
            return [
                Match(items[each].item.headline, scores.get(each), each in after, each in ruled)
                for each in numbers
            ]

        weekly = self._weekly(list(scores))
        return Forecast(
            best=matches(best),
            per_week={
                name: sum(weekly[each] for each in _picks(_at(draft, eagerness), scores))
                for name, eagerness in levels.items()
            },
            entering=matches(entering),
            leaving=matches(leaving),
        )

    def per_week(self, interest: Interest) -> float:
        """How many picks to expect, going by the newest stored items."""
        scores = self._scores(interest)[0]
        weekly = self._weekly(list(scores))
        picks = sum(weekly[number] for number in _picks(interest, scores))
        return min(picks, 7 * (interest.options.per_day or picks))

    def held(self, interest: Interest) -> Held:
        """Its picks that a daily limit keeps from the sinks, and that still compete for a place."""
        picks, until = self._outbox.held(interest.id)
        entries = self._store.decisions.entries_of(pick.item for pick in picks)
        return Held(
            entries=[each for each in entries if each.interest == interest.name],
            until=until,
            shared_limit=self._settings.attention.per_day,
        )

    def standstills(self, interest: Interest | None = None) -> list[Standstill]:
        """Why nothing can come for this interest, or for any. It is empty if something can."""
        sources, found = self._store.endpoints.active("source"), []
        for each in [interest] if interest else self._store.interests.all():
            watched = self._store.search.reached(each.options.sources, sources)
            if each.paused:
                found.append(Standstill(f"{each.name} is paused.", each.id))
            elif not sources:
                found.append(Standstill("There is no feed or account to read."))
            elif not watched:
                found.append(Standstill(f"{each.name} watches no source that you still have.", each.id))
            elif all(source.error for source in watched):
                which = f" that {each.name} watches" if len(watched) < len(sources) else ""
                found.append(Standstill(f"Every source{which} is failing."))
            else:
                return []
        return list(dict.fromkeys(found))

    def sinks_naming(self, interest: Interest) -> list[str]:
        return [
            name
            for name, section in self._settings.sinks.items()
            if interest.name.casefold() in map(str.casefold, section.interests)
        ]

    def loose_ends(self, interest: Interest | None = None) -> list[str]:
        """Of every sink and interest, or of this one."""
        return list(
            _empty_scopes(self._store, [interest]) if interest else loose_ends(self._store, self._settings)
        )

    def _weekly(self, numbers: Sequence[int]) -> dict[int, float]:
        """How many items a week each stands for. Each feed has its own span: a backlog covers an hour or a year."""
        dated, now = self._store.items.dates_of(numbers), self._clock()
        oldest: dict[int, float] = {}
        for _, source, published in dated:
            oldest[source] = min(published, oldest.get(source, now - DAY))
        return {number: 7 * DAY / (now - oldest[source]) for number, source, _ in dated}

    def _scores(self, interest: Interest) -> tuple[dict[int, float], set[int]]:
        """With 1 or 0 where a rule decides, and which items those are. What it was told is irrelevant is left out."""
        scores = self._scoring().backlog.trial(interest)
        rejected = [each.item for each in self._store.judgments.of_interest(interest.id) if not each.relevant]
        for number in self._store.items.of_stories(rejected):
            scores.pop(number, None)
        items = self._store.items.many(scores if has_rulings(interest) else ())
        ruled = {
            number: float(rule.verdict == "always")
            for number, stored in items.items()
            if (rule := ruling(interest, stored.item, stored.source_names))
        }
        return scores | ruled, set(ruled)


def loose_ends(store: Store, settings: Settings) -> Iterator[str]:
    """Names in the scope of a sink or an interest that match nothing, so that it quietly gets less or nothing."""
    names = store.interests.names().values()
    for sink, section in settings.sinks.items():
        for name in section.interests:
            if name.casefold() not in map(str.casefold, names):
                yield f"sinks.{sink}.interests: There is no interest called {name}. {suggest(name, names)}"
        for name in _unmatched(store, section.sources):
            yield f"sinks.{sink}.sources: There is no source or feed folder called {name}."
    yield from _empty_scopes(store, store.interests.all())


def _empty_scopes(store: Store, interests: Sequence[Interest]) -> Iterator[str]:
    for interest in interests:
        for name in _unmatched(store, interest.options.sources):
            yield f"The interest {interest.name} watches {name}, where there is no source any more."


def _unmatched(store: Store, names: Sequence[str]) -> list[str]:
    sources = store.endpoints.active("source") if names else []
    return [name for name in names if name != "feeds" and not store.search.reached([name], sources)]


def _at(interest: Interest, eagerness: float) -> Interest:
    return replace(interest, options=interest.options.model_copy(update={"eagerness": eagerness}))


def _picks(interest: Interest, scores: Mapping[int, float]) -> set[int]:
    return {number for number, score in scores.items() if score > interest.threshold}
